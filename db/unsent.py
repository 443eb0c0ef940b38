"""Replies that are stored, and that their chat has not had yet."""

from .database import DatabaseReader, Row, Transaction


async def put(tx: Transaction, scene_id: int, turn_id: int, text: str) -> None:
    sql = "REPLACE INTO unsent SELECT id, ?, ? FROM scene WHERE id = ?"
    await tx.execute(sql, (turn_id, text, scene_id))


async def drop(tx: Transaction, scene_id: int) -> None:
    await tx.execute("DELETE FROM unsent WHERE scene_id = ?", (scene_id,))


async def of_scene(db: DatabaseReader, scene_id: int) -> Row | None:
    """`on_path` says whether its words are still in the story, as they are after a `set`."""
    sql = """SELECT turn_id, text, EXISTS (
                 SELECT 1 FROM turn AS owed
                 JOIN turn AS same ON same.move_id = owed.move_id AND same.reply = owed.reply
                 JOIN path ON path.turn_id = same.id WHERE owed.id = unsent.turn_id
             ) AS on_path FROM unsent WHERE scene_id = ?"""
    return await db.row(sql, (scene_id,))


async def scene_ids(db: DatabaseReader) -> list[int]:
    return await db.column("SELECT scene_id FROM unsent")
