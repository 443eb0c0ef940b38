"""Tuned presets that the library keeps under a name."""

from .database import DatabaseReader, Row, Transaction


async def rows(db: DatabaseReader) -> list[Row]:
    return await db.rows("SELECT id, name, choices, is_default FROM tuned_preset ORDER BY id")


async def set_choices(tx: Transaction, tuned_id: int, choices: str) -> None:
    await tx.execute("UPDATE tuned_preset SET choices = ? WHERE id = ?", (choices, tuned_id))
