"""Keep the start of a request the same from turn to turn, and its end short.

A provider caches only the start, so all that follows the history is paid for in full on each turn.
"""

import re
from collections.abc import Collection, Iterator, Sequence
from itertools import groupby

from ...assembler.tokens import estimate
from ..inputs import PromptSetup, TurnInputs
from ..structure.tags import without_tags
from .pieces import EntryText, Part

# The first replies are written to the author's own order. Later ones have them for an example.
OPENING_TURNS = 10
TAIL_SHARE = 0.04  # Of the context: the most that the constant last rules may take at the end.

_MOVABLE: tuple[Part, ...] = ("main", "guidelines", "style", "closing")
_BLANK_LINE = re.compile(r"\n[ \t\r]*+\n")
_SCOPED = re.compile(r"\{\{/(?!/)|<%")  # Its plain text may be printed on some turns only.
_FIELD_BLOCKS = {  # The blocks that may hold each of the card's fields.
    "system_prompt": ("base:system_prompt",),
    "description": ("base:character",),
    "personality": ("base:character", "base:personality"),
    "scenario": ("base:scenario",),
    "examples": ("base:examples",),
}


def tail_room(setup: PromptSetup, inputs: TurnInputs) -> int | None:
    """The tokens for the last rules. None while the author's order holds and nothing moves."""
    is_under_way = inputs.earlier + len(inputs.history) >= 2 * OPENING_TURNS
    is_due = setup.rearranges and is_under_way and not setup.selection.keep_order
    return (
        int(inputs.context_tokens * TAIL_SHARE) if is_due or setup.selection.move_changing else None
    )


def for_the_cache(
    setup: PromptSetup, pieces: Sequence[EntryText], changing: Collection[str], room: int
) -> list[EntryText]:
    """`changing` identifies the entries that may print something new on each turn."""
    result: list[EntryText] = []
    for piece in _with_short_tail(pieces, changing, room):
        if piece.entry.identifier in changing and piece.part in _MOVABLE:
            result += _moved_last(setup, piece, room)
        else:
            result.append(piece)
    return result


def _moved_last(setup: PromptSetup, piece: EntryText, room: int) -> Iterator[EntryText]:
    """Whole if it fits the room. Of a long entry, the paragraphs with no macro go at the start."""
    is_last = piece.part == "closing"
    start: Part = "guidelines" if is_last else piece.part
    end: Part = "closing" if is_last else "late"
    if estimate(piece.text) <= room or not (plain := _plain_paragraphs(setup, piece.entry.content)):
        yield piece._replace(part=end)
        return
    for is_plain, run in groupby(_paragraphs(piece.text), plain.__contains__):
        yield EntryText(piece.entry, "\n\n".join(run), start if is_plain else end)


def _plain_paragraphs(setup: PromptSetup, source: str) -> set[str]:
    named = source.replace("{{user}}", setup.user).replace("{{char}}", setup.char)
    paragraphs = _paragraphs(named)
    spans_several = any(text.count("{{") > text.count("}}") for text in paragraphs)
    return set() if spans_several or _SCOPED.search(source) else set(paragraphs)


def _paragraphs(text: str) -> list[str]:
    return [part.strip("\r\n") for part in _BLANK_LINE.split(text.strip()) if part.strip()]


def _with_short_tail(
    pieces: Sequence[EntryText], changing: Collection[str], room: int
) -> list[EntryText]:
    """The last of the last rules stay at the end, and those before them join the guidelines.

    A rule too long for the room by itself goes alone. What changes is not counted, or the
    boundary would move with it.
    """
    result, left = list(pieces), room
    for index, piece in reversed(list(enumerate(pieces))):
        is_constant_rule = piece.part == "closing" and piece.entry.identifier not in changing
        if is_constant_rule and without_tags(piece.text):
            size = estimate(piece.text)
            left -= size if size <= room else 0
            if size > room or left < 0:
                result[index] = piece._replace(part="guidelines")
    return result


def blocks_of_fields(fields: Collection[str]) -> set[str]:
    """The ids of the base prompt's blocks that hold these fields of the card."""
    return {block for field in fields for block in _FIELD_BLOCKS.get(field, ())}
