"""Where a pattern that cannot be run might have matched, from the plain text at its two ends."""

import re
from collections.abc import Collection
from dataclasses import dataclass
from itertools import takewhile

from . import charsets
from .literals import plain_letter, required_in
from .nodes import (
    CharacterSet,
    JsRegexError,
    JsRegexLimitError,
    Node,
    RegexAnchor,
    RegexGroup,
    Repetition,
)
from .parser import MAX_PATTERN, JsRegexParser


@dataclass(frozen=True)
class DroppedPassage:
    """Texts of which a match must hold one, open with one and close with one. Empty if unknown."""

    holds: Collection[str] = ()
    opens: Collection[str] = ()
    closes: Collection[str] = ()

    def span(self, text: str) -> tuple[int, int] | None:
        """A stretch that takes in every match, or None if there can be none."""
        opening = _any_of(self.opens).search(text)
        if not opening or not _any_of(self.holds).search(text):
            return None
        if not self.closes:
            return opening.start(), len(text)
        ends = [closing.end() for closing in _any_of(self.closes).finditer(text, opening.start())]
        return (opening.start(), ends[-1]) if ends else None


def dropped_passage(source: str, flags: str, kept: Collection[int | str]) -> DroppedPassage | None:
    """None if no passage is lost where the groups `kept` replace a match, or JavaScript refuses."""
    if 0 in kept or not set(flags) <= set("gimsu"):
        return None
    try:
        parser = JsRegexParser(source, flags, longest=10 * MAX_PATTERN)
        pattern = parser.parse()
    except JsRegexLimitError:
        return DroppedPassage()
    except JsRegexError:
        return None
    numbers = {number for name in parser.names if name in kept for number in parser.names[name]}
    if not _drops(pattern, {*kept, *numbers}):
        return None
    return DroppedPassage(required_in(pattern, ""), _edge([pattern], 1), _edge([pattern], -1))


def _any_of(texts: Collection[str]) -> re.Pattern[str]:
    longest_first = sorted(texts, key=len, reverse=True)
    return re.compile("|".join(map(re.escape, longest_first)), re.IGNORECASE)


def _drops(node: Node, kept: Collection[int | str], repeated: bool = False) -> bool:
    match node:
        case Repetition():
            return _drops(node.body, kept, repeated or node.most != 1)
        case RegexGroup(look="") if node.number not in kept:
            return any(_drops(each, kept, repeated) for branch in node.branches for each in branch)
    return repeated and isinstance(node, CharacterSet) and not _is_space(node)


def _is_space(node: Node) -> bool:
    match node:
        case Repetition():
            return _is_space(node.body)
        case CharacterSet(ranges, (), False):
            return charsets.merged([*ranges, *charsets.SPACE]) == charsets.SPACE
    return False


def _edge(branch: list[Node], way: int) -> set[str]:
    """The texts that a match can open with, or, if `way` is -1, close with."""
    nodes = branch[::way]
    for index, node in enumerate(nodes):
        if isinstance(node, RegexAnchor) or _is_space(node):
            continue
        if isinstance(node, RegexGroup):
            if node.look not in ("", "<=" if way == 1 else "="):
                continue
            each = [_edge(inner, way) for inner in node.branches]
            return set().union(*each) if all(each) else set()
        if isinstance(node, Repetition):
            return _edge([node.body], way) if node.least else set()
        run = "".join(takewhile(bool, (plain_letter(later, "") for later in nodes[index:])))
        return {run[::way]} if run else set()
    return set()
