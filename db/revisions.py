"""Versions of a card or lorebook that an edit made. Its identity stays that of the author's file."""

from dataclasses import replace

from . import library
from .database import DatabaseReader, Transaction
from .library import LibraryItem


async def imported_version(db: DatabaseReader, item: LibraryItem) -> str | None:
    """The version that its edits began from; None if it is as it was imported."""
    sql = "SELECT imported FROM item_revision WHERE item_id = ? AND version = ?"
    row = await db.row(sql, (item.id, item.version))
    return row[0] if row else None


async def put(tx: Transaction, item: LibraryItem, version: str, body: str, at: float) -> LibraryItem:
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
    """Undo its last edit, or an import that replaced one. None if there is neither."""
    if not (history := await library.history(tx, item)):
        return None
    earlier, imported = history[0], await imported_version(tx, history[0])
    if not (imported or await imported_version(tx, item)):
        return None
    await library.restore(tx, earlier)
    if imported:
        await tx.execute("UPDATE item_identity SET version = ? WHERE id = ?", (imported, item.id))
    return earlier
