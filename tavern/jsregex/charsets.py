"""Sets of characters, and what JavaScript means by its classes and by ignoring case."""

from bisect import bisect_left, bisect_right
from collections import defaultdict
from collections.abc import Iterable
from functools import cache, lru_cache

import regex

from .. import spaces
from .nodes import JsRegexLimitError, Ranges

MAX_PAIR_RANGES = 2048

LAST = 0x10FFFF
HIGH, LOW = (0xD800, 0xDBFF), (0xDC00, 0xDFFF)
_LAST_CASED = 0x1E943


def merged(ranges: Iterable[tuple[int, int]]) -> Ranges:
    result: list[tuple[int, int]] = []
    for first, last in sorted(ranges):
        if result and first <= result[-1][1] + 1:
            result[-1] = (result[-1][0], max(last, result[-1][1]))
        else:
            result.append((first, last))
    return tuple(result)


def of(characters: str) -> Ranges:
    return merged((ord(character), ord(character)) for character in characters)


def inverted(ranges: Ranges) -> Ranges:
    starts = [0, *(last + 1 for _, last in ranges)]
    ends = [*(first - 1 for first, _ in ranges), LAST]
    return tuple((start, end) for start, end in zip(starts, ends, strict=True) if start <= end)


def within(ranges: Ranges, bounds: tuple[int, int]) -> Ranges:
    start, end = bounds
    return tuple((max(a, start), min(b, end)) for a, b in ranges if a <= end and b >= start)


DIGIT: Ranges = ((0x30, 0x39),)
WORD = merged([*DIGIT, (0x41, 0x5A), (0x5F, 0x5F), (0x61, 0x7A)])
NEWLINE = of("\n\r\u2028\u2029")
SPACE = of(spaces.SPACE)


def joined(high: int, low: int) -> int:
    """The character that a pair of UTF-16 surrogates stands for."""
    return 0x10000 + ((high - HIGH[0]) << 10) + low - LOW[0]


def pairs(highs: Ranges, lows: Ranges) -> Ranges:
    """Every character whose first half is in `highs` and whose second is in `lows`."""
    highs, lows = within(highs, HIGH), within(lows, LOW)
    if lows == (LOW,):
        return tuple((joined(a, LOW[0]), joined(b, LOW[1])) for a, b in highs)
    if len(lows) * sum(b - a + 1 for a, b in highs) > MAX_PAIR_RANGES:
        raise JsRegexLimitError("the pattern is too large")
    return tuple(
        (joined(high, first), joined(high, last))
        for first, last in lows
        for a, b in highs
        for high in range(a, b + 1)
    )


@lru_cache(maxsize=256)
def in_any_case(ranges: Ranges, unicode: bool) -> Ranges:
    letters, alike = _case_table(unicode)
    others = {
        other
        for first, last in ranges
        for code in letters[bisect_left(letters, first) : bisect_right(letters, last)]
        for other in alike[code]
        if not first <= other <= last
    }
    return merged([*ranges, *((code, code) for code in others)])


@cache
def cased(unicode_property: str) -> Ranges:
    """The letters that have both this `\\p{…}` and another case."""
    letters, _ = _case_table(True)
    return of("".join(regex.findall(unicode_property, "".join(map(chr, letters)))))


@cache
def _case_table(unicode: bool) -> tuple[list[int], dict[int, list[int]]]:
    """Without `u`, letters are alike if their capitals are; with it, if they fold alike."""
    groups = defaultdict(list)
    for code in range(_LAST_CASED + 1 if unicode else 0x10000):
        letter = chr(code)
        upper = letter.upper()
        if upper == letter == letter.lower():
            continue
        if unicode:
            groups[letter.casefold()].append(code)
        elif len(upper) == 1 and (letter.isascii() or not upper.isascii()):
            groups[upper].append(code)
    alike = {code: group for group in groups.values() if len(group) > 1 for code in group}
    return sorted(alike), alike
