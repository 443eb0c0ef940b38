"""Find the thing that an argument names."""

from collections.abc import Sequence
from dataclasses import dataclass
from difflib import get_close_matches
from typing import Generic, TypeVar

from ..unicode import folded

T = TypeVar("T", covariant=True)

_QUOTES = "\"'“”‘’「」『』《》<>"


@dataclass(frozen=True)
class ListOption(Generic[T]):
    key: str  # Stays the same from one command to the next, as an identifier does.
    name: str
    value: T
    line: str = ""  # How a list shows it, if more than its name.


def number_in(word: str) -> int | None:
    digits = folded(word)
    return int(digits) if digits.isascii() and digits.isdigit() and len(digits) < 10 else None


def matches(options: Sequence[ListOption[T]], word: str) -> list[ListOption[T]]:
    """By identifier, else by name, else by a part of the name."""
    wanted = folded(word)
    bare = wanted.strip(_QUOTES) or wanted
    return (
        [option for option in options if option.key == word]
        or [option for option in options if folded(option.name) in (wanted, bare)]
        or [option for option in options if bare in folded(option.name)]
    )


def near_misses(options: Sequence[ListOption[T]], word: str) -> list[ListOption[T]]:
    names = get_close_matches(folded(word)[:100], [folded(o.name) for o in options], cutoff=0.35)
    return [option for option in options if folded(option.name) in names]
