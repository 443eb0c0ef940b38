"""Tuned presets that the library keeps under a name."""

from .database import DatabaseReader, Row, Transaction


async def rows(db: DatabaseReader) -> list[Row]:
    return await db.rows("SELECT id, name, choices, is_default FROM tuned_preset ORDER BY id")


async def set_choices(tx: Transaction, tuned_id: int, choices: str) -> None:
    await tx.execute("UPDATE tuned_preset SET choices = ? WHERE id = ?", (choices, tuned_id))


async def put(tx: Transaction, name: str, choices: str) -> int:
    return await tx.insert(
        "INSERT INTO tuned_preset (name, choices) VALUES (?, ?)", (name, choices)
    )


async def set_default(tx: Transaction, tuned_id: int | None) -> None:
    await tx.execute("UPDATE tuned_preset SET is_default = (id IS ?)", (tuned_id,))


async def remove(tx: Transaction, tuned_id: int) -> None:
    await tx.execute("DELETE FROM tuned_preset WHERE id = ?", (tuned_id,))
