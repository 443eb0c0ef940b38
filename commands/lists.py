"""Numbered lists: show one a page at a time, and pick from it by number or by name."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from difflib import get_close_matches
from typing import Any, Generic, Self, TypeVar

from ..db.library import LibraryItem
from ..errors import UserError
from ..messages import Text
from ..scene.answer_html import ListPage
from ..unicode import folded
from .command import CommandRequest
from .words import number_in, shortened, unquoted

PAGE_LINES = 12
TEXT_PAGES = 3  # A list this short, as a preset's styles are, is not worth the wait for a picture.
SHEET_LINES = 10 * PAGE_LINES  # In one picture.
NEAR_CANDIDATES = 24  # Names that a mistyped one is compared with, which is slow.

T = TypeVar("T", covariant=True)


@dataclass(frozen=True)
class ListOption(Generic[T]):
    """One thing that a numbered list shows, or that an argument may name."""

    key: str  # Stays the same from one command to the next, as an identifier does.
    name: str
    value: T
    line: str = ""  # How a list shows it, if more than its name.


@dataclass(frozen=True)
class ItemKeys(Sequence[str]):
    """The keys of a list of items, each written only when it is asked for."""

    items: Sequence[LibraryItem]
    prefix: str = ""

    def __len__(self) -> int:
        return len(self.items)

    def __getitem__(self, place: Any) -> Any:
        if isinstance(place, slice):
            return ItemKeys(self.items[place], self.prefix)
        return f"{self.prefix}{self.items[place].id}"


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

    def line(place: int) -> str:
        return options[place].line or shortened(options[place].name)

    return long_listing(request, kind, [option.key for option in options], line, page, more)


def long_listing(
    request: CommandRequest,
    kind: str,
    keys: Sequence[str],
    line: Callable[[int], str],
    page: int,
    more: object,
) -> list[Text | str]:
    """`listing` for thousands: `line` is asked only for the places that are shown."""
    request.session.kind, request.session.keys = kind, keys
    paging = Paging.of(len(keys), PAGE_LINES, page)
    start = paging.span.start
    places = range(len(keys))[start : start + SHEET_LINES]
    lines = [f"{place + 1} {line(place)}" for place in places[:PAGE_LINES]]
    if not (turn := paging.turn(more)):
        return [*lines]
    if paging.pages <= TEXT_PAGES or start % SHEET_LINES:
        return [*lines, turn]
    following = paging.number + SHEET_LINES // PAGE_LINES
    rest = Text("command.next_sheet", total=len(keys), more=more, next=following)
    is_last = following > paging.pages
    return [ListPage("\n".join(lines), turn, places, line, None if is_last else rest)]


def asked_page(request: CommandRequest) -> int | None:
    """For a command whose bare number picks: the page of `list 2` or of no argument, else None."""
    words, page = request.words_and_page()
    return page if not request.args or folded(words) in ("list", "列表") else None


def matches(options: Sequence[ListOption[T]], word: str) -> list[ListOption[T]]:
    """By identifier, else by name, else by a part of the name."""
    if keyed := [option for option in options if option.key == word]:
        return keyed
    whole, part = folded(word), folded(unquoted(word))
    found = [option for option in options if part in folded(option.name)]
    return [option for option in found if folded(option.name) in (whole, part)] or found


def halves(word: str) -> tuple[str, str]:
    """One slip of the finger leaves one of them as it was meant."""
    middle = len(word) // 2
    return word[:middle] or word, word[middle:]


def worth_comparing(items: list[LibraryItem], word: str) -> list[LibraryItem]:
    """Of a long list, those that `pick` could take or suggest for a word that is not a key."""
    if len(items) <= NEAR_CANDIDATES or number_in(word) is not None:
        return items
    head, tail = halves(folded(unquoted(word)))
    return [item for item in items if head in item.folded_name or tail in item.folded_name]


def numbered(
    request: CommandRequest, kind: str, options: Sequence[ListOption[T]], word: str
) -> ListOption[T] | None:
    """By its number in the sender's last list of this kind, or else in `options`."""
    if (number := number_in(word)) is None:
        return None
    keys = request.session.keys if request.session.kind == kind else [o.key for o in options]
    if not 1 <= number <= len(keys):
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
    word = folded(word)[:100]
    if len(options) > NEAR_CANDIDATES:
        head, tail = halves(word)
        alike = [o for o in options if head in (name := folded(o.name)) or tail in name]
        alike.sort(key=lambda option: abs(len(option.name) - len(word)))
        options = [*alike, *options[:NEAR_CANDIDATES]][:NEAR_CANDIDATES]
    names = get_close_matches(word, {folded(o.name) for o in options}, cutoff=0.35)
    return list({o.key: o for o in options if folded(o.name) in names}.values())
