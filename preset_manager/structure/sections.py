"""A preset's list of entries, cut at its headings."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field

from ...tavern.preset import Preset
from .tags import Located, TagIsolation
from .traits import EntryTraits, is_style_tag, traits_of

MAX_SPAN = 20  # Sections between a heading and the entry that closes it.

_BARE = re.compile(r"[\w ()]*")


@dataclass(eq=False)
class PresetSection:
    """A run of a preset's entries with no heading or marker between them."""

    heading: EntryTraits | None = None
    members: list[EntryTraits] = field(default_factory=list)
    closer: EntryTraits | None = None  # The entry after it, if that says that it ends something.
    in_style_tags: bool = False  # Other entries open and close a tag such as <writing_style>.
    listed: bool = True  # False for the entries that the order leaves out.
    # The headings that surely speak for all of it: its own, if another follows, and those around.
    titles: list[EntryTraits] = field(default_factory=list)


def sections_of(preset: Preset, pairs: Sequence[tuple[Located, Located]]) -> list[PresetSection]:
    """`pairs` are the tags that span the entries of the order."""
    nesting: Counter[int] = Counter()
    for (start, tag), (end, _) in pairs:
        if tag.isolation is TagIsolation.ALONE and is_style_tag(tag.name):
            nesting.update({start + 1: 1, end: -1} if end > start + 1 else {})
    depth = 0
    sections = [PresetSection()]
    for position, entry in enumerate(preset.entries.values()):
        if position == len(preset.order):
            sections.append(PresetSection(listed=not preset.has_order))
        depth += nesting[position]
        traits = traits_of(entry)
        listed = sections[-1].listed
        if entry.marker or traits.is_heading:
            if listed and not entry.marker:
                _end(sections, traits)
            # The file's own sequence is that of writing, so a heading there heads nothing.
            opens = listed and not entry.marker and not traits.is_closing
            sections.append(PresetSection(traits if opens else None, listed=listed))
        elif traits.size:
            sections[-1].members.append(traits)
            sections[-1].in_style_tags = depth > 0
    return [section for section in sections if section.members]


def _end(sections: Sequence[PresetSection], edge: EntryTraits) -> None:
    """The heading `edge` ends the last section, and a closing one all since its opener."""
    last = sections[-1]
    # An empty entry with a bare name, such as the stock "NSFW Prompt", is an unused slot.
    if last.heading and not _BARE.fullmatch(last.heading.name):
        last.titles.append(last.heading)
    if edge.is_closing:
        last.closer = edge
        recent = sections[-MAX_SPAN:]
        topics = [section.heading and section.heading.topic for section in recent]
        opened = (n for n in reversed(range(len(recent))) if edge.topic and topics[n] == edge.topic)
        start = next(opened, None)
        if start is not None:
            for section in recent[start:]:
                section.titles.append(edge)
        elif last.heading is None and last.members and last.members[0].topic.startswith(edge.topic):
            last.titles.append(edge)
