"""Tell that one preset is a new version of another, and carry a chat's choices over to it."""

from collections import Counter
from collections.abc import Collection

from ..tavern.preset import Preset, PresetEntry
from .compiled import CompiledPreset
from .selection import EntrySelection

LEAST_SHARED = 2


def kinship(before: Collection[object], after: Collection[object]) -> float:
    """The share of two presets' own identifiers that both have; 0 unless it is most of one's."""
    shared = len(set(before) & set(after))
    if shared < LEAST_SHARED or 2 * shared <= min(len(before), len(after)):
        return 0
    return shared / len({*before, *after})


def successors(old: Preset, new: Preset) -> dict[str, str]:
    """Old identifier to new: the same one, else that of the one new entry with the same name."""
    gone = [entry for key, entry in old.entries.items() if key not in new.entries]
    added = [entry for key, entry in new.entries.items() if key not in old.entries]
    uses = Counter(entry.name for entry in (*gone, *added))
    renewed = {entry.name: entry.identifier for entry in added if uses[entry.name] == 2}
    kept = {key: key for key in old.entries if key in new.entries}
    return kept | {entry.identifier: renewed[entry.name] for entry in gone if entry.name in renewed}


def vanished(old: CompiledPreset, new: CompiledPreset) -> list[PresetEntry]:
    """Styles first, since those are what people miss."""
    kept = successors(old.preset, new.preset)
    gone = [e for key, e in old.preset.entries.items() if key not in kept and e.content.strip()]
    styles = {style.identifier for style in old.styles}
    return sorted(gone, key=lambda entry: entry.identifier not in styles)


def carried_over(
    selection: EntrySelection, old: CompiledPreset, new: CompiledPreset
) -> EntrySelection:
    """Choices about vanished entries are kept but idle, in case a later version has them again."""
    renamed = successors(old.preset, new.preset)
    carried = EntrySelection(
        style=selection.style and renamed.get(selection.style, selection.style),
        edits=tuple((renamed.get(key, key), text) for key, text in selection.edits),
        move_changing=selection.move_changing,
        keep_order=selection.keep_order,
    )
    # Switched anew, because a group may have gained a member that is on.
    for key, on in selection.switches:
        carried = carried.with_switch(new, renamed.get(key, key), on)
    return carried
