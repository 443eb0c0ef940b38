"""The macros that print variables, such as `{{format_message_variable::stat_data}}`."""

import re
from collections.abc import Callable, Iterator, Mapping

from pydantic import JsonValue

from .documents import plain_scalar
from .paths import value_at
from .values import compact

MAX_PRINTED = 1_000_000  # Characters for one text. Macros beyond that print nothing.
_MACRO = re.compile(
    r"\{\{(get|format)_(message|chat|character|preset|global)_variable::([^{}\n]*)\}\}", re.I
)
_UNPRINTABLE = r"\x00-\x08\x0b-\x1f\x7f-\x9f\u2028\u2029\ufeff\ufffe\uffff"
_NEEDS_QUOTES = re.compile(
    rf"""\A(?:[\s,\[\]{{}}#&*!|>'"%@`]|[-?:](?:\s|\Z)|---|\.\.\.|<<\Z)|[\s:]\Z|:\s|\s#"""
    rf"|[\n\t{_UNPRINTABLE}]"
)
_NO_BLOCK = re.compile(rf"\A\s|\s\Z|[{_UNPRINTABLE}]")


def has_variable_macros(text: str) -> bool:
    return bool(_MACRO.search(text))


def fill_variable_macros(
    text: str,
    scopes: Mapping[str, Mapping[str, JsonValue]],
    escape: Callable[[str], str],
    unescape: Callable[[str], str] = str,  # For a path that holds a player's name.
) -> str:
    """The text with its variables printed, each through `escape` so that it stays text."""
    parts, position, column, room = [], 0, 0, MAX_PRINTED
    for macro in _MACRO.finditer(text):
        before, position = text[position : macro.start()], macro.end()
        column = _column_after(before, column)
        printed = ""
        if room > 0:
            value = value_at(scopes.get(macro[2].lower(), {}), unescape(macro[3]).strip())
            as_yaml = macro[1].lower() == "format"
            printed, indent = _printed(value, as_yaml), column if as_yaml else 0
            room -= len(printed) + indent * printed.count("\n")
            printed = printed.replace("\n", "\n" + " " * indent) if room >= 0 else ""
        column = _column_after(printed, column)
        parts += [before, escape(printed)]
    return "".join(parts) + text[position:]


def _column_after(text: str, column: int) -> int:
    _, broke, line = text.rpartition("\n")
    return len(line) + (0 if broke else column)


def _printed(value: JsonValue, as_yaml: bool) -> str:
    if isinstance(value, str):
        return value
    return "\n".join(_yaml(public(value))) if as_yaml else compact(public(value))


def public(value: JsonValue) -> JsonValue:
    """The value without the keys that start with `$`, which an author keeps for scripts."""
    if isinstance(value, dict):
        return {key: public(item) for key, item in value.items() if not key.startswith("$")}
    return list(map(public, value)) if isinstance(value, list) else value


def _yaml(value: JsonValue) -> Iterator[str]:
    """Lines of block YAML. This runs in every prompt, and the library is many times slower."""
    if isinstance(value, dict) and value:
        for key, item in value.items():
            lines = _yaml(item)
            nested = item and isinstance(item, dict | list)
            yield f"{_scalar(key)}:" if nested else f"{_scalar(key)}: {next(lines)}"
            for line in lines:
                yield f"  {line}"
    elif isinstance(value, list) and value:
        for item in value:
            lines = _yaml(item)
            yield f"- {next(lines)}"
            for line in lines:
                yield f"  {line}"
    elif not isinstance(value, str):
        yield str(value) if type(value) is int else compact(value)
    elif "\n" in value and not _NO_BLOCK.search(value):
        yield "|-"
        yield from value.split("\n")
    else:
        yield _scalar(value)


def _scalar(text: str) -> str:
    if isinstance(plain_scalar(text), str) and not _NEEDS_QUOTES.search(text):
        return text
    return re.sub(f"[{_UNPRINTABLE}]", lambda sign: f"\\u{ord(sign[0]):04x}", compact(text))
