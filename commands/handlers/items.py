"""What all kinds of library item share: listing, naming and deleting."""

from collections.abc import Awaitable, Callable, Collection
from dataclasses import dataclass, replace
from functools import partial

from ...db.library import ItemKind, LibraryItem
from ...errors import UserError
from ...library.library import Library
from ...messages import Text
from ...scene.actions.library import LibraryActions
from ...scene.actions.rights import Right
from ...scene.outbox import Answer
from ...unicode import folded
from ..command import CommandRequest, command
from ..lists import ListOption, listing, pick_strictly
from ..words import CONFIRM_WORDS, is_whole_name, number_in, shortened, split_last

# Each catalog has `none`, `title`, `list`, `list_next`, `which`, `delete` and `deleted`.
_SUBJECTS = {"preset": "presets", "card": "cards", "lorebook": "lore", "regex": "regex"}


@dataclass(frozen=True)
class ItemCommands:
    """`regex`, and the parts of the other commands that list, find or delete a file."""

    library: Library
    stock: LibraryActions

    @command("regex", "正则", Right.STOCK, "regex.about")
    async def regex_sets(self, request: CommandRequest) -> Answer:
        verb, *name = request.args.split(maxsplit=1) or [""]
        if folded(verb) in ("delete", "删除"):
            return await self.delete(replace(request, args="".join(name)), "regex")
        return await self.listed(request, "regex", ())

    async def listed(
        self, request: CommandRequest, kind: ItemKind, in_use: Collection[int]
    ) -> list[Text | str]:
        subject, page = _SUBJECTS[kind], request.number() or 1
        mark = Text("importing.in_use").render(request.language)
        items = await self.library.items(kind)
        options = [_option(item, mark if item.id in in_use else "") for item in items]
        if not options:
            return [Text(f"{subject}.none")]
        lines = listing(request, kind, options, page, Text(f"{subject}.list"))
        return [Text(f"{subject}.title"), *lines, Text(f"{subject}.list_next")]

    async def pick(self, request: CommandRequest, kind: ItemKind) -> LibraryItem:
        options = [_option(item) for item in await self.library.items(kind)]
        if not options:
            raise UserError(f"{_SUBJECTS[kind]}.none")
        return pick_strictly(request, kind, options, request.args, Text(f"{_SUBJECTS[kind]}.which"))

    async def delete(
        self,
        request: CommandRequest,
        kind: ItemKind,
        find: Callable[[CommandRequest], Awaitable[LibraryItem]] | None = None,
    ) -> Answer:
        """It asks first about an item that is in use or tuned, or was named only in part."""
        name, last = split_last(request.args)
        confirmed = bool(name) and folded(last) in CONFIRM_WORDS
        request = replace(request, args=name) if confirmed else request
        item, subject = await (find or partial(self.pick, kind=kind))(request), _SUBJECTS[kind]
        users = await self.stock.users_of(item)
        is_named = is_whole_name(item.name, request.args) or number_in(request.args) is not None
        is_sure = (is_named and not users) or (confirmed and (is_named or request.asked == item))
        if not is_sure:
            request.session.question = item
            how = Text(f"{subject}.delete", name=item.name)
            key = "command.delete_used" if users else "command.delete_sure"
            return Text(key, name=item.name, n=users, how=how)
        await self.stock.delete(request.sender, item)
        key = f"{subject}.deleted" + ("_in_use" if users and kind in ("preset", "card") else "")
        return Text(key, name=shortened(item.name), n=users)


def _option(item: LibraryItem, mark: str = "") -> ListOption[LibraryItem]:
    return ListOption(str(item.id), item.name, item, shortened(item.name) + mark)
