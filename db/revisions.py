"""Versions of a card or lorebook that an edit made. The item is still known by its file."""

from dataclasses import replace

from . import library
from .database import DatabaseReader, Transaction
from .library import LibraryItem

NO_FILE = "/"  # The source of an item that was begun here. No file has this name.


async def is_only_copy(db: DatabaseReader, item: LibraryItem) -> bool:
    """Whether it holds text that was written here, and so is in nobody's file."""
    sql = "SELECT 1 FROM item_identity WHERE id = ? AND source = ?"
    return await _was_edited(db, item) or bool(await db.row(sql, (item.id, NO_FILE)))


async def _was_edited(db: DatabaseReader, item: LibraryItem) -> bool:
    return bool(await db.row("SELECT 1 FROM item_revision WHERE item_id = ?", (item.id,)))


async def imported_version(db: DatabaseReader, item: LibraryItem) -> str | None:
    """The version that its edits began from; None if it is as it was imported."""
    sql = "SELECT imported FROM item_revision WHERE item_id = ? AND version = ?"
    row = await db.row(sql, (item.id, item.version))
    return row[0] if row else None


async def put(
    tx: Transaction, item: LibraryItem, version: str, body: str, at: float
) -> LibraryItem:
    imported = await imported_version(tx, item) or item.version
    await tx.execute("INSERT OR IGNORE INTO version VALUES (?, ?)", (version, body))
    await tx.execute(
        "INSERT INTO item_history (item_id, version, imported_at) VALUES (?, ?, ?)",
        (item.id, item.version, item.imported_at),
    )
    sql = "UPDATE item SET version = ?, imported_at = ? WHERE id = ?"
    await tx.execute(sql, (version, at, item.id))
    if version != imported:
        sql = "INSERT OR REPLACE INTO item_revision VALUES (?, ?, ?)"
        await tx.execute(sql, (item.id, version, imported))
    return replace(item, version=version, imported_at=at)


async def take_back(tx: Transaction, item: LibraryItem) -> LibraryItem | None:
    """Undo its last edit, or an import that came after one. None if there is neither."""
    if not (await _was_edited(tx, item) and (history := await library.history(tx, item))):
        return None
    await library.restore(tx, earlier := history[0])
    if item.version not in {each.version for each in history}:
        sql = "DELETE FROM item_revision WHERE item_id = ? AND version = ?"
        await tx.execute(sql, (item.id, item.version))
    if imported := await imported_version(tx, earlier):
        await tx.execute("UPDATE item_identity SET version = ? WHERE id = ?", (imported, item.id))
    return earlier
