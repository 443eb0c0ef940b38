"""The parts of the `scene` layout, and the pieces of a preset's text that go to them."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal, NamedTuple

from ...assembler.blocks import Block
from ...tavern.preset import PresetEntry

Part = Literal[
    "main",
    "cast",  # The markers of the card, the persona and the lore, with their tags and captions.
    "guidelines",
    "style",
    "closing",  # The history's marker with its tags and caption, then the rules that come last.
    "late",  # Moved to the last message for the cache's sake.
    "found",  # The lore's tags again, around the lore that this turn triggered.
    "input",  # The input's marker, with its tags and caption.
    "skipped",
]
RULES: tuple[Part, ...] = ("guidelines", "closing")

NEAR_THE_END = 4  # The greatest depth that counts as the end of the prompt: two exchanges.
LORE_MARKERS = ("worldInfoBefore", "worldInfoAfter")
HISTORY = PresetEntry("chatHistory", "", marker=True)
INPUT = PresetEntry("input", "", marker=True)


class EntryText(NamedTuple):
    """An entry's text, or a piece of it, and the part of the layout that it goes to."""

    entry: PresetEntry
    text: str
    part: Part


@dataclass(eq=False, slots=True)
class Span:
    """One spanning tag, the text between two, or a marker."""

    index: int  # Of its piece.
    text: str
    part: Part
    is_tag: bool = False
    is_marker: bool = False
    opener: "Span | None" = None  # Of a closing tag.
    homes: Sequence[Part] = ()  # Of a tag: the parts that it stands in, in place of `part`.

    @property
    def is_content(self) -> bool:
        return self.is_marker or not (self.is_tag or not self.text or self.text.isspace())


def preset_blocks(pieces: Sequence[EntryText], part: Part) -> list[Block]:
    return [
        Block(
            f"{part}:{entry.identifier}", "preset", "system", text, required=True, label=entry.name
        )
        for entry, text, own in pieces
        if own == part and text
    ]


def around(
    pieces: Sequence[EntryText], part: Part, marker: PresetEntry
) -> tuple[list[Block], list[Block]]:
    """The part's blocks before the marker, and those after it."""
    at = next(index for index, piece in enumerate(pieces) if piece.entry is marker)
    return preset_blocks(pieces[:at], part), preset_blocks(pieces[at:], part)
