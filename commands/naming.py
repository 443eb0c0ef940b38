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
    """One thing that a numbered list shows, or that an argument may name."""

    key: str  # Stays the same from one command to the next, as an identifier does.
    name: str
    value: T
    line: str = ""  # How a list shows it, if more than its name.


def number_in(word: str) -> int | None:
    digits = folded(word)
    return int(digits) if digits.isascii() and digits.isdigit() and len(digits) < 10 else None


def unquoted(word: str) -> str:
    return word.strip().strip(_QUOTES) or word


def is_whole_name(name: str, word: str) -> bool:
    return folded(name) in (folded(word), folded(unquoted(word)))


def matches(options: Sequence[ListOption[T]], word: str) -> list[ListOption[T]]:
    """By identifier, else by name, else by a part of the name."""
    return (
        [option for option in options if option.key == word]
        or [option for option in options if is_whole_name(option.name, word)]
        or [option for option in options if folded(unquoted(word)) in folded(option.name)]
    )


def near_misses(options: Sequence[ListOption[T]], word: str) -> list[ListOption[T]]:
    names = get_close_matches(folded(word)[:100], [folded(o.name) for o in options], cutoff=0.35)
    return [option for option in options if folded(option.name) in names]
