"""Entries' names, made short enough for one line of a phone."""

import re
from collections import Counter
from collections.abc import Sequence
from unicodedata import combining, east_asian_width

from ..tavern.preset import PresetEntry
from .structure.traits import MAX_NAME

LINE_COLUMNS = 30  # A Chinese character takes two.

# What a name gives up, in turn: long asides, credits, decoration, a last aside, a label.
_SPARE = (
    re.compile(r"\s*[(（][^()（）]{7,}[)）]"),
    re.compile(r"\s*(@|[ -]by ?)\S.*"),
    re.compile(r"^[^\w(（<\[【《]+|[^\w)）>\]】》]+$"),
    re.compile(r"\s*[(（][^()（）]*[)）]$"),
    re.compile(r"^[^:：|丨+]+[:：|丨+]\s*|^文风\s*[-·]\s*"),
)
# As in "🍵文风：游记" or "Style: Noir". The hyphen in "Sci-Fi" ends no label.
_LABELLED = re.compile(
    r"\W*+(?P<label>.+?)(?:[:：|｜丨︱·+]|(?<![A-Za-z])-|(?=《))\s*(?P<rest>.*[^\W\d].*)"
)


def style_names(styles: Sequence[PresetEntry]) -> dict[str, str]:
    """By identifier, less a label that several share, unless only that tells two apart."""
    found = {s.identifier: m for s in styles if (m := _LABELLED.match(s.name[:MAX_NAME]))}
    labels = Counter(match["label"] for match in found.values())
    rests = Counter(rest for _, rest in {match.groups() for match in found.values()})
    return {
        identifier: match["rest"]
        for identifier, match in found.items()
        if labels[match["label"]] > 1 and rests[match["rest"]] == 1
    }


def brief(name: str, columns: int = LINE_COLUMNS) -> str:
    name = " ".join(name[:MAX_NAME].split())
    for spare in _SPARE:
        if width(name) <= columns:
            return name
        name = spare.sub("", name) or name
    if width(name) <= columns:
        return name
    while width(name) > columns - 2:
        name = name[:-1]
    return f"{name.rstrip()}…"


def width(text: str) -> int:
    return sum(0 if combining(c) else 2 if east_asian_width(c) in "WF" else 1 for c in text)
