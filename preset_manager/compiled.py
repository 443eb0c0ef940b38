"""Analyse a preset once, before any chat makes its choices."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from ..tavern.preset import Preset, PresetEntry, parse_preset
from .labels import style_names
from .structure.adult import find_adult
from .structure.groups import ExclusiveGroup, find_combining, find_groups
from .structure.sections import sections_of
from .structure.styles import find_frames, find_slots, find_styles
from .structure.tags import TagIsolation, pair_up
from .structure.traits import FILL_IN

OWN_STYLE = "maibot-scene-own-style"  # How the identifier of an own style starts, in exports too.


@dataclass(frozen=True, eq=False)
class CompiledPreset:
    """A preset with what was inferred from it: styles, exclusive groups and adult entries."""

    name: str
    preset: Preset
    styles: tuple[PresetEntry, ...]
    style_names: Mapping[str, str]  # By identifier, those that are shown shorter.
    # By the identifier of each member. The styles that do not combine are one group.
    groups: Mapping[str, ExclusiveGroup]
    adult: frozenset[str]  # Identifiers of the entries that are marked adult by name.
    dividers: frozenset[str]  # Identifiers of the empty entries that are not slots to fill in.
    style_frames: frozenset[str]  # Identifiers of the entries that open and close the styles.
    spanning_tags: frozenset[str]  # Names of the tags that pair across entries.
    combining: frozenset[str]  # Identifiers of the styles that may be on beside others.
    style_slots: frozenset[str]  # Identifiers of the built-in entries that just print the style.
    own_style: str = ""  # The identifier of the style that a chat has put in, if any.

    def name_of(self, style: PresetEntry) -> str:
        return self.style_names.get(style.identifier, style.name)

    def siblings(self, identifier: str) -> tuple[str, ...]:
        """The entries that go off when this one goes on."""
        group = self.groups.get(identifier)
        return tuple(other for other in group.members if other != identifier) if group else ()


def compile_preset(raw: Any, name: str) -> CompiledPreset:
    preset = parse_preset(raw, name)
    pairs, _ = pair_up([preset.entries[key].content for key in preset.order])
    sections = sections_of(preset, pairs)
    found = find_styles(sections, has_order=preset.has_order)
    found |= {key for key in preset.entries if key.startswith(OWN_STYLE)}
    combining = frozenset(find_combining(sections, found))
    styles = tuple(entry for entry in preset.entries.values() if entry.identifier in found)
    rivals = tuple(style.identifier for style in styles if style.identifier not in combining)
    groups = [ExclusiveGroup("style", rivals)]
    groups += find_groups(sections, found)
    return CompiledPreset(
        name=name,
        preset=preset,
        styles=styles,
        style_names=style_names(styles),
        groups={member: group for group in groups for member in group.members},
        dividers=frozenset(
            key
            for key, entry in preset.entries.items()
            if not entry.content.strip()
            and key != "main"
            and not FILL_IN.search(entry.name.lower())
        ),
        style_frames=frozenset(find_frames(sections, found)),
        spanning_tags=frozenset(
            tag.name for (_, tag), _ in pairs if tag.isolation is TagIsolation.ALONE
        ),
        combining=combining,
        style_slots=frozenset(find_slots(preset, styles)),
        adult=find_adult(preset, sections),
    )
