"""Reading JSON as models write it, without ever guessing at a value that was cut off.

Repair libraries complete what is missing, and do not say where the JSON ended. Here both matter:
`"gold":1` may be the start of 120, and the story may go on after the last brace.
"""

import json
import math
import re
from contextlib import suppress

from pydantic import JsonValue

from ...unicode import whole_characters
from .markers import ANY_MARKER, ANY_SECTION

MAX_DEPTH = 24

_GAP = re.compile(r"(?:[\s,，;]|//[^\n]*|/\*[^*]{0,500}\*/)*+")
_COMMA = re.compile(r"[,，]")
_BLANK_LINE = re.compile(r"\n[ \t\r]*\n")
_MARKER = re.compile(rf"(?:```\s*)?(?:{ANY_MARKER})")
_QUOTE = r"""(?:\\?["']|[“”‘’])"""
_QUOTED_KEY = rf"""{_QUOTE}(?P<quoted>(?:[^"“”\\\n]|\\.){{0,200}}?){_QUOTE}\s*[:：]"""
_KEY = re.compile(rf"{_QUOTED_KEY}|(?P<bare>[\w.$-]{{1,64}}){_QUOTE}?[ \t]*[:：]")
_NEXT_KEY = r"""(?:\\?["']|[“‘])[^"“”\n]{0,200}?(?:["'”’])\s*[:：]"""
_ANOTHER_MEMBER = re.compile(
    rf"""[\s}}\]]*+(?:,\s*(?=\\?["'“][^\n:]{{1,64}}:)|,?[\s{{]*+(?={_QUOTE}?{ANY_SECTION}))"""
)
# A quote ends a string only before one of these. Any other is a quote that was not escaped.
_AFTER_STRING = re.compile(
    rf"""[ \t]*+(?:[}}\]\r\n]|//|/\*|```|\Z|{ANY_MARKER}|{_NEXT_KEY}"""
    rf"""|[,，;][ \t]*+(?:["\r\n'“‘\\{{}}\[\]/\d-]|true|false|null|\Z"""
    rf"""|[\w.$-]{{1,64}}:|{ANY_MARKER}))"""
)
_PROPER_STRING = re.compile(r'"((?:[^"\\]|\\.)*+)"', re.DOTALL)
_STRING_START = re.compile(_QUOTE)
_MEMBER = r""",[ \t]*"[^"\n]{1,64}"[ \t]*:"""
_JUNK = re.compile(rf"[^\n<{{}}]{{1,200}}?(?={_MEMBER})|\d{{3}}(?=\s*}})")
_IN_STRING = re.compile(rf"""(?P<stop>\n|\Z|{ANY_MARKER})|(?P<member>{_MEMBER})|\\.|["'“”‘’]""")
_CLOSING_QUOTES = {'"': '"”', "'": "'’", "“": '”"', "”": '”"', "‘": "’'", "’": "’'"}
_ESCAPE = re.compile(r'(?:\\u[0-9a-fA-F]{4})+|\\["\\/bfnrt\']')
_BARE_VALUE = re.compile(rf"(?:(?!{ANY_MARKER}|\s//|```)[^,，{{}}\[\]\"\n])*+")
_LITERALS: dict[str, JsonValue] = {"true": True, "false": False, "null": None, "none": None}


class TruncatedObject(dict[str, JsonValue]):
    """The whole members of an object that was cut off or damaged."""


class TruncatedList(list[JsonValue]):
    """The whole items of a list that was cut off or damaged."""


def is_whole(value: JsonValue) -> bool:
    return not isinstance(value, TruncatedObject | TruncatedList)


class _NoValue(Exception):
    pass


