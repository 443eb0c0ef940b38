"""Shorten a passage that a model repeats without end. A refrain is too short to count."""

import re

MAX_ROUND_CHARS = 2000
KEPT_ROUNDS = 3
MIN_ROUNDS = 5
MIN_CHARS = 500
_DRAWING_CHARS = 2000  # Rules, maps, tables and HTML repeat themselves on purpose.

_STEP = 64  # Between the places where a round is looked for.
_SAMPLE = 24
_TRIES = 4  # A round may repeat its own words, so the nearest repeat need not be the next round.
_NO_COUNTING = str.maketrans("123456789", "0" * 9)
_LETTER = re.compile(r"[^\W\d_]")
_DRAWN = re.compile(r"[<|0]")
_TO_LAST_STOP = re.compile(r".*[。！？.!?…\n][”」\"*]*", re.DOTALL)


def without_loops(text: str) -> tuple[str, bool]:
    """The text with a few rounds of each loop, and whether it ended in one."""
    same = text.translate(_NO_COUNTING)
    kept: list[str] = []
    position = at = 0
    while at + _SAMPLE < len(text):
        if not (loop := _loop_at(same, at, position)):
            at += _STEP
            continue
        start, size, end = loop
        few = text[start : start + KEPT_ROUNDS * size]
        kept.append(text[position:start])
        if not same[end:].strip() or (size > _SAMPLE > len(same) - end and same[-1].isalnum()):
            whole = _TO_LAST_STOP.match(few)
            return "".join([*kept, whole[0] if whole else few]).rstrip(), True
        kept.append(few)
        position = at = end - (end - start) % size
    return "".join([*kept, text[position:]]), False


def _loop_at(text: str, at: int, earliest: int) -> tuple[int, int, int] | None:
    """The start, the size of a round, and the end."""
    sample, again = text[at : at + _SAMPLE], at
    for _ in range(_TRIES):
        if (again := text.find(sample, again + 1, at + MAX_ROUND_CHARS + _SAMPLE)) < 0:
            break
        size, unit, start, end = again - at, text[at:again], at, again
        while text.startswith(unit, end):
            end += size
        if end - start < 3 * size:
            continue
        while start > earliest and text[start - 1] == text[start - 1 + size]:
            start -= 1
        while end < len(text) and text[end] == text[end - size]:
            end += 1
        if _is_loop(unit, end - start):
            return start, size, end
    return None


def _is_loop(unit: str, length: int) -> bool:
    if length < _DRAWING_CHARS and (_DRAWN.search(unit) or not _LETTER.search(unit)):
        return False
    return length >= max(MIN_ROUNDS * len(unit), MIN_CHARS)
