"""Just enough reading of JavaScript to tell code from strings, and to put values into it safely."""

import json
import re
from collections.abc import Callable
from dataclasses import dataclass

from ..macros.inert import unescape_macros

_MACRO = r"\{\{(?=[\w.$])(?:[^{}\n]|\{\{[^{}\n]*+\}\})*+\}\}"
_MACROS = re.compile(_MACRO)
# A string or comment that is never closed runs to the end, so that no text is read twice.
_TOKEN = re.compile(
    rf"""(?P<macro>{_MACRO}) | (?P<comment>//[^\n]*+ | /\*.*?(?:\*/|\Z))
    | (?P<string>'(?:{_MACRO}|[^'\\\n]|\\.)*+'? | "(?:{_MACRO}|[^"\\\n]|\\.)*+"?) | [`/{{}}]""",
    re.DOTALL | re.VERBOSE,
)
_REGEX = re.compile(r"/(?:[^/\\\[\n]|\\.|\[(?:[^\]\\\n]|\\.)*+\]?)*+/?")
_BACKTICK_TEXT = re.compile(r".(?:[^`\\$]|\\.|\$(?!\{)|\$(?=\{\{\w))*+(?:`|\$\{)?", re.DOTALL)
_BEFORE_REGEX = re.compile(
    r"(?:\A|[(,=:\[!&|?{};*%<>~^]|(?<!\+)\+|(?<!-)-|\b(?:return|typeof|case|in|of|void))\Z"
)
_PLAIN_VALUE = re.compile(r"-?(?:0|[1-9][0-9]*)(?:\.[0-9]+)?|true|false|null")


@dataclass(frozen=True)
class ScannedCode:
    """`bare` is as long as `text`, with quotes for each string and blanks for each comment."""

    text: str
    bare: str

    def with_macros(self, expand: Callable[[str], str]) -> str:
        """The code with each macro's value as data: whatever it says, it cannot run."""

        def value_of(macro: re.Match[str]) -> str:
            place = self.bare[macro.start()]
            if place == " " or (value := unescape_macros(expand(macro[0]))) == macro[0]:
                return macro[0]
            if place == '"':
                return _escaped(value)
            if macro.start() and self.bare[macro.start() - 1] == ".":
                return f'\0["{_escaped(value)}"]'
            if _PLAIN_VALUE.fullmatch(value.strip()):
                return f" {value.strip()} "
            return f'JSON.parse("{_escaped(value)}")' if _is_tree(value) else f'"{_escaped(value)}"'

        if "{{" not in self.text:
            return self.text
        return _MACROS.sub(value_of, self.text).replace("?.\0", "?.").replace(".\0", "")


def scan(text: str) -> ScannedCode:
    bare: list[str] = []
    braces: list[bool] = []  # For each open brace, whether it is the `${` of a backtick string.
    at, last = 0, ""
    while token := _TOKEN.search(text, at):
        start, end, sign = token.start(), token.end(), token[0]
        bare.append(text[at:start])
        last = bare[-1].rstrip()[-8:] or last
        filler = {"macro": "#", "comment": " ", "string": '"'}.get(token.lastgroup or "", sign)
        if sign == "{":
            braces.append(False)
        elif sign == "`" or (sign == "}" and braces and braces.pop()):
            end, filler = _end_of(_BACKTICK_TEXT, text, start), '"'
            if text.endswith("${", start, end):
                braces.append(True)
        elif sign == "/" and _BEFORE_REGEX.search(last):
            end, filler = _end_of(_REGEX, text, start), '"'
        bare.append(filler * (end - start))
        at, last = end, last if filler == " " else filler
    return ScannedCode(text, "".join(bare) + text[at:])


def _end_of(pattern: re.Pattern[str], text: str, start: int) -> int:
    found = pattern.match(text, start)
    return found.end() if found else start + 1


def _escaped(value: str) -> str:
    """Every character as an escape, which ends no string, regex or comment."""
    units = value.encode("utf-16-be", errors="replace").hex()
    return "".join(f"\\u{units[at : at + 4]}" for at in range(0, len(units), 4))


def _is_tree(value: str) -> bool:
    try:
        return isinstance(json.loads(value), dict | list)
    except (ValueError, RecursionError):
        return False
