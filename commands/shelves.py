"""What the commands for cards, lorebooks and regex sets share: listing, naming and deleting."""

from collections.abc import Collection
from typing import TypeVar

from ..errors import UserError
from ..library.shelf import Item, Kind
from ..messages import Text
from .command import Answer
from .naming import Option, folded, number_in
from .request import Request, shortened

T = TypeVar("T")

# Each catalog has `none`, `title`, `list`, `list_next`, `which` and `deleted`.
_SUBJECTS = {"card": "cards", "lorebook": "lore", "regex": "regex"}


async def list_items(
    request: Request, kind: Kind, in_use: Collection[int | None]
) -> list[Text | str]:
    subject = _SUBJECTS[kind]
    mark = Text("importing.in_use").render(request.language)
    options = [
        Option(str(item.id), item.name, item, shortened(item.name) + mark * (item.id in in_use))
        for item in await request.services.shelf.items(kind)
    ]
    if not options:
        return [Text(f"{subject}.none")]
    lines = request.listing(kind, options, request.words_and_page()[1], Text(f"{subject}.list"))
    return [Text(f"{subject}.title"), *lines, Text(f"{subject}.list_next")]


async def pick_item(request: Request, kind: Kind, word: str) -> Item:
    items = await request.services.shelf.items(kind)
    if not items:
        raise UserError(f"{_SUBJECTS[kind]}.none")
    options = [Option(str(item.id), item.name, item) for item in items]
    return pick(request, kind, options, word, Text(f"{_SUBJECTS[kind]}.which"))


def pick(request: Request, kind: str, options: list[Option[T]], word: str, missing: Text) -> T:
    """A number that is in no list may be a whole name, but never an id or a part of a name."""
    if number_in(word) is None or request.numbered(kind, options, word):
        return request.pick(kind, options, word, missing)
    for option in options:
        if folded(option.name) == folded(word):
            return option.value
    raise UserError(missing.key, **missing.values)


async def delete_item(request: Request, kind: Kind, word: str) -> Answer:
    item = await pick_item(request, kind, word)
    await request.services.shelf.remove(item)
    return Text(f"{_SUBJECTS[kind]}.deleted", name=shortened(item.name))


def asked_page(request: Request) -> int | None:
    """For a command whose bare number picks: the page of `list 2` or of no argument, else None."""
    words, page = request.words_and_page()
    return page if not request.args or folded(words) in ("list", "列表") else None
