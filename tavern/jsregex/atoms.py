"""Read a pattern's characters, escapes and classes."""

import re

import regex

from . import charsets
from .nodes import CharacterSet, JsRegexError

_CONTROLS = {"f": 12, "n": 10, "r": 13, "t": 9, "v": 11}
_ASTRAL = re.compile("[\U00010000-\U0010ffff]")
_PROPERTY_KINDS = {"General_Category", "gc", "Script", "sc", "Script_Extensions", "scx"}
_LOWER_CASE_PROPERTIES = {"cntrl", "digit", "punct", "space"}


class RegexAtomReader:
    def __init__(self, source: str, flags: str) -> None:
        self.unicode = "u" in flags
        # Without `u`, JavaScript sees a character beyond U+FFFF as its two halves.
        self.source = source if self.unicode else _ASTRAL.sub(_halves, source)
        self.at = 0
        self.has_names = False
        folds = self.unicode and "i" in flags
        self.word = charsets.in_any_case(charsets.WORD, True) if folds else charsets.WORD

    def take(self, pattern: str) -> re.Match[str] | None:
        match = re.compile(pattern, re.DOTALL).match(self.source, self.at)
        if match:
            self.at = match.end()
        return match

    def next(self, or_else: str) -> str:
        if self.at == len(self.source):
            raise JsRegexError(or_else)
        self.at += 1
        return self.source[self.at - 1]

    def only_without_u(self, what: str) -> None:
        """Browsers forgive much, but not under the `u` flag."""
        if self.unicode:
            raise JsRegexError(what)

    def character_class(self) -> CharacterSet:
        """After `[`."""
        negated = bool(self.take(r"\^"))
        members = []
        while not self.take("]"):
            first = self._member()
            if not self.take(r"-(?!\])"):
                members.append(as_characters(first))
                continue
            last = self._member()
            if isinstance(first, int) and isinstance(last, int):
                if first > last:
                    raise JsRegexError("range out of order")
                members.append(CharacterSet(((first, last),)))
            else:
                self.only_without_u("a class as the end of a range")
                members += map(as_characters, (first, ord("-"), last))
        ranges = charsets.merged(pair for member in members for pair in member.ranges)
        return CharacterSet(ranges, tuple(p for m in members for p in m.properties), negated)

    def _member(self) -> int | CharacterSet:
        character = self.next("unclosed class")
        if character != "\\":
            return ord(character)
        if self.take("b"):
            return 8
        if self.take("-"):
            return ord("-")
        if not self.unicode and (control := self.take("c([0-9_])")):
            return ord(control[1]) % 32
        return self.escape()

    def escape(self) -> int | CharacterSet:
        """After a backslash that starts no reference and no anchor."""
        if control := self.take("c([A-Za-z])"):
            return ord(control[1]) % 32
        if byte := self.take("x([0-9A-Fa-f]{2})"):
            return int(byte[1], 16)
        if (code := self._unicode_escape()) is not None:
            return code
        if self.take("0(?![0-9])"):
            return 0
        if self.unicode and (named := self.take(r"([pP])\{(?:(\w+)=)?(\w+)\}")):
            return CharacterSet((), (rf"\{named[1]}{{{_property(named[2], named[3])}}}",))
        if not self.unicode and (octal := self.take("[0-3][0-7]{0,2}|[4-7][0-7]?")):
            return int(octal[0], 8)
        letter = self.next("a backslash at the end")
        if letter in "dDsSwW":
            ranges = {"d": charsets.DIGIT, "s": charsets.SPACE, "w": self.word}[letter.lower()]
            return CharacterSet(ranges if letter.islower() else charsets.inverted(ranges))
        if letter in _CONTROLS:
            return _CONTROLS[letter]
        if letter not in r"^$\.*+?()[]{}|/":
            self.only_without_u(f"unknown escape \\{letter}")
        if letter == "k" and self.has_names:
            raise JsRegexError("\\k without a name")
        if letter == "c":
            self.at -= 1
            return ord("\\")
        return ord(letter)

    def _unicode_escape(self) -> int | None:
        if self.unicode:
            if braced := self.take(r"u\{0*((?:10|[0-9A-Fa-f])?[0-9A-Fa-f]{1,4})\}"):
                return int(braced[1], 16)
            if pair := self.take(r"u((?i:d[89ab][0-9a-f]{2}))\\u((?i:d[c-f][0-9a-f]{2}))"):
                return charsets.joined(int(pair[1], 16), int(pair[2], 16))
        unit = self.take("u([0-9A-Fa-f]{4})")
        return int(unit[1], 16) if unit else None


def as_characters(atom: int | CharacterSet) -> CharacterSet:
    return atom if isinstance(atom, CharacterSet) else CharacterSet(((atom, atom),))


def _halves(match: re.Match[str]) -> str:
    high, low = divmod(ord(match[0]) - 0x10000, 0x400)
    return chr(charsets.HIGH[0] + high) + chr(charsets.LOW[0] + low)


def _property(kind: str | None, value: str) -> str:
    """`regex` also knows bare scripts, blocks and loose spellings, which JavaScript refuses."""
    if kind is None and value in ("Any", "ASCII", "Assigned"):
        return value
    if value.isascii() and (value[0].isupper() or value in _LOWER_CASE_PROPERTIES):
        spellings = [f"gc={value}", f"{value}=Yes"] if kind is None else []
        for spelling in [f"{kind}={value}"] if kind in _PROPERTY_KINDS else spellings:
            try:
                regex.compile(rf"\p{{{spelling}}}")
            except (regex.error, OverflowError):
                continue
            return spelling
    raise JsRegexError(f"unknown property {value}")
