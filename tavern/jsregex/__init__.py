"""Run patterns written for JavaScript on the `regex` package, which has a timeout."""

import re
from functools import lru_cache

import regex

from .literals import required_literals
from .nodes import JsRegexError
from .parser import JsRegexParser
from .passages import DroppedPassage, dropped_passage
from .writer import PatternWriter

__all__ = [
    "DroppedPassage",
    "JsRegexError",
    "compile_js",
    "dropped_passage",
    "group_numbers",
    "required_literals",
    "split_literal",
]

_LITERAL = re.compile(r"/([^\n\r\u2028\u2029]+)/([A-Za-z]*)")


def split_literal(text: str) -> tuple[str, str] | None:
    """The source and flags of `/source/flags`, or None if SillyTavern takes it as bare source."""
    match = _LITERAL.match(text)
    return (match[1], match[2]) if match and _each_once(match[2], "gimsuxXUAJ") else None


def compile_js(source: str, flags: str = "") -> "regex.Pattern[str]":
    """Groups keep their numbers, not their names. One that took no part is None or empty.

    The `g` flag is accepted, and left to the caller.
    """
    compiled = _compile(source, flags)
    if isinstance(compiled, str):
        raise JsRegexError(compiled)
    return compiled


def group_numbers(source: str, flags: str) -> dict[str, list[int]]:
    """The groups of each name, in a pattern that compiles. At most one takes part in a match."""
    parser = JsRegexParser(source, flags)
    parser.parse()
    return parser.names


@lru_cache(maxsize=4096)
def _compile(source: str, flags: str) -> "regex.Pattern[str] | str":
    """The pattern or the reason why not, so that a refusal is remembered too."""
    if not _each_once(flags, "dgimsuy"):
        return f"bad flags {flags}"
    try:
        return regex.compile(PatternWriter(source, flags).write(), regex.V0, cache_pattern=False)
    except (JsRegexError, regex.error, RecursionError) as error:
        return str(error)


def _each_once(flags: str, known: str) -> bool:
    return len(set(flags).intersection(known)) == len(flags)
