"""Read, change and export cards and lorebooks. An edit is for every chat that uses the item."""

import asyncio
import json
from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import cast

from ...db import library, revisions
from ...db.database import Transaction
from ...db.library import LibraryItem
from ...errors import UserError
from ...library.importing.recognition import MAX_NAME, recognise
from ...library.keeping import KeptFile, free_name
from ...library.revising import Json, book_in, revise, with_book
from ...tavern.card_editing import card_texts, with_text
from ...tavern.card_export import card_as_json, card_as_png
from ...tavern.lore.editing import (
    EntryChange,
    WrittenEntry,
    as_world_info,
    with_entry_added,
    with_entry_changed,
    written_entries,
)
from ..ports import ChatFile, Sender
from .library import LibraryActions
from .rights import Right


@dataclass(frozen=True)
class EditingActions:
    """Wherever these speak of a book, the item may be a card, whose own book is then meant."""

    stock: LibraryActions

    async def texts(self, sender: Sender, card: LibraryItem) -> dict[str, str]:
        return card_texts(await self._read(sender, card))

    async def entries(self, sender: Sender, book: LibraryItem) -> list[WrittenEntry]:
        raw = book_in(book.kind, await self._read(sender, book))
        return await asyncio.to_thread(written_entries, raw)

    async def set_text(self, sender: Sender, card: LibraryItem, field: str, text: str) -> LibraryItem:
        return await self._revise(sender, card, lambda raw: with_text(raw, field, text))

    async def add_entry(self, sender: Sender, book: LibraryItem, entry: EntryChange) -> LibraryItem:
        _check_new(entry)
        return await self._revise_book(sender, book, lambda raw: with_entry_added(raw, entry))

    async def change_entry(
        self, sender: Sender, book: LibraryItem, entry_id: str, change: EntryChange
    ) -> LibraryItem:
        return await self._revise_book(
            sender, book, lambda raw: with_entry_changed(raw, entry_id, change)
        )

    async def new_book(
        self, sender: Sender, name: str, entry: EntryChange, chat_id: str = ""
    ) -> LibraryItem:
        _check_new(entry)
        return await self.create(sender, name, with_entry_added({"entries": {}}, entry), chat_id)

    async def create(self, sender: Sender, name: str, raw: Json, chat_id: str) -> LibraryItem:
        """Keep it as an import would, but under a name by which it can replace nothing."""
        found = recognise("", json.dumps(raw).encode())
        known = await library.identities(self.stock.db, "card" if found.kind == "card" else "lorebook")
        taken = [word for each in known for word in (each.name, each.title)]
        title = free_name(" ".join(name.split())[:MAX_NAME], [], taken)
        kept = await self.stock.keep(sender, replace(found, title=title, source=title), chat_id)
        return cast(KeptFile, kept).item

    async def take_back(self, sender: Sender, item: LibraryItem) -> LibraryItem:
        await self._require(sender, item, Right.STOCK)
        async with self.stock.db.transaction() as tx:
            if not (earlier := await revisions.take_back(tx, await _stored(tx, item))):
                raise UserError("card_editing.no_edits", name=item.name)
        return earlier

    async def export_card(self, sender: Sender, card: LibraryItem, *, as_png: bool) -> ChatFile:
        raw = await self._read(sender, card)
        if not as_png:
            return ChatFile(f"{card.name}.json", await asyncio.to_thread(card_as_json, raw))
        _, picture = await library.picture(self.stock.db, card.id) or ("", b"")
        return ChatFile(f"{card.name}.png", await asyncio.to_thread(card_as_png, raw, picture))

    async def export_book(self, sender: Sender, book: LibraryItem) -> ChatFile:
        raw = book_in(book.kind, await self._read(sender, book))
        if not (world := await asyncio.to_thread(as_world_info, raw))["entries"]:
            raise UserError("lore_editing.no_book", name=book.name)
        text = await asyncio.to_thread(json.dumps, world, ensure_ascii=False, indent=2)
        return ChatFile(f"{book.name}{'-lore' * (book.kind == 'card')}.json", text.encode())

    async def _require(self, sender: Sender, item: LibraryItem, right: Right) -> None:
        """Reading is a right too: a card holds spoilers, and what its author keeps private."""
        right.require_of(sender)

    async def _read(self, sender: Sender, item: LibraryItem) -> Json:
        await self._require(sender, item, Right.INSPECT)
        return cast(Json, await self.stock.library.raw(item))

    async def _revise(
        self, sender: Sender, item: LibraryItem, change: Callable[[Json], Json]
    ) -> LibraryItem:
        await self._require(sender, item, Right.STOCK)
        async with self.stock.db.transaction() as tx:
            if (stored := await _stored(tx, item)).version != item.version:
                raise UserError("card_editing.changed_meanwhile", name=item.name)
            return await revise(tx, stored, change, self.stock.env.now().timestamp())

    async def _revise_book(
        self, sender: Sender, item: LibraryItem, change: Callable[[Json], Json]
    ) -> LibraryItem:
        return await self._revise(
            sender, item, lambda raw: with_book(item.kind, raw, change(book_in(item.kind, raw)))
        )


async def _stored(tx: Transaction, item: LibraryItem) -> LibraryItem:
    if not (stored := (await library.in_use(tx, [item.id])).get(item.id)):
        raise UserError("cards.which" if item.kind == "card" else "lore.which")
    return stored


def _check_new(entry: EntryChange) -> None:
    if not (entry.content or "").strip() or not (entry.keywords or entry.constant):
        raise UserError("lore_editing.add_how")
