"""Which of some numbered titles a player means."""

import re
from collections.abc import Sequence

from ...unicode import folded

_NUMBERED = re.compile(
    r"(?:我?选择?|option|#)?\s*第?\(?([0-9]{1,3})[.)、。号个项]?\s*(.*)", re.DOTALL
)
_NUMERAL = re.compile(r"([二三四五六七八九]?)十([一二三四五六七八九]?)|[零一二两三四五六七八九]")
_DIGITS = str.maketrans("零一二两三四五六七八九", "01223456789")
_KEYCAP = str.maketrans("", "", "\ufe0f\u20e3")


def plain_digits(text: str) -> str:
    """`folded`, which makes circled digits plain; and so are those on a keycap emoji."""
    return folded(text).translate(_KEYCAP)


def with_digits(text: str) -> str:
    """`folded`, with its first Chinese numeral up to 九十九 in digits."""

    def digits(numeral: re.Match[str]) -> str:
        tens = "十" in numeral[0] and (numeral[1] or "1") + (numeral[2] or "0")
        return (tens or numeral[0]).translate(_DIGITS)

    plain = plain_digits(text)
    return plain if re.search("[0-9]", plain) else _NUMERAL.sub(digits, plain, count=1)


def pick(text: str, titles: Sequence[str]) -> int | None:
    """The index for `2`, for the title, or for both. A sentence that only holds one is not it."""
    bare = [_bare(title) for title in titles]
    titled = bare.index(_bare(text)) if _bare(text) in bare else None
    # The title 三号 outranks the third choice, but a title in digits does not.
    if numbered := _NUMBERED.fullmatch(with_digits(text) if titled is None else plain_digits(text)):
        index = int(numbered[1]) - 1
        if 0 <= index < len(titles) and _bare(numbered[2]) in ("", bare[index]):
            return index
    return titled


def _bare(text: str) -> str:
    """Nobody types a title's emoji or its full stop."""
    return re.sub(r"[^\w-]+", "", plain_digits(text)) or plain_digits(text)
