"""Add words to an entry's text, where its author would have put them."""

import re

_LOOKBACK = 64  # Characters in which a closing tag must start.
_CLOSER = re.compile(r"</[^<>\n]+>\Z")
_BRACES = re.compile(r"\{\{|\}\}")
_SETTER = re.compile(r"\{\{\s*(set|add)(global)?var::[^:{}]*::\s*+(?!\}\})", re.IGNORECASE)
_SILENT = re.compile(r"\{\{\s*(//|trim\}\}|set(global)?var::)", re.IGNORECASE)
_BULLET = re.compile(r"[ \t]*[-*•] ")
_WORD_LIST = re.compile(r"([、，,] ?)[^、，,。.]{1,6}\1[^、，,。.]{1,6}\Z")


def appended(text: str, words: str) -> str:
    """Inside the tags and the variable that enclose the text, and as one more item of a list."""
    end = _end_of_words(text)
    line = text[:end].rpartition("\n")[2]
    if listed := _WORD_LIST.search(line):
        joint = listed[1]
    else:
        bullet = _BULLET.match(line)
        joint = "\n" * bool(line) + (bullet[0] if bullet and not _BULLET.match(words) else "")
    return f"{text[:end]}{joint}{words}{text[end:]}"


def _end_of_words(text: str) -> int:
    starts, opened = {}, []
    for brace in _BRACES.finditer(text):
        if brace[0] == "{{":
            opened.append(brace.start())
        elif opened:
            starts[brace.end()] = opened.pop()
    end = len(text)
    while end:
        if text[end - 1].isspace():
            end -= 1
        elif closer := _CLOSER.search(text, max(end - _LOOKBACK, 0), end):
            end = closer.start()
        elif end in starts and _SETTER.match(text, starts[end]):
            end -= 2
        elif end in starts and _SILENT.match(text, starts[end]):
            end = starts[end]
        else:
            return end
    return len(text)