class LooseJsonReader:
    """Reads malformed JSON from `position`, and leaves that just after the JSON's end."""

    def __init__(self, text: str, position: int = 0) -> None:
        self.text = text
        self.position = position
        self.broken = False

    def document(self) -> dict[str, JsonValue]:
        """An object, with the members that a brace too many has left outside it."""
        start = self.position
        while self.text.startswith("{", self.position):
            self.position += 1
        members = self._object(0, braced=self.position > start)
        while not self.broken and (more := _ANOTHER_MEMBER.match(self.text, self.position)):
            self.position = more.end()
            members.update(self._object(0, braced=False))
            if self.position == more.end():
                break
        return members

    def _object(self, depth: int, *, braced: bool = True) -> dict[str, JsonValue]:
        members: dict[str, JsonValue] = {}
        whole = True
        while not self.broken:
            start = self._next()
            after_comma = bool(_COMMA.search(self.text, self.position, start))
            key = _KEY.match(self.text, start)
            if self.text.startswith(("}", "]"), start):
                self.position = start + 1
                if self.text[start] == "}":
                    break
            elif _MARKER.match(self.text, start):
                whole &= not after_comma  # Otherwise the model has finished, but for its braces.
                break
            # After an unclosed object, a line such as `Mia: hello` is the story again.
            elif key and (after_comma or not members or not key["bare"]):
                self.position = key.end()
                try:
                    members[key["bare"] or _unescape(key["quoted"])] = self._value(depth)
                except _NoValue:
                    whole = False
            elif not braced:
                break
            elif junk := _JUNK.match(self.text, start):
                if members and self.text[start].isdigit():
                    members.popitem()  # It was the 1 of 1,000.
                self.position, whole = junk.end(), False
            else:
                self.broken = True
        whole &= not self.broken and all(map(is_whole, members.values()))
        return members if whole else TruncatedObject(members)

    def _braced(self, depth: int) -> dict[str, JsonValue]:
        """An object after its first brace. Models that have read templates double them."""
        doubled = self.text.startswith(('{"', "{}}"), self.position)
        self.position += doubled
        members = self._object(depth)
        self.position += doubled and self.text.startswith("}", self.position)
        return members

    def _list(self, depth: int) -> list[JsonValue]:
        items: list[JsonValue] = []
        whole = True
        while not self.broken:
            before, start = self.position, self._next()
            if self.text.startswith("]", start):
                self.position = start + 1
                break
            key = _KEY.match(self.text, start)
            if self.text.startswith("}", start) or (key and key["quoted"]):
                break  # Only the bracket is missing: the parent goes on.
            if _MARKER.match(self.text, start):
                whole &= not _COMMA.search(self.text, before, start)
                break
            self.position = start
            try:
                items.append(self._value(depth))
            except _NoValue:
                whole = False
            if self.position == start:
                self.position, self.broken = before, True
        whole &= not self.broken and all(map(is_whole, items))
        return items if whole else TruncatedList(items)

    def _next(self) -> int:
        """Where the next token starts. Beyond a blank line, only if it is surely JSON."""
        gap = _GAP.match(self.text, self.position)
        assert gap
        blank = _BLANK_LINE.search(gap[0])
        if blank and not (
            self.text.startswith(tuple("{}[]"), gap.end())
            or _MARKER.match(self.text, gap.end())
            or ((key := _KEY.match(self.text, gap.end())) and key["quoted"])
        ):
            return self.position + blank.start()
        return gap.end()

    def _value(self, depth: int) -> JsonValue:
        start = self._next()
        gap = self.text[self.position : start]
        if "," in gap and "/" not in gap:
            raise _NoValue
        if self.text.startswith(("{", "["), start):
            if depth >= MAX_DEPTH:
                self.broken = True
                raise _NoValue
            self.position = start + 1
            return self._braced(depth + 1) if self.text[start] == "{" else self._list(depth + 1)
        if quote := _STRING_START.match(self.text, start):
            return self._string(quote)
        is_prose = not self.text[start : start + 1].isascii() or _KEY.match(self.text, start)
        if "\n" in gap and is_prose:
            self.broken = True
            raise _NoValue
        return self._bare(start)

    def _string(self, opening: re.Match[str]) -> str:
        proper = _PROPER_STRING.match(self.text, opening.start())
        if proper and _AFTER_STRING.match(self.text, proper.end()):
            self.position = proper.end()
            return _unescape(proper[1])
        closing = tuple(_CLOSING_QUOTES.get(opening[0], [opening[0]]))
        inner_quotes = 0
        for mark in _IN_STRING.finditer(self.text, opening.end()):
            self.position = mark.start()
            if mark["stop"] is not None:
                break
            if mark["member"]:
                raise _NoValue  # The closing quote is missing, so where it ended is a guess.
            if mark[0] == "“":
                inner_quotes += 1
            elif mark[0] == "”" and inner_quotes:
                inner_quotes -= 1
            elif mark[0] in closing and _AFTER_STRING.match(self.text, mark.end()):
                self.position = mark.end()
                return _unescape(self.text[opening.end() : mark.start()])
        self.broken = True
        raise _NoValue

    def _bare(self, start: int) -> JsonValue:
        match = _BARE_VALUE.match(self.text, start)
        assert match
        word = match[0].strip()
        if word:
            self.position = match.end()
        if word in ("true", "false", "null"):
            return _LITERALS[word]
        if match.end() == len(self.text):
            self.broken = True
            raise _NoValue
        if not word.strip(".…"):
            raise _NoValue
        with suppress(ValueError):
            number = json.loads(word.removeprefix("+"))
            if isinstance(number, int) or math.isfinite(number):
                return number  # type: ignore[no-any-return]
        return _LITERALS.get(word.lower(), word)


def _unescape(raw: str) -> str:
    text = _ESCAPE.sub(lambda m: "'" if m[0] == "\\'" else str(json.loads(f'"{m[0]}"')), raw)
    return whole_characters(text)
