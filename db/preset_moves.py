"""Who went from one preset to another version of it, so that this can be taken back."""

from typing import NamedTuple

from .database import DatabaseReader, Transaction
from .library import LibraryItem

_OWN = "scene_id IS ? AND tuned_id IS ?"


class TuningHolder(NamedTuple):
    """A scene or a saved tuned preset, by its id."""

    scene_id: int | None = None
    tuned_id: int | None = None


async def note(tx: Transaction, holder: TuningHolder, old: LibraryItem, new: LibraryItem) -> None:
    await cancel(tx, holder, new, old)
    await tx.execute(f"DELETE FROM preset_move WHERE {_OWN} AND new_id = ?", (*holder, new.id))
    values = (*holder, old.id, new.id, new.version)
    await tx.execute("INSERT INTO preset_move VALUES (?, ?, ?, ?, ?)", values)


async def cancel(tx: Transaction, holder: TuningHolder, old: LibraryItem, new: LibraryItem) -> bool:
    """Returns whether there was such a move."""
    sql = f"DELETE FROM preset_move WHERE {_OWN} AND old_id = ? AND new_id = ?"
    was_made = await tx.row(sql.replace("DELETE", "SELECT 1"), (*holder, old.id, new.id))
    await tx.execute(sql, (*holder, old.id, new.id))
    return bool(was_made)


async def origins(db: DatabaseReader, item: LibraryItem) -> dict[TuningHolder, int]:
    """The item that each came from to this version of this one, the latest last."""
    sql = "SELECT * FROM preset_move WHERE new_id = ? AND version = ? ORDER BY rowid"
    rows = await db.rows(sql, (item.id, item.version))
    return {TuningHolder(row["scene_id"], row["tuned_id"]): row["old_id"] for row in rows}


async def forget(tx: Transaction, item: LibraryItem) -> None:
    sql = "DELETE FROM preset_move WHERE new_id = ? AND version = ?"
    await tx.execute(sql, (item.id, item.version))
