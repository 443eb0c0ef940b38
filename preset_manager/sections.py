"""A preset's list of entries, cut at its headings."""

from dataclasses import dataclass, field

from ..tavern.preset import Preset
from .names import Traits, traits_of


@dataclass
class Section:
    """Neighbours in the order, with no heading or marker between them."""

    heading: Traits | None = None
    members: list[Traits] = field(default_factory=list)
    listed: bool = True  # False for the entries that the order leaves out.


def sections_of(preset: Preset) -> list[Section]:
    sections = [Section()]
    for position, entry in enumerate(preset.entries.values()):
        if position == len(preset.order):
            sections.append(Section(listed=not preset.has_order))
        traits = traits_of(entry)
        listed = sections[-1].listed
        if entry.marker or traits.is_heading:
            # The file's own sequence is that of writing, so a heading there heads nothing.
            opens = listed and not entry.marker and not traits.is_closing
            sections.append(Section(traits if opens else None, listed=listed))
        elif traits.size:
            sections[-1].members.append(traits)
    return [section for section in sections if section.members]
