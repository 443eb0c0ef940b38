"""What the commands for cards, lorebooks and regex sets share: listing, naming and deleting."""

from collections.abc import Collection

from ...errors import UserError
from ...library.library import ItemKind, LibraryItem
from ...messages import Text
from ...scene.outbox import Answer
from ..lists import listing, pick_strictly
from ..naming import ListOption
from ..request import CommandRequest
from ..shortening import shortened

# Each catalog has `none`, `title`, `list`, `list_next`, `which` and `deleted`.
_SUBJECTS = {"card": "cards", "lorebook": "lore", "regex": "regex"}


async def list_items(
    request: CommandRequest, kind: ItemKind, in_use: Collection[int | None]
) -> list[Text | str]:
    subject = _SUBJECTS[kind]
    mark = Text("importing.in_use").render(request.language)
    options = [
        ListOption(str(item.id), item.name, item, shortened(item.name) + mark * (item.id in in_use))
        for item in await request.services.shelf.items(kind)
    ]
    if not options:
        return [Text(f"{subject}.none")]
    lines = listing(request, kind, options, request.words_and_page()[1], Text(f"{subject}.list"))
    return [Text(f"{subject}.title"), *lines, Text(f"{subject}.list_next")]


async def pick_item(request: CommandRequest, kind: ItemKind, word: str) -> LibraryItem:
    items = await request.services.shelf.items(kind)
    if not items:
        raise UserError(f"{_SUBJECTS[kind]}.none")
    options = [ListOption(str(item.id), item.name, item) for item in items]
    return pick_strictly(request, kind, options, word, Text(f"{_SUBJECTS[kind]}.which"))


async def delete_item(request: CommandRequest, kind: ItemKind, word: str) -> Answer:
    item = await pick_item(request, kind, word)
    await request.services.shelf.remove(item)
    return Text(f"{_SUBJECTS[kind]}.deleted", name=shortened(item.name))
