"""`/scene lore`: switch lorebooks, and single entries, on and off for this chat."""

import asyncio
from collections.abc import Sequence
from dataclasses import dataclass

from ...db.library import LibraryItem
from ...errors import UserError
from ...messages import Text
from ...scene.actions.options import switch_lorebook, toggle_lore_entry
from ...scene.actions.rights import Right
from ...scene.outbox import Answer
from ...scene.story.assets import AssetLoader
from ...tavern.lore.book import Lorebook, LoreEntry
from ...unicode import folded
from ..command import CommandRequest, command
from ..lists import ListOption, listing, pick_strictly
from ..words import number_in, shortened
from .items import ItemCommands


@dataclass(frozen=True)
class LoreCommands:
    """The `lore` commands."""

    assets: AssetLoader
    items: ItemCommands

    @command("lore list", "列表", Right.LOOK, "lore.about_list", default=True)
    async def list_books(self, request: CommandRequest) -> Answer:
        listed = await self.items.listed(request, "lorebook", request.scene.choices.lorebooks)
        cards = (await self.assets.load(request.scene)).setup.cards
        n = sum(len(card.book.entries) for card in cards if card.book)
        return [*listed, *([Text("lore.of_card", n=n)] if n else [])]

    @command("lore on", "开 用 use", Right.SET_UP, "lore.about_on")
    async def switch_on(self, request: CommandRequest) -> Answer:
        return await self._switch(request, on=True)

    @command("lore off", "关", Right.SET_UP, "lore.about_off")
    async def switch_off(self, request: CommandRequest) -> Answer:
        return await self._switch(request, on=False)

    @command("lore entries", "条目", Right.SET_UP, "lore.about_entries")
    async def list_entries(self, request: CommandRequest) -> Answer:
        search, page = request.words_and_page()
        options = await asyncio.to_thread(_options, request, await self._books(request), search)
        if not options:
            raise UserError("lore.no_entry")
        more = Text("lore.entries_of" if search else "lore.entries", search=shortened(search))
        return [*listing(request, "lore entry", options, page, more), Text("lore.entries_next")]

    @command("lore toggle", "开关", Right.SET_UP, "lore.about_toggle")
    async def toggle(self, request: CommandRequest) -> Answer:
        if not request.args:
            return await self.list_entries(request)
        options = await asyncio.to_thread(_options, request, await self._books(request))
        entry = await asyncio.to_thread(
            pick_strictly, request, "lore entry", options, request.args, Text("lore.no_entry")
        )
        on = await toggle_lore_entry(request.actor, entry)
        return Text("lore.entry_on" if on else "lore.entry_off", name=shortened(entry.title))

    @command("lore share", "公开 分享 共享", Right.STOCK, "lore.about_share")
    async def share(self, request: CommandRequest) -> Answer:
        return await self.items.share(request, "lorebook")

    @command("lore unshare", "收回 取消公开", Right.STOCK, "lore.about_unshare")
    async def unshare(self, request: CommandRequest) -> Answer:
        return await self.items.unshare(request, "lorebook")

    @command("lore delete", "删除", Right.BRING, "lore.about_delete")
    async def delete(self, request: CommandRequest) -> Answer:
        if request.session.kind == "lore entry" and (n := number_in(request.args)):
            raise UserError("lore_editing.entry_or_book", n=n)
        return await self.items.delete(request, "lorebook")

    async def _switch(self, request: CommandRequest, *, on: bool) -> Answer:
        if not request.args:
            return await self.list_books(request)
        return await switch_book(request, await self.items.pick(request, "lorebook"), on)

    async def _books(self, request: CommandRequest) -> list[Lorebook]:
        setup = (await self.assets.load(request.scene)).setup
        books = await asyncio.to_thread(lambda: setup.all_books)
        if not books:
            raise UserError("lore.none_on")
        return books


async def switch_book(request: CommandRequest, book: LibraryItem, on: bool) -> Answer:
    await switch_lorebook(request.actor, book, on)
    return Text("lore.is_on" if on else "lore.is_off", name=shortened(book.name))


def _options(
    request: CommandRequest, books: Sequence[Lorebook], search: str = ""
) -> list[ListOption[LoreEntry]]:
    """The entries that have `search` in their title, their keywords or their book's name."""
    wanted, switches = folded(search), request.scene.choices.lore_switches
    marks = {
        state: Text(f"lore.mark_{state}").render(request.language)
        for state in ("off", "constant", "keyed")
    }

    def option(entry: LoreEntry) -> ListOption[LoreEntry]:
        state = "constant" if entry.constant else "keyed"
        mark = marks[state if switches.get(entry.key, entry.enabled) else "off"]
        return ListOption(entry.key, entry.title, entry, f"{mark} {shortened(entry.title, 28)}")

    return [
        option(entry)
        for book in books
        for entry in book.entries
        if wanted in folded("\n".join((book.name, entry.title, *entry.keywords)))
    ]
