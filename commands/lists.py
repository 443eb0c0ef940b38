"""Numbered lists: show one a page at a time, and pick from it by number or by name."""

from collections.abc import Sequence
from dataclasses import dataclass
from difflib import get_close_matches
from typing import Generic, Self, TypeVar

from ..errors import UserError
from ..messages import Text
from ..scene.answer_html import ListPage
from ..unicode import folded
from .command import CommandRequest
from .words import is_whole_name, number_in, shortened, unquoted

PAGE_LINES = 12
TEXT_PAGES = 3  # A list this short, as a preset's styles are, is not worth the wait for a picture.
SHEET_LINES = 10 * PAGE_LINES  # In one picture.

T = TypeVar("T", covariant=True)


@dataclass(frozen=True)
class ListOption(Generic[T]):
    """One thing that a numbered list shows, or that an argument may name."""

    key: str  # Stays the same from one command to the next, as an identifier does.
    name: str
    value: T
    line: str = ""  # How a list shows it, if more than its name.


@dataclass(frozen=True)
class Paging:
    """One page of something long."""

    number: int
    pages: int
    span: slice  # What the page holds.

    @classmethod
    def of(cls, length: int, size: int, wanted: int) -> Self:
        """The page nearest to the wanted one, with `size` things on each."""
        pages = max(1, -(-length // size))
        number = min(max(wanted, 1), pages)
        return cls(number, pages, slice((number - 1) * size, number * size))

    def turn(self, more: object) -> Text | None:
        """How to reach the next page. `more` is the command that, with a number, shows a page."""
        if self.number == self.pages:
            return None
        return Text(
            "command.next_page", page=self.number, pages=self.pages, more=more, next=self.number + 1
        )


def listing(
    request: CommandRequest,
    kind: str,
    options: Sequence[ListOption[object]],
    page: int = 1,
    more: object = "",
) -> list[Text | str]:
    """One page of numbered lines. The sender's next number refers to this list."""
    request.session.kind, request.session.keys = kind, [option.key for option in options]
    paging = Paging.of(len(options), PAGE_LINES, page)
    start = paging.span.start
    rows = [
        (number, option.line or shortened(option.name))
        for number, option in enumerate(options[start : start + SHEET_LINES], start + 1)
    ]
    lines = [f"{number} {line}" for number, line in rows[:PAGE_LINES]]
    if not (turn := paging.turn(more)):
        return [*lines]
    if paging.pages <= TEXT_PAGES or start % SHEET_LINES:
        return [*lines, turn]
    following = paging.number + SHEET_LINES // PAGE_LINES
    rest = Text("command.next_sheet", total=len(options), more=more, next=following)
    return [ListPage("\n".join(lines), turn, rows, rest if following <= paging.pages else None)]


def asked_page(request: CommandRequest) -> int | None:
    """For a command whose bare number picks: the page of `list 2` or of no argument, else None."""
    words, page = request.words_and_page()
    return page if not request.args or folded(words) in ("list", "列表") else None


def matches(options: Sequence[ListOption[T]], word: str) -> list[ListOption[T]]:
    """By identifier, else by name, else by a part of the name."""
    return (
        [option for option in options if option.key == word]
        or [option for option in options if is_whole_name(option.name, word)]
        or [option for option in options if folded(unquoted(word)) in folded(option.name)]
    )


def numbered(
    request: CommandRequest, kind: str, options: Sequence[ListOption[T]], word: str
) -> ListOption[T] | None:
    """By its number in the sender's last list of this kind, or else in `options`."""
    keys = request.session.keys if request.session.kind == kind else [o.key for o in options]
    number = number_in(word)
    if number is None or not 1 <= number <= len(keys):
        return None
    return next((option for option in options if option.key == keys[number - 1]), None)


def pick(
    request: CommandRequest, kind: str, options: Sequence[ListOption[T]], word: str, missing: Text
) -> T:
    """By number, identifier, name or a unique part of it. `missing` is said if none fits."""
    if option := numbered(request, kind, options, word):
        return option.value
    found = matches(options, word) if word else []
    if len(found) == 1:
        return found[0].value
    if candidates := found or _near_misses(options, word):
        lines = "\n".join(map(str, listing(request, kind, candidates[:PAGE_LINES])))
        raise UserError(
            "command.tie" if found else "command.near", word=shortened(word), lines=lines
        )
    raise UserError(missing.key, **missing.values)


def pick_strictly(
    request: CommandRequest, kind: str, options: Sequence[ListOption[T]], word: str, missing: Text
) -> T:
    """A number that is in no list may be a whole name, but never an id or a part of a name."""
    if number_in(word) is None or numbered(request, kind, options, word):
        return pick(request, kind, options, word, missing)
    for option in options:
        if folded(option.name) == folded(word):
            return option.value
    raise UserError(missing.key, **missing.values)


def _near_misses(options: Sequence[ListOption[T]], word: str) -> list[ListOption[T]]:
    names = get_close_matches(folded(word)[:100], [folded(o.name) for o in options], cutoff=0.35)
    return [option for option in options if folded(option.name) in names]
