"""Read and correct cards and lorebooks. A "book" may be a card, whose own book is then meant."""

from dataclasses import dataclass, replace

from ...commands.words import shortened
from ...db import library
from ...db.database import DatabaseReader
from ...db.library import LibraryItem
from ...library.revising import field_label
from ...messages import Text
from ...scene.actions.editing import EditingActions
from ...tavern.lore.editing import EntryChange, WrittenEntry
from ...unicode import folded
from .calls import ALL, NAME_CHARS, RowSearch, Shown, changes, long_text, reads, still_there
from .chats import OWNER

_STORED = {"answer": Text("webui.stored_for_all")}


@dataclass(frozen=True)
class CardCalls:
    """A change names the version that the page showed, so a stale page overwrites nothing."""

    db: DatabaseReader
    editing: EditingActions

    @reads
    async def item(self, item: int) -> Shown:
        found = await self._item(item)
        return {"name": found.name, "version": found.version}

    @reads
    async def fields(self, item: int, search: RowSearch = ALL) -> Shown:
        texts = await self.editing.texts(OWNER, await self._item(item))
        return search.rows(
            (field for field, text in texts.items() if search.finds(text)),
            lambda field: {
                "id": field,
                "name": field_label(field),
                "notes": [shortened(texts[field]) or Text("card_editing.blank")],
            },
            {"authors": None},
        )

    @reads
    async def field(self, item: int, field: str) -> Shown:
        texts = await self.editing.texts(OWNER, await self._item(item))
        return long_text(still_there(texts.get(field)))

    @reads
    async def lore(self, item: int, search: RowSearch = ALL) -> Shown:
        entries = await self.editing.entries(OWNER, await self._item(item))
        return search.rows(
            (e for e in entries if search.finds(e.title, *e.keywords, e.content)),
            _listed,
            {
                "authors": None,
                "name": lambda entry: folded(entry.title),
                "largest": lambda entry: -len(entry.content),
            },
        )

    @reads
    async def lore_entry(self, item: int, key: str) -> Shown:
        entry = await self._entry(await self._item(item), key)
        parts = {"title": entry.title, "keywords": "\n".join(entry.keywords)}
        return {**long_text(entry.content), **parts, "constant": entry.constant}

    @changes
    async def set_field(self, item: int, version: str, field: str, text: str) -> Shown:
        await self.editing.set_text(OWNER, await self._item(item, version), field, text)
        return _STORED

    @changes
    async def set_lore(
        self,
        item: int,
        version: str,
        key: str,
        content: str | None = None,
        title: str | None = None,
        keywords: str | None = None,
        constant: bool | None = None,
    ) -> Shown:
        words = None if keywords is None else _lines(keywords)
        change = EntryChange(content, words, constant, title)
        await self.editing.change_entry(OWNER, await self._item(item, version), key, change)
        return _STORED

    @changes
    async def add_lore(self, item: int, version: str, text: str, keywords: str) -> Shown:
        entry = EntryChange(text, _lines(keywords), constant=not _lines(keywords))
        await self.editing.add_entry(OWNER, await self._item(item, version), entry)
        return _STORED

    @changes
    async def delete_lore(self, item: int, version: str, key: str, sure: bool = False) -> Shown:
        book = await self._item(item, version)
        if not sure:
            title = _listed(await self._entry(await self._item(item), key))["name"]
            return {"question": Text("webui.delete_lore_sure", title=title)}
        await self.editing.remove_entry(OWNER, book, key)
        return {"answer": Text("webui.lore_deleted")}

    @changes
    async def take_back(self, item: int, sure: bool = False) -> Shown:
        found = await self._item(item)
        if not sure:
            return {"question": Text("webui.take_back_sure", name=found.name)}
        await self.editing.take_back(OWNER, found)
        return {"answer": Text("card_editing.undone", name=found.name)}

    async def _entry(self, book: LibraryItem, key: str) -> WrittenEntry:
        entries = await self.editing.entries(OWNER, book)
        return still_there(next((entry for entry in entries if entry.id == key), None))

    async def _item(self, item: int, version: str = "") -> LibraryItem:
        found = (await library.in_use(self.db, [item])).get(item)
        found = still_there(found if found and found.kind in library.PRIVATE_KINDS else None)
        return replace(found, version=version or found.version)


def _lines(text: str) -> tuple[str, ...]:
    """A keyword a line, since one that is a pattern may hold commas."""
    return tuple(filter(None, map(str.strip, text.splitlines())))


def _listed(entry: WrittenEntry) -> Shown:
    when = Text("webui.constant_true") if entry.constant else shortened(", ".join(entry.keywords))
    return {
        "id": entry.id,
        "name": shortened(entry.title, NAME_CHARS) or shortened(entry.content),
        "notes": ["" if entry.enabled else Text("webui.disabled"), when],
    }
