"""`/scene files`: a player's own files, and for an operator those of all the players."""

from dataclasses import dataclass, replace

from ...db import item_owners, library
from ...db.database import DatabaseReader
from ...db.library import LibraryItem
from ...errors import UserError
from ...library.owners import MAX_FILES, MAX_MB
from ...messages import Text
from ...scene.actions.library import LibraryActions
from ...scene.actions.rights import Right
from ...scene.outbox import Answer
from ...unicode import folded
from ..command import CommandRequest, UnusableWords, command
from ..lists import ListOption, asked_page, listing, pick_strictly
from ..words import number_in
from .items import ItemCommands

_LIST = "players' files"
_SHARES = {"share": True, "公开": True, "分享": True, "unshare": False, "收回": False}


@dataclass(frozen=True)
class FileCommands:
    """`files`."""

    db: DatabaseReader
    stock: LibraryActions
    items: ItemCommands

    @command("files", "文件 我的文件", Right.LOOK, "friends.about")
    async def files(self, request: CommandRequest) -> Answer:
        if request.chat.is_group:
            raise UserError("friends.in_private")
        if page := asked_page(request) or number_in(request.args):
            return await self._listed(request, page)
        verb, *rest = request.args.split(maxsplit=1) or [""]
        if not rest:
            raise UnusableWords
        request, verb = replace(request, args=rest[0]), folded(verb)
        if verb in ("delete", "删除"):
            return await self.items.delete(request, self._pick)
        if verb not in _SHARES:
            raise UnusableWords
        request.actor.require(Right.STOCK)
        item = await self._pick(request)
        what = Text("sharing.one", name=item.name)
        if _SHARES[verb]:
            await self.stock.share(request.sender, [item])
            return Text("sharing.shared", what=what, how=Text("friends.unshare", name=item.name))
        await self.stock.unshare(request.sender, [item], request.chat, everywhere=True)
        return Text("sharing.unshared", what=what)

    async def _listed(self, request: CommandRequest, page: int) -> Answer:
        is_operator, is_allowed = request.sender.is_operator, request.settings.access.player_files
        if not (options := await self._options(request)):
            state = "none" if is_allowed else "off"
            return Text(f"friends.{state}_for_operator" if is_operator else f"friends.{state}")
        lines = listing(request, _LIST, options, page, Text("friends.list"))
        if is_operator:
            return [Text("friends.title_for_operator"), *lines, Text("friends.next_for_operator")]
        count, size = await item_owners.room_taken(self.db, request.sender.id)
        room = {"n": count, "files": MAX_FILES, "size": f"{size / 2**20:.1f}", "mb": MAX_MB}
        return [Text("friends.title", **room), *lines, Text("friends.next")]

    async def _pick(self, request: CommandRequest) -> LibraryItem:
        options = await self._options(request)
        return pick_strictly(request, _LIST, options, request.args, Text("friends.which"))

    async def _options(self, request: CommandRequest) -> list[ListOption[LibraryItem]]:
        sender, options = request.sender, []
        for item in (await library.in_use(self.db, await item_owners.brought(self.db))).values():
            if sender.is_operator or item.owner == sender.id:
                notes: list[Text | str] = [Text(f"importing.{item.kind}")]
                notes += [item.owner.partition(":")[2]] if sender.is_operator else []
                notes += [Text("friends.shared")] if item.is_shared else []
                line = Text("friends.row", name=item.name, notes=notes).render(request.language)
                options.append(ListOption(str(item.id), item.name, item, line))
        return options
