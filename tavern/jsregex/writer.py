"""Write a parsed pattern in the dialect of the `regex` package, keeping JavaScript's meaning."""

from . import charsets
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
from .parser import JsRegexParser

MAX_WRITTEN = 200_000  # Characters, with each least count multiplied out, as `regex` does.

# `regex` prepares a run of plain characters in cubic time, outside its timeout, so runs are cut.
_LONGEST_RUN = 100
_CAPTURE = 100  # What a capture counts as: a row of empty ones also compiles in cubic time.
_ANY = "(?s:.)"


class PatternWriter:
    """Translates one JavaScript pattern for the `regex` package.

    Every group is named for its number, because only a named group can be set in two places.
    """

    def __init__(self, source: str, flags: str) -> None:
        self._flags = flags
        self._parser = JsRegexParser(source, flags)
        self._pattern = self._parser.parse()
        self._names = {number: f"_{number}" for number in range(1, self._parser.group_count + 1)}
        self._helpers: list[str] = []
        self._open: list[int] = []
        self._literals = 0
        self._copies = 1
        self._written = 0

    def write(self) -> str:
        text = self._node(self._pattern, backward=False)
        if _may_be_empty(self._pattern):
            # After an empty match Python tries for a longer one in the same place; JS moves on.
            text = f"(?>{text})"
        if self._helpers:
            # Helpers are numbered after the author's groups, and end up empty.
            declared = _emptied(list(self._names.values()))
            text = f"(?(DEFINE){declared}){text}{_emptied(self._helpers)}"
        return r"\G" + text if "y" in self._flags else text

    def _node(self, node: Node, backward: bool) -> str:
        match node:
            case RegexGroup():
                self._spend(_CAPTURE + len(self._names[node.number]) if node.number else 4)
                return self._group(node, backward)
            case Repetition():
                return self._repeat(node, backward)
            case CharacterSet():
                text = self._characters(node)
                self._literals += 1
                if self._literals % _LONGEST_RUN == 0:
                    text = f"(?:{text}|(?!))"
            case RegexAnchor():
                text = self._anchor(node.sign)
            case BackReference():
                text = self._reference(node.target)
        self._spend(len(text))
        return text

    def _spend(self, length: int) -> None:
        self._written += length * self._copies
        if self._written > MAX_WRITTEN:
            raise JsRegexError("the pattern is too large")

    def _group(self, group: RegexGroup, backward: bool) -> str:
        backward = group.look.startswith("<") if group.look else backward
        self._open.append(group.number)
        outer, self._flags = self._flags, group.flags
        body = "|".join(
            "".join([self._node(node, backward) for node in branch]) for branch in group.branches
        )
        self._open.pop()
        self._flags = outer
        opening = f"P<{self._names[group.number]}>" if group.number else group.look or ":"
        return f"(?{opening}{body})"

    def _repeat(self, repeat: Repetition, backward: bool) -> str:
        least, most = repeat.least, repeat.most
        if most == least or not _may_be_empty(repeat.body):
            return self._round(repeat, least, backward) + _quantifier(least, most, repeat.lazy)
        # Past the least count, JavaScript rejects a round that matched nothing. Only an empty
        # capture can be found again at the very end of the text.
        helper = f"_round{len(self._helpers)}"
        self._helpers.append(helper)
        self._spend(2 * _CAPTURE + 3 * len(helper))
        captured = f"(?P<{helper}>{self._round(repeat, 1, backward)})"
        checked = _in_turn(captured, f"(?!{_ANY}*+(?P={helper}))", backward)
        rest = f"(?:{checked})" + _quantifier(0, most and most - least, repeat.lazy)
        if not least:
            return rest
        return _in_turn(f"{self._round(repeat, least, backward)}{{{least}}}", rest, backward)

    def _round(self, repeat: Repetition, copies: int, backward: bool) -> str:
        """JavaScript forgets the last round's captures. Empty is as good as unset to any reader."""
        outer = self._copies
        self._copies *= copies + 1 if copies and repeat.most != copies else max(copies, 1)
        text = self._node(repeat.body, backward)
        if repeat.groups and repeat.most != 1:
            forget = _emptied([self._names[number] for number in repeat.groups])
            self._spend(len(forget) + _CAPTURE * len(repeat.groups))
            text = _in_turn(forget, text, backward)
        self._copies = outer
        return f"(?:{text})"

    def _reference(self, target: int | str) -> str:
        """One to a group that is unset or still open matches nothing, where Python would fail."""
        if isinstance(target, str):  # Of the groups of one name, at most one is set.
            return "".join(map(self._reference, self._parser.names[target]))
        if target in self._open:
            return "(?:)"
        name = self._names[target]
        return f"(?({name})(?{'i' if 'i' in self._flags else ''}:(?P={name})))"

    def _anchor(self, sign: str) -> str:
        if sign in "bB":
            word = _class(self._parser.word)
            after_word, after_other = ("!", "=") if sign == "b" else ("=", "!")
            return f"(?:(?<={word})(?{after_word}{word})|(?<!{word})(?{after_other}{word}))"
        if "m" not in self._flags:
            return r"\A" if sign == "^" else r"\Z"
        return f"(?{'<' if sign == '^' else ''}!{_class(charsets.NEWLINE, negated=True)})"

    def _characters(self, characters: CharacterSet) -> str:
        ranges = characters.ranges
        if not self._parser.unicode:
            ranges = charsets.merged([*ranges, *charsets.pairs(ranges, ranges)])
        if "i" in self._flags:
            letters = (pair for name in characters.properties for pair in charsets.cased(name))
            ranges = charsets.in_any_case((*ranges, *letters), self._parser.unicode)
        return _class(ranges, "".join(characters.properties), characters.negated)


def _class(ranges: Ranges, properties: str = "", negated: bool = False) -> str:
    if not properties:
        if ranges in ((), ((0, charsets.LAST),)):
            return _ANY if bool(ranges) != negated else f"(?!){_ANY}"
        if not negated and len(ranges) == 1 and ranges[0][0] == ranges[0][1]:
            return _character(ranges[0][0])
    members = (_character(a) if a == b else f"{_character(a)}-{_character(b)}" for a, b in ranges)
    return f"[{'^' if negated else ''}{''.join(members)}{properties}]"


def _character(code: int) -> str:
    return chr(code) if code > 0x7F or chr(code).isalnum() else f"\\x{code:02x}"


def _quantifier(least: int, most: int | None, lazy: bool) -> str:
    return f"{{{least},{'' if most is None else most}}}{'?' if lazy else ''}"


def _emptied(names: list[str]) -> str:
    return "".join(f"(?P<{name}>)" for name in names)


def _in_turn(first: str, second: str, backward: bool) -> str:
    """A look-behind is matched from right to left."""
    return second + first if backward else first + second


def _may_be_empty(node: Node) -> bool:
    match node:
        case CharacterSet():
            return False
        case Repetition():
            return not node.least or _may_be_empty(node.body)
        case RegexGroup(look=""):
            return any(all(map(_may_be_empty, branch)) for branch in node.branches)
    return True
