"""Traces, as chains of compressed bytes that run from a scene's newest to its oldest."""

from dataclasses import dataclass

from .database import DatabaseReader, Transaction

# Of `move`: one that was taken back is not listed, unless a save has put it on the path again.
IS_LISTED = """(NOT is_undone OR move.id = (
    SELECT move_id FROM path JOIN turn ON turn.id = path.turn_id
    WHERE path.scene_id = move.scene_id AND path.depth = move.depth))"""


@dataclass(frozen=True)
class StoredTrace:
    """A turn's trace as it is stored. Only a scene's newest can be decompressed alone."""

    turn_id: int
    body: bytes


@dataclass(frozen=True)
class PackedTrace:
    """A trace that is compressed and ready for its turn's transaction."""

    body: bytes
    rebased: StoredTrace | None  # The trace that was newest, compressed against this one.


@dataclass(frozen=True)
class TracedTurn:
    """A turn that still has its trace, for a list to choose from."""

    turn_id: int
    chat_id: str
    depth: int
    at: float


async def newest(db: DatabaseReader, scene_id: int) -> StoredTrace | None:
    sql = "SELECT turn_id, body FROM trace WHERE scene_id = ? ORDER BY turn_id DESC LIMIT 1"
    row = await db.row(sql, (scene_id,))
    return StoredTrace(*row) if row else None


async def add(tx: Transaction, scene_id: int, turn_id: int, new: PackedTrace) -> None:
    if new.rebased:
        sql = "UPDATE trace SET base_id = ?, body = ? WHERE turn_id = ? AND base_id IS NULL"
        await tx.execute(sql, (turn_id, new.rebased.body, new.rebased.turn_id))
    await tx.execute("INSERT INTO trace VALUES (?, ?, NULL, ?)", (turn_id, scene_id, new.body))


async def prune(tx: Transaction, scene_id: int, keep: int) -> None:
    """Leave the scene's newest `keep` traces."""
    await tx.execute(
        """DELETE FROM trace WHERE scene_id = :scene AND turn_id <= (
               SELECT turn_id FROM trace WHERE scene_id = :scene
               ORDER BY turn_id DESC LIMIT 1 OFFSET :keep)""",
        {"scene": scene_id, "keep": keep},
    )


async def chain(db: DatabaseReader, turn_id: int) -> list[bytes]:
    """From a whole trace down to this turn's. Empty if the turn has none."""
    return await db.column(
        """WITH RECURSIVE link (turn_id, base_id) AS (
               SELECT turn_id, base_id FROM trace WHERE turn_id = ?
               UNION ALL
               SELECT trace.turn_id, trace.base_id FROM trace, link
               WHERE trace.turn_id = link.base_id)
           SELECT body FROM link JOIN trace USING (turn_id) ORDER BY turn_id DESC""",
        (turn_id,),
    )


async def at_depth(db: DatabaseReader, scene_id: int, depth: int) -> int | None:
    """The traced turn at this place in the story: the one there, or one that it is an edit of."""
    row = await db.row(
        """WITH RECURSIVE revision (id) AS (
               SELECT turn_id FROM path WHERE scene_id = ? AND depth = ?
               UNION ALL SELECT revises_id FROM turn JOIN revision USING (id))
           SELECT max(turn_id) FROM trace WHERE turn_id IN revision""",
        (scene_id, depth),
    )
    return row[0] if row else None


async def listing(db: DatabaseReader) -> list[TracedTurn]:
    rows = await db.rows(
        f"""SELECT turn.id, chat_id, depth, at FROM trace
           JOIN turn ON turn.id = turn_id
           JOIN move ON move.id = move_id
           JOIN scene ON scene.id = trace.scene_id
           WHERE {IS_LISTED} ORDER BY turn.id"""
    )
    return [TracedTurn(*row) for row in rows]
