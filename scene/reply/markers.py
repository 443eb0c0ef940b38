"""What marks a trailer or a true roll, and how to escape it in outside text."""

import re
from collections.abc import Sequence
from typing import Self

from ...unicode import folded

MARKER = "<<<SYSTEMOUTPUT>>>"
ROLL_SIGN = "🎲"

_WORD = r"/?(?:END[ _]?)?SYSTEM\\?[ _-]?OUTPUT(?:[ _]?END)?"
_OPEN = r"(?:[<＜《]|&lt;){1,5}"
_CLOSE = r"(?:[>＞》]|&gt;){1,5}"

# The marker as models misspell it. Without angle brackets, only the exact word counts.
ANY_MARKER = (
    rf"(?:\*\*)?(?:(?i:{_OPEN} ?{_WORD}(?: ?/?{_CLOSE}|(?![ \w])))"
    rf"|[\[【]/?SYSTEMOUTPUT[\]】]|SYSTEMOUTPUT(?:{_CLOSE}|[:：]?(?=\s{{0,8}}[{{`])))(?:\*\*(?!\w))?"
)
WHISPER_SECTION = r"(?i:whispers?\\?_?to(?![a-z]))"
ANY_SECTION = rf"(?i:new\\?_?variables|adaptive\\?_?cards?|mcp\\?_?tools|{WHISPER_SECTION})"

_MARKER_WORD = re.compile(r"(?<=SYSTEM)(?=OUTPUT)")
_SIGNS = re.compile(f"{ANY_MARKER}|{ANY_SECTION}")
_SEAM = re.compile(r"(system|new|adaptive|mcp|whisper)\\?[ _-]?", re.IGNORECASE)

_NO_ROLL_SIGN = "◇"
_NO_WORKING = r"\1 (\2?)"
_RESULT = re.compile(r"d\W?\d|[=\[]\W?\d")
_WORKING = re.compile(
    r"([dDｄＤ]\d{1,4}(?:[+-][\dd+-]{1,40})?) ?[:：] ?[\d+-]{0,40}[\[［][\d\[\]［］,，… +-]{1,600}"
    r"[=＝] ?(-?\d+)"
)


class WithTrueRolls(str):
    """A text whose rolls the program made. It is sent as it is."""

    @classmethod
    def of(cls, rolls: Sequence[str], text: str = "", heading: str = "") -> Self:
        """The rolls above a text, in which nothing else can pass for one."""
        lines = "\n".join(f"{ROLL_SIGN} {roll}" for roll in rolls)
        body = "\n\n".join(filter(None, (lines, escape_rolls(text))))
        return cls(f"{escape_rolls(heading)}\n{body}" if heading else body)


def escape_markers(text: str) -> str:
    """Outside text, in which nothing can pass for a trailer or for a roll."""
    return escape_rolls(escape_trailers(text))


def escape_reply(stored: str, displayed: str) -> str:
    """A die that a display script draws is the card's own: the model must go on writing it."""
    lines = stored.splitlines(keepends=True)
    text = "".join(_unsigned(x) if ROLL_SIGN in x and x.strip() in displayed else x for x in lines)
    return _WORKING.sub(_NO_WORKING, escape_trailers(text))


def escape_rolls(text: str) -> str:
    """`🎲 1d6: [6] = 6` becomes `◇ 1d6 (6?)`. A die that only adorns some words stays."""
    if ROLL_SIGN in text:
        text = "".join(map(_unsigned, text.splitlines(keepends=True)))
    return _WORKING.sub(_NO_WORKING, text)


def _unsigned(line: str) -> str:
    before, _, after = line.partition(ROLL_SIGN)
    leads = not any(map(str.isalnum, before))
    if _RESULT.search(folded(after)) or (leads and any(map(str.isdigit, after))):
        return line.replace(ROLL_SIGN, _NO_ROLL_SIGN)
    return line


def escape_trailers(text: str) -> str:
    """Respell markers and section names, so that no echo of `text` can be read as a trailer.

    The dot is visible on purpose: a model would drop an invisible character as it copies.
    """
    return _MARKER_WORD.sub("·", _SIGNS.sub(lambda sign: _SEAM.sub(r"\1·", sign[0]), text))
