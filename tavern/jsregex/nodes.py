"""The parts of a parsed pattern."""

from dataclasses import dataclass
from typing import TypeAlias

Ranges: TypeAlias = tuple[tuple[int, int], ...]  # Code points: inclusive, sorted and apart.


class JsRegexError(ValueError):
    """JavaScript would refuse the pattern, or it is past a limit."""


class JsRegexLimitError(JsRegexError):
    """The pattern is past a limit that JavaScript does not have."""


@dataclass(frozen=True)
class CharacterSet:
    """Matches one character: a literal, a class or an escape such as `\\d`."""

    ranges: Ranges
    properties: tuple[str, ...] = ()  # As `\p{…}` or `\P{…}`.
    negated: bool = False


@dataclass(frozen=True)
class RegexAnchor:
    """Matches a position: a line's start or end, or a word's edge."""

    sign: str  # One of ^ $ b B.


@dataclass(frozen=True)
class BackReference:
    """Matches what a group captured, by its number or name."""

    target: int | str


@dataclass(frozen=True)
class RegexGroup:
    """Alternatives in brackets, a look-around, or the whole pattern."""

    branches: list[list["Node"]]
    flags: str  # In force inside it, which `(?i:…)` and the like change.
    number: int = 0  # Above 0 if it captures.
    look: str = ""  # One of = ! <= <! if it only looks around.


@dataclass(frozen=True)
class Repetition:
    """A node with a quantifier."""

    body: "Node"
    least: int
    most: int | None
    lazy: bool
    groups: range  # The numbers of the groups inside it.


Node: TypeAlias = CharacterSet | RegexAnchor | BackReference | RegexGroup | Repetition
