"""Parse a JavaScript pattern, with the leniencies that browsers have."""

import re

from . import charsets
from .atoms import RegexAtomReader, as_characters
from .nodes import (
    BackReference,
    CharacterSet,
    JsRegexError,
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


class JsRegexParser(RegexAtomReader):
    def __init__(self, source: str, flags: str) -> None:
        if len(source) > MAX_PATTERN:
            raise JsRegexError(f"the pattern is longer than {MAX_PATTERN} characters")
        super().__init__(source, flags)
        self._flags = flags
        # What `\2` and `\k` mean depends on groups that may come later.
        openings = [match.lastindex for match in _OPENINGS.finditer(self.source) if match.lastindex]
        self.group_count = len(openings)
        self.has_names = 2 in openings
        self.names: dict[str, int] = {}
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
            raise JsRegexError(f"groups nested more than {MAX_NESTING} deep")
        branches: list[list[Node]] = [[]]
        while self.at < len(self.source) and self.source[self.at] != ")":
            if self.take(r"\|"):
                branches.append([])
            else:
                self._append(branches[-1], self._term(depth))
        return branches

    def _append(self, branch: list[Node], node: Node) -> None:
        """Join the halves of a pair again, since the text to be searched has whole characters."""
        low = (
            node.body
            if isinstance(node, Repetition) and node.least <= 1 and node.most != 0
            else node
        )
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
        if sign := self.take("[*+?]"):
            least, most = {"*": (0, None), "+": (1, None), "?": (0, 1)}[sign[0]]
        elif braces := self.take(_BRACES):
            least = _count(braces[1])
            limit = _count(braces[3]) if braces[3] else _UNBOUNDED if braces[2] else least
            if limit < least:
                raise JsRegexError("counts out of order")
            most = None if limit == _UNBOUNDED else limit
        else:
            return node
        if isinstance(node, RegexAnchor) or (
            isinstance(node, RegexGroup) and node.look.startswith("<")
        ):
            raise JsRegexError("nothing to repeat")
        if isinstance(node, RegexGroup) and node.look:
            self.only_without_u("a repeated look-ahead")
        lazy = bool(self.take(r"\?"))
        return Repetition(node, least, most, lazy, range(first_group, self._opened + 1))

    def _atom(self, depth: int) -> Node:
        if self.take(f"[*+?]|{_BRACES}"):
            raise JsRegexError("nothing to repeat")
        match self.next("the pattern ends early"):
            case "^" | "$" as sign:
                return RegexAnchor(sign)
            case ".":
                return CharacterSet(() if "s" in self._flags else charsets.NEWLINE, negated=True)
            case "[":
                return self.character_class()
            case "(":
                return self._group(depth)
            case "\\":
                return self._escaped()
            case character:
                if character in "]{}":
                    self.only_without_u(f"a lone {character}")
                return as_characters(ord(character))

    def _group(self, depth: int) -> RegexGroup:
        number, look, outer = 0, "", self._flags
        if opening := self.take(r"\?(<?[=!])"):
            look = opening[1]
        elif modifiers := self.take(r"\?(?!-:)([ims]{0,3})-?([ims]{0,3}):"):
            on, off = modifiers.groups()
            if len({*on, *off}) < len(on + off):
                raise JsRegexError("a modifier given twice")
            self._flags = "".join(flag for flag in outer + on if flag not in off)
        else:
            number = self._opened = self._opened + 1
            if self.take(r"\?"):
                name = self._name()
                if self.names.setdefault(name, number) != number:
                    raise JsRegexError(f"two groups named {name}")
        branches = self._branches(depth + 1)
        self.next("unclosed group")
        inner, self._flags = self._flags, outer
        return RegexGroup(branches, inner, number, look)

    def _name(self) -> str:
        name = self.take("<([^>]+)>")
        if not name or not name[1].replace("$", "_").isidentifier():
            raise JsRegexError("a bad group or group name")
        return name[1]

    def _escaped(self) -> Node:
        if sign := self.take("[bB]"):
            return RegexAnchor(sign[0])
        if (self.has_names or self.unicode) and self.take("k"):
            name = self._name()
            self._wanted.add(name)
            return BackReference(name)
        if digits := self.take("[1-9][0-9]*"):
            if _count(digits[0]) <= self.group_count:
                return BackReference(int(digits[0]))
            self.at = digits.start()
        return as_characters(self.escape())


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
