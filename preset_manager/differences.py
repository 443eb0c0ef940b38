"""What differs between two versions of a preset, and which of that a chat's tuning meets."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from difflib import SequenceMatcher
from typing import Literal

from ..tavern.preset import Preset, PresetEntry
from .selection import EntrySelection
from .updates import successors

Alteration = Literal["added", "removed", "rewritten", "renamed", "on", "off", "moved"]
Stake = Literal["edit", "style", "switch"]


@dataclass(frozen=True)
class EntryDifference:
    """One entry that the author changed."""

    entry: PresetEntry  # As it is now, or as it last was.
    before: PresetEntry | None
    alterations: tuple[Alteration, ...]

    @property
    def is_gone(self) -> bool:
        return "removed" in self.alterations

    def stakes(self, selection: EntrySelection) -> list[Stake]:
        """What the chat has set here. A new name or place alone is in the way of nothing."""
        if {*self.alterations} <= {"renamed", "moved"}:
            return []
        key = self.entry.identifier
        held: dict[Stake, bool] = {
            "edit": key in dict(selection.edits),
            "style": key == selection.style,
            "switch": key in dict(selection.switches),
        }
        return [stake for stake, is_held in held.items() if is_held]


def entry_differences(old: Preset, new: Preset) -> list[EntryDifference]:
    renamed = successors(old, new)
    earlier = {after: old.entries[before] for before, after in renamed.items()}
    moved = _moved(old, new, renamed)
    found = [
        EntryDifference(e, e, ("removed",)) for k, e in old.entries.items() if k not in renamed
    ]
    for key, entry in new.entries.items():
        if not (before := earlier.get(key)):
            found.append(EntryDifference(entry, None, ("added",)))
            continue
        relabelled = replace(before, identifier=key, name=entry.name, enabled=entry.enabled)
        checks: dict[Alteration, bool] = {
            "rewritten": relabelled != entry,  # Its role and depth count too.
            "renamed": before.name != entry.name,
            "on" if entry.enabled else "off": before.enabled != entry.enabled,
            "moved": key in moved,
        }
        if alterations := tuple(name for name, holds in checks.items() if holds):
            found.append(EntryDifference(entry, before, alterations))
    return found


def changed_params(old: Preset, new: Preset) -> list[tuple[str, object, object]]:
    """Each sampler value or limit that differs, with what it was and is."""
    before, after = vars(old.params), vars(new.params)
    return [(key, before[key], after[key]) for key in before if before[key] != after[key]]


def changed_scripts(old: Preset, new: Preset) -> list[str]:
    """The names of the regex scripts that came, went or changed."""
    before, after = ({(s.name, s): 0 for s in p.scripts + p.extension_scripts} for p in (old, new))
    return list({key[0]: 0 for key in (*after, *before) if (key in before) != (key in after)})


def _moved(old: Preset, new: Preset, renamed: Mapping[str, str]) -> set[str]:
    before = [renamed[key] for key in old.order if key in renamed]
    both = {*before} & {*new.order}
    before, after = ([key for key in order if key in both] for order in (before, new.order))
    runs = SequenceMatcher(None, before, after, autojunk=False).get_matching_blocks()
    return both - {key for start, _, size in runs for key in before[start : start + size]}
