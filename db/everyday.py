"""What passed between a scene and the bot's everyday chat."""

from collections.abc import Sequence

from .database import DatabaseReader, Transaction


async def known(db: DatabaseReader, story_id: int) -> Sequence[str] | None:
    """The chat and the facts that a story's opening was given."""
    row = await db.row("SELECT chat, facts FROM acquaintance WHERE story_id = ?", (story_id,))
    return tuple(row) if row else None


async def put_known(tx: Transaction, story_id: int, chat: str, facts: str) -> None:
    sql = "REPLACE INTO acquaintance SELECT id, ?, ? FROM story WHERE id = ?"
    await tx.execute(sql, (chat, facts, story_id))


async def told_id(db: DatabaseReader, scene_id: int) -> int:
    row = await db.row("SELECT turn_id FROM told WHERE scene_id = ?", (scene_id,))
    return row["turn_id"] if row else 0


async def set_told(tx: Transaction, scene_id: int, turn_id: int) -> None:
    await tx.execute("REPLACE INTO told VALUES (?, ?)", (scene_id, turn_id))


async def first_turn(db: DatabaseReader, story_id: int) -> int:
    sql = """SELECT min(id) FROM turn
        WHERE move_id = (SELECT min(id) FROM move WHERE story_id = ?)"""
    return (await db.column(sql, (story_id,)))[0] or 0


async def written_after(db: DatabaseReader, story_id: int, turn_id: int) -> set[int]:
    """The story's replies that are newer than a turn, less revisions of older ones."""
    sql = """SELECT turn.id FROM move JOIN turn ON move_id = move.id
        WHERE story_id = :story AND turn.id > :turn AND reply != '' AND NOT EXISTS (
            SELECT 1 FROM turn AS old WHERE old.move_id = move.id AND old.take = turn.take
            AND old.id <= :turn AND old.reply != '')"""
    return set(await db.column(sql, {"story": story_id, "turn": turn_id}))
