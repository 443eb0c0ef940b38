"""`/scene lore`: switch lorebooks, and single entries, on and off for this chat."""

import asyncio
from collections.abc import Sequence
from functools import partial

from ...errors import UserError
from ...messages import Text
from ...scene.outbox import Answer
from ...scene.story.assets import cast_of
from ...tavern.lore.book import Lorebook, LoreEntry
from ...unicode import folded
from ..command import Command
from ..lists import listing, pick_strictly
from ..naming import ListOption
from ..request import CommandRequest, Rank
from ..shortening import shortened
from .importing import import_command
from .shelves import delete_item, list_items, pick_item


async def list_books(request: CommandRequest) -> Answer:
    listed = await list_items(request, "lorebook", request.scene.choices.lorebooks)
    book = (await cast_of(request.services, request.scene)).setup.card.book
    return [*listed, *([Text("lore.of_card", n=len(book.entries))] if book else [])]


async def switch(request: CommandRequest, on: bool) -> Answer:
    if not request.args:
        return await list_books(request)
    item = await pick_item(request, "lorebook", request.args)
    choices = request.scene.choices
    if on != (item.id in choices.lorebooks):
        await request.choose(choices.with_lorebook(item.id, on))
    return Text("lore.is_on" if on else "lore.is_off", name=shortened(item.name))


async def list_entries(request: CommandRequest) -> Answer:
    search, page = request.words_and_page()
    options = await asyncio.to_thread(_options, request, await _books(request), search)
    if not options:
        raise UserError("lore.no_entry")
    more = Text("lore.entries_of" if search else "lore.entries", search=shortened(search))
    return [*listing(request, "lore entry", options, page, more), Text("lore.entries_next")]


async def toggle(request: CommandRequest) -> Answer:
    if not request.args:
        return await list_entries(request)
    options = await asyncio.to_thread(_options, request, await _books(request))
    entry = await asyncio.to_thread(
        pick_strictly, request, "lore entry", options, request.args, Text("lore.no_entry")
    )
    choices = request.scene.choices
    switches = dict(choices.lore_switches)
    on = switches[entry.key] = not switches.get(entry.key, entry.enabled)
    if on == entry.enabled:
        del switches[entry.key]
    await request.choose(choices.but(lore_switches=switches))
    return Text("lore.entry_on" if on else "lore.entry_off", name=shortened(entry.title))


async def delete(request: CommandRequest) -> Answer:
    return await delete_item(request, "lorebook", request.args)


async def _books(request: CommandRequest) -> list[Lorebook]:
    setup = (await cast_of(request.services, request.scene)).setup
    books = [book for book in (setup.card.book, *setup.lorebooks) if book]
    if not books:
        raise UserError("lore.none_on")
    return books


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


COMMANDS = (
    import_command("lore import", "lorebook", "lore.about_import"),
    Command("lore list", ("列表",), Rank.PLAYER, list_books, "lore.about_list", default=True),
    Command("lore on", ("开", "用", "use"), Rank.KEEPER, partial(switch, on=True), "lore.about_on"),
    Command("lore off", ("关",), Rank.KEEPER, partial(switch, on=False), "lore.about_off"),
    Command("lore entries", ("条目",), Rank.KEEPER, list_entries, "lore.about_entries"),
    Command("lore toggle", ("开关",), Rank.KEEPER, toggle, "lore.about_toggle"),
    Command("lore delete", ("删除",), Rank.OPERATOR, delete, "lore.about_delete"),
)
