"""Read, change and export cards and lorebooks. An edit is for every chat that uses the item."""

import asyncio
import json
from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import cast

from ...db import chats, library, revisions
from ...db.database import Transaction
from ...db.library import LibraryItem
from ...errors import UserError
from ...library.importing.recognition import recognise
from ...library.keeping import KeptFile, unused_title
from ...library.library import Library
from ...library.owners import check_quota
from ...library.revising import Json, book_in, revise, with_book
from ...tavern.adult import is_adult_file
from ...tavern.card_editing import card_texts, with_text
from ...tavern.card_export import card_as_json, card_as_png
from ...tavern.lore.editing import (
    EntryChange,
    WrittenEntry,
    as_tavern_file,
    with_entry_added,
    with_entry_changed,
    without_entry,
    written_entries,
)
from ..ports import ChatFile, Sender
from ..story.scenes import scenes_mentioning
from .library import LibraryActions
from .rights import Right
from .sharing import require_charge


@dataclass(frozen=True)
class EditingActions:
    """Edits cards and lorebooks. A `book` may be a card, whose own book is then meant."""

    stock: LibraryActions

    async def texts(self, sender: Sender, card: LibraryItem) -> dict[str, str]:
        return card_texts(await self._read(sender, card))

    async def entries(self, sender: Sender, book: LibraryItem) -> list[WrittenEntry]:
        raw = book_in(book.kind, await self._read(sender, book))
        return await asyncio.to_thread(written_entries, raw)

    async def set_text(
        self, sender: Sender, card: LibraryItem, field: str, text: str
    ) -> LibraryItem:
        return await self._revise(sender, card, lambda raw: with_text(raw, field, text))

    async def add_entry(self, sender: Sender, book: LibraryItem, entry: EntryChange) -> LibraryItem:
        _check_new(entry)
        old = {each.id for each in await self.entries(sender, book)}
        added = await self._revise_book(sender, book, lambda raw: with_entry_added(raw, entry))
        (new,) = (each.id for each in await self.entries(sender, added) if each.id not in old)
        await self._forget_switch(book, f"{await self.key_prefix(book)}{new}")
        return added

    async def key_prefix(self, book: LibraryItem) -> str:
        """What comes before an entry's id in a chat's switches."""
        is_card = book.kind == "card"
        return f"@{(await self.stock.library.card(book)).name}#" if is_card else f"{book.name}#"

    async def change_entry(
        self, sender: Sender, book: LibraryItem, entry_id: str, change: EntryChange
    ) -> LibraryItem:
        return await self._revise_book(
            sender, book, lambda raw: with_entry_changed(raw, entry_id, change)
        )

    async def remove_entry(self, sender: Sender, book: LibraryItem, entry_id: str) -> LibraryItem:
        return await self._revise_book(sender, book, lambda raw: without_entry(raw, entry_id))

    async def new_book(
        self, sender: Sender, name: str, entry: EntryChange, chat_id: str = ""
    ) -> LibraryItem:
        _check_new(entry)
        return await self.create(sender, name, with_entry_added({"entries": {}}, entry), chat_id)

    async def create(self, sender: Sender, name: str, raw: Json, chat_id: str) -> LibraryItem:
        """Keep it as an import would, but under a name by which it can replace nothing."""
        found = recognise("", json.dumps(raw).encode())
        owner = "" if sender.is_operator else sender.id
        title = await unused_title(self.stock.db, found, name, owner)
        found = replace(found, title=title, source=revisions.NO_FILE)
        return cast(KeptFile, await self.stock.keep(sender, found, chat_id)).item

    async def take_back(self, sender: Sender, item: LibraryItem) -> LibraryItem:
        async with self.stock.db.transaction() as tx:
            self._require(sender, stored := await _stored(tx, item))
            if not (earlier := await revisions.take_back(tx, stored)):
                raise UserError("card_editing.no_edits", name=item.name)
            if is_adult_file(cast(Json, await Library(tx).raw(earlier))):  # A file had replaced it.
                await library.mark_adult(tx, item.id)
        return earlier

    async def export_card(self, sender: Sender, card: LibraryItem, *, as_png: bool) -> ChatFile:
        raw = await self._read(sender, card)
        if not as_png:
            return ChatFile(f"{card.name}.json", await asyncio.to_thread(card_as_json, raw))
        _, picture = await library.picture(self.stock.db, card.id) or ("", b"")
        return ChatFile(f"{card.name}.png", await asyncio.to_thread(card_as_png, raw, picture))

    async def export_book(self, sender: Sender, book: LibraryItem) -> ChatFile:
        raw = book_in(book.kind, await self._read(sender, book))
        if not (world := await asyncio.to_thread(as_tavern_file, raw))["entries"]:
            raise UserError("lore_editing.no_book", name=book.name)
        text = await asyncio.to_thread(json.dumps, world, ensure_ascii=False, indent=2)
        return ChatFile(f"{book.name}{'-lore' * (book.kind == 'card')}.json", text.encode())

    async def _forget_switch(self, book: LibraryItem, key: str) -> None:
        """A new entry may get the id of a deleted one, which some chat had switched off."""
        async with self.stock.db.transaction() as tx:
            for scene in await scenes_mentioning(tx, str(book.id)):
                choices = scene.choices
                if key in choices.lore_switches and book.id in (*choices.cards, *choices.lorebooks):
                    left = {k: on for k, on in choices.lore_switches.items() if k != key}
                    stored = replace(choices, lore_switches=left).as_stored()
                    await chats.set_choices(tx, scene.id, stored)

    def _require(self, sender: Sender, item: LibraryItem) -> None:
        """Reading is a right too: a card holds spoilers, and what its author keeps private."""
        if not self.stock.env.settings.access.player_files:
            Right.STOCK.require_of(sender)
        require_charge(sender, item)

    async def _read(self, sender: Sender, item: LibraryItem) -> Json:
        self._require(sender, item)
        return cast(Json, await self.stock.library.raw(item))

    async def _revise(
        self, sender: Sender, item: LibraryItem, change: Callable[[Json], Json]
    ) -> LibraryItem:
        async with self.stock.db.transaction() as tx:
            stored = await _stored(tx, item)  # It may just have been shared.
            self._require(sender, stored)
            if stored.version != item.version:
                raise UserError("card_editing.changed_meanwhile", name=item.name)
            revised = await revise(tx, stored, change, self.stock.env.now().timestamp())
            if not sender.is_operator:
                await check_quota(tx, sender.id)
        return revised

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
