"""The marker and section names that start a trailer, and how to escape them in outside text."""

import re

MARKER = "<<<SYSTEMOUTPUT>>>"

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


def escape_markers(text: str) -> str:
    """Respell markers and section names, so that no echo of `text` can be read as a trailer.

    The dot is visible on purpose: a model would drop an invisible character as it copies.
    """
    return _MARKER_WORD.sub("·", _SIGNS.sub(lambda sign: _SEAM.sub(r"\1·", sign[0]), text))
