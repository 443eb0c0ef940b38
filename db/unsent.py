"""Replies that are stored, and that their chat has not had yet."""

from .database import DatabaseReader, Row, Transaction


async def put(tx: Transaction, scene_id: int, turn_id: int, text: str) -> None:
    sql = "REPLACE INTO unsent SELECT id, ?, ? FROM scene WHERE id = ?"
    await tx.execute(sql, (turn_id, text, scene_id))


async def drop(tx: Transaction, scene_id: int) -> None:
    await tx.execute("DELETE FROM unsent WHERE scene_id = ?", (scene_id,))


async def of_scene(db: DatabaseReader, scene_id: int) -> Row | None:
    """`on_path` says whether its turn is still part of the story."""
    sql = "SELECT turn_id, text, turn_id IN (SELECT turn_id FROM path) AS on_path FROM unsent"
    return await db.row(f"{sql} WHERE scene_id = ?", (scene_id,))


async def scene_ids(db: DatabaseReader) -> list[int]:
    return await db.column("SELECT scene_id FROM unsent")
