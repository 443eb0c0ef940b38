"""Parse a JavaScript pattern, with the leniencies that browsers have."""

import re

import regex

from . import charsets
from .nodes import (
    BackReference,
    CharacterSet,
    JsRegexError,
    JsRegexLimitError,
    Node,
    Ranges,
    RegexAnchor,
    RegexGroup,
    Repetition,
)

MAX_PATTERN = 20_000
MAX_NESTING = 40

_OPENINGS = re.compile(r"\\.|\[(?:\\.|[^]\\])*+\]?|(\((?!\?))|(\(\?<(?![=!]))", re.DOTALL)
_BRACES = r"\{([0-9]+)(,([0-9]*))?\}"
_UNBOUNDED = 2**31 - 1  # V8 reads any count from here up as "no limit".
_CONTROLS = {"f": 12, "n": 10, "r": 13, "t": 9, "v": 11}
_ASTRAL = re.compile("[\U00010000-\U0010ffff]")
_NAME = regex.compile(r"[\p{ID_Start}$_][\p{ID_Continue}$\u200c\u200d]*")
_NAME_ESCAPE = re.compile(r"(?i:\\(?-i:u)(?:([0-9a-f]{4})|\{0*((?:10|[0-9a-f])?[0-9a-f]{1,4})\}))")
_PROPERTY_KINDS = {"General_Category", "gc", "Script", "sc", "Script_Extensions", "scx"}
_LOWER_CASE_PROPERTIES = {"cntrl", "digit", "punct", "space"}


