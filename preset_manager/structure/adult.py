"""Which entries are marked adult: by their own name, or by that of the part they stand in."""

import re
from collections.abc import Sequence

from ...tavern.adult import NOT_ADULT, says_adult
from ...tavern.preset import Preset
from .sections import PresetSection
from .traits import plain_name

# Authors file everyday switches wherever there is room.
_EVERYDAY = re.compile(
    r"^\W*[防抗禁]|人称|字数|抢话|[转复]述|变量|格式|摘要|\b(pov|length|format)\b"
)
_TWO_TOPICS = re.compile(r"\w ?([和与與及&+、]|\band\b) ?\w")


def is_adult(name: str) -> bool:
    return says_adult(plain_name(name))


def find_adult(preset: Preset, sections: Sequence[PresetSection]) -> frozenset[str]:
    """Identifiers. An entry that holds such content back stays on, wherever it stands."""
    named = [entry for entry in preset.entries.values() if is_adult(entry.name)]
    in_adult_parts = [
        member.entry
        for section in filter(is_adult_part, sections)
        for member in section.members
        if not (NOT_ADULT.search(member.name) or _EVERYDAY.search(member.name))
        if member.entry.identifier != "main"
    ]
    return frozenset(
        e.identifier for e in (*named, *in_adult_parts) if e.content.strip() and not e.marker
    )


def is_adult_part(section: PresetSection) -> bool:
    return any(is_adult(t.title) and not _TWO_TOPICS.search(t.title) for t in section.titles)