class JsRegexParser:
    """Parses one JavaScript pattern into nodes, and records its groups."""

    def __init__(self, source: str, flags: str, longest: int = MAX_PATTERN) -> None:
        if len(source) > longest:
            raise JsRegexLimitError(f"the pattern is longer than {longest} characters")
        self.unicode = "u" in flags
        # Without `u`, JavaScript sees a character beyond U+FFFF as its two halves.
        self.source = source if self.unicode else _ASTRAL.sub(_halves, source)
        self.at = 0
        folds = self.unicode and "i" in flags
        self.word = charsets.in_any_case(charsets.WORD, True) if folds else charsets.WORD
        self._flags = flags
        # What `\2` and `\k` mean depends on groups that may come later.
        openings = [match.lastindex for match in _OPENINGS.finditer(self.source) if match.lastindex]
        self.group_count = len(openings)
        self.has_names = 2 in openings
        self.names: dict[str, list[int]] = {}
        self._taken: set[str] = set()  # The names of groups that can be in one match with the next.
        self._opened = 0
        self._wanted: set[str] = set()

    def parse(self) -> RegexGroup:
        pattern = RegexGroup(self._branches(0), self._flags)
        if self.at < len(self.source):
            raise JsRegexError("unmatched )")
        if not self._wanted <= self.names.keys():
            raise JsRegexError("a reference to a name that no group has")
        return pattern

    def _branches(self, depth: int) -> list[list[Node]]:
        if depth > MAX_NESTING:
            raise JsRegexLimitError(f"groups nested more than {MAX_NESTING} deep")
        branches: list[list[Node]] = [[]]
        before, in_others = set(self._taken), set[str]()
        while self.at < len(self.source) and self.source[self.at] != ")":
            if self._take(r"\|"):
                branches.append([])
                in_others |= self._taken
                self._taken = set(before)
            else:
                self._append(branches[-1], self._term(depth))
        self._taken |= in_others
        return branches

    def _append(self, branch: list[Node], node: Node) -> None:
        """Join the halves of a pair again, since the text to be searched has whole characters."""
        low = node
        if isinstance(node, Repetition) and node.least <= 1 and node.most != 0:
            low = node.body
        if not self.unicode and branch and isinstance(low, CharacterSet):
            highs = _first_halves(branch[-1])
            lows = charsets.inverted(low.ranges) if low.negated else low.ranges
            if highs and (whole := charsets.pairs(highs, lows)):
                branch[-1] = CharacterSet(charsets.merged(whole))
                return
        branch.append(node)

    def _term(self, depth: int) -> Node:
        first_group = self._opened + 1
        node = self._atom(depth)
        if sign := self._take("[*+?]"):
            least, most = {"*": (0, None), "+": (1, None), "?": (0, 1)}[sign[0]]
        elif braces := self._take(_BRACES):
            least = _count(braces[1])
            limit = _count(braces[3]) if braces[3] else _UNBOUNDED if braces[2] else least
            if limit < least:
                raise JsRegexError("counts out of order")
            most = None if limit == _UNBOUNDED else limit
        else:
            return node
        look = node.look if isinstance(node, RegexGroup) else ""
        if isinstance(node, RegexAnchor) or look.startswith("<"):
            raise JsRegexError("nothing to repeat")
        if look:
            self._only_without_u("a repeated look-ahead")
        lazy = bool(self._take(r"\?"))
        return Repetition(node, least, most, lazy, range(first_group, self._opened + 1))

    def _atom(self, depth: int) -> Node:
        if self._take(f"[*+?]|{_BRACES}"):
            raise JsRegexError("nothing to repeat")
        match self._next("the pattern ends early"):
            case "^" | "$" as sign:
                return RegexAnchor(sign)
            case ".":
                return CharacterSet(() if "s" in self._flags else charsets.NEWLINE, negated=True)
            case "[":
                return self._character_class()
            case "(":
                return self._group(depth)
            case "\\":
                return self._escaped()
            case character:
                if character in "]{}":
                    self._only_without_u(f"a lone {character}")
                return _as_set(ord(character))

    def _group(self, depth: int) -> RegexGroup:
        number, look, outer = 0, "", self._flags
        if opening := self._take(r"\?(<?[=!])"):
            look = opening[1]
        elif modifiers := self._take(r"\?(?!-:)([ims]{0,3})-?([ims]{0,3}):"):
            on, off = modifiers.groups()
            if len({*on, *off}) < len(on + off):
                raise JsRegexError("a modifier given twice")
            self._flags = "".join(flag for flag in outer + on if flag not in off)
        else:
            number = self._opened = self._opened + 1
            if self._take(r"\?"):
                name = self._name()
                if name in self._taken:
                    raise JsRegexError(f"two groups named {name} in one alternative")
                self._taken.add(name)
                self.names.setdefault(name, []).append(number)
        branches = self._branches(depth + 1)
        self._next("unclosed group")
        inner, self._flags = self._flags, outer
        return RegexGroup(branches, inner, number, look)

    def _name(self) -> str:
        written = self._take("<([^>]+)>")
        name = _NAME_ESCAPE.sub(lambda m: chr(int(m[1] or m[2], 16)), written[1] if written else "")
        name = name.encode("utf-16", "surrogatepass").decode("utf-16", "replace")
        if not _NAME.fullmatch(name):
            raise JsRegexError("a bad group or group name")
        return name

    def _escaped(self) -> Node:
        if sign := self._take("[bB]"):
            return RegexAnchor(sign[0])
        if (self.has_names or self.unicode) and self._take("k"):
            name = self._name()
            self._wanted.add(name)
            return BackReference(name)
        if digits := self._take("[1-9][0-9]*"):
            if _count(digits[0]) <= self.group_count:
                return BackReference(int(digits[0]))
            self.at = digits.start()
        return _as_set(self._escape())

    def _take(self, pattern: str) -> re.Match[str] | None:
        match = re.compile(pattern, re.DOTALL).match(self.source, self.at)
        if match:
            self.at = match.end()
        return match

    def _next(self, or_else: str) -> str:
        if self.at == len(self.source):
            raise JsRegexError(or_else)
        self.at += 1
        return self.source[self.at - 1]

    def _only_without_u(self, what: str) -> None:
        """Browsers forgive much, but not under the `u` flag."""
        if self.unicode:
            raise JsRegexError(what)

    def _character_class(self) -> CharacterSet:
        """After `[`."""
        negated = bool(self._take(r"\^"))
        members = []
        while not self._take("]"):
            first = self._member()
            if not self._take(r"-(?!\])"):
                members.append(_as_set(first))
                continue
            last = self._member()
            if isinstance(first, int) and isinstance(last, int):
                if first > last:
                    raise JsRegexError("range out of order")
                members.append(CharacterSet(((first, last),)))
            else:
                self._only_without_u("a class as the end of a range")
                members += map(_as_set, (first, ord("-"), last))
        ranges = charsets.merged(pair for member in members for pair in member.ranges)
        return CharacterSet(ranges, tuple(p for m in members for p in m.properties), negated)

    def _member(self) -> int | CharacterSet:
        character = self._next("unclosed class")
        if character != "\\":
            return ord(character)
        if self._take("b"):
            return 8
        if self._take("-"):
            return ord("-")
        if not self.unicode and (control := self._take("c([0-9_])")):
            return ord(control[1]) % 32
        return self._escape()

    def _escape(self) -> int | CharacterSet:
        """After a backslash that starts no reference and no anchor."""
        if control := self._take("c([A-Za-z])"):
            return ord(control[1]) % 32
        if byte := self._take("x([0-9A-Fa-f]{2})"):
            return int(byte[1], 16)
        if (code := self._unicode_escape()) is not None:
            return code
        if self._take("0(?![0-9])"):
            return 0
        if self.unicode and (named := self._take(r"([pP])\{(?:(\w+)=)?(\w+)\}")):
            return CharacterSet((), (rf"\{named[1]}{{{_property(named[2], named[3])}}}",))
        if not self.unicode and (octal := self._take("[0-3][0-7]{0,2}|[4-7][0-7]?")):
            return int(octal[0], 8)
        letter = self._next("a backslash at the end")
        if letter in "dDsSwW":
            ranges = {"d": charsets.DIGIT, "s": charsets.SPACE, "w": self.word}[letter.lower()]
            return CharacterSet(ranges if letter.islower() else charsets.inverted(ranges))
        if letter in _CONTROLS:
            return _CONTROLS[letter]
        if letter not in r"^$\.*+?()[]{}|/":
            self._only_without_u(f"unknown escape \\{letter}")
        if letter == "k" and self.has_names:
            raise JsRegexError("\\k without a name")
        if letter == "c":
            self.at -= 1
            return ord("\\")
        return ord(letter)

    def _unicode_escape(self) -> int | None:
        if self.unicode:
            if braced := self._take(r"u\{0*((?:10|[0-9A-Fa-f])?[0-9A-Fa-f]{1,4})\}"):
                return int(braced[1], 16)
            if pair := self._take(r"u((?i:d[89ab][0-9a-f]{2}))\\u((?i:d[c-f][0-9a-f]{2}))"):
                return charsets.joined(int(pair[1], 16), int(pair[2], 16))
        unit = self._take("u([0-9A-Fa-f]{4})")
        return int(unit[1], 16) if unit else None


def _count(digits: str) -> int:
    return min(int(digits.lstrip("0")[:11] or 0), _UNBOUNDED)


def _first_halves(node: Node) -> Ranges:
    """The first halves of pairs that `node` matches, if it matches nothing else."""
    match node:
        case CharacterSet(negated=False):
            return node.ranges if charsets.within(node.ranges, charsets.HIGH) == node.ranges else ()
        case RegexGroup(number=0, look=""):
            each = [_first_halves(only[0]) if len(only) == 1 else () for only in node.branches]
            return charsets.merged(pair for ranges in each for pair in ranges) if all(each) else ()
    return ()


def _as_set(atom: int | CharacterSet) -> CharacterSet:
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
