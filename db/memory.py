"""Pinned facts and summaries, and the turns that they and the index are made from."""

from dataclasses import dataclass
from typing import Literal

from .database import DatabaseReader, Transaction

NoteKind = Literal["pin", "summary"]


@dataclass(frozen=True)
class MemoryNote:
    """A pinned fact, or the summary of some turns."""

    id: int
    kind: NoteKind
    first_depth: int
    depth: int
    text: str


@dataclass(frozen=True)
class TurnText:
    """A turn on the path, as memory reads it."""

    turn_id: int
    depth: int
    input: str
    reply: str


_NOTES = "SELECT id, kind, first_depth, depth, text FROM live_note WHERE scene_id = ? AND kind = ?"


async def notes(db: DatabaseReader, scene_id: int, kind: NoteKind) -> list[MemoryNote]:
    """Those that hold on the current path, newest first."""
    sql = f"{_NOTES} AND text != '' ORDER BY depth DESC, id DESC"
    return [MemoryNote(*row) for row in await db.rows(sql, (scene_id, kind))]


async def last_summary(db: DatabaseReader, scene_id: int) -> MemoryNote | None:
    row = await db.row(f"{_NOTES} ORDER BY depth DESC LIMIT 1", (scene_id, "summary"))
    return MemoryNote(*row) if row else None


async def add_pin(tx: Transaction, scene_id: int, text: str) -> int:
    head = await tx.row(
        """SELECT depth, move_id FROM path JOIN turn ON turn.id = turn_id
           WHERE path.scene_id = ? ORDER BY depth DESC LIMIT 1""",
        (scene_id,),
    )
    depth, move_id = head or (0, None)
    return await tx.insert(
        """INSERT INTO note (scene_id, kind, first_depth, depth, move_id, text)
           VALUES (?, 'pin', ?, ?, ?, ?)""",
        (scene_id, depth, depth, move_id, text),
    )


async def add_summary(
    tx: Transaction, scene_id: int, first: TurnText, last: TurnText, text: str
) -> int:
    return await tx.insert(
        """INSERT INTO note (scene_id, kind, first_depth, depth, turn_id, text)
           VALUES (?, 'summary', ?, ?, ?, ?)""",
        (scene_id, first.depth, last.depth, last.turn_id, text),
    )


async def blank_note(tx: Transaction, note_id: int) -> bool:
    """False if it was blank already."""
    sql = "UPDATE note SET text = '' WHERE id = ? AND text != '' RETURNING id"
    return bool(await tx.rows(sql, (note_id,)))


async def exchanges(
    db: DatabaseReader, scene_id: int, after_depth: int, limit: int
) -> list[TurnText]:
    rows = await db.rows(
        """SELECT turn.id, path.depth, input, coalesce(shown, reply)
           FROM path JOIN turn ON turn.id = turn_id JOIN move ON move.id = move_id
           WHERE path.scene_id = ? AND path.depth > ? ORDER BY path.depth LIMIT ?""",
        (scene_id, after_depth, limit),
    )
    return [TurnText(*row) for row in rows]


async def has_hidden_turns(db: DatabaseReader, scene_id: int) -> bool:
    sql = "SELECT 1 FROM turn INDEXED BY turn_hidden WHERE scene_id = ? AND is_hidden LIMIT 1"
    return await db.row(sql, (scene_id,)) is not None


async def window_start(db: DatabaseReader, scene_id: int) -> int:
    """The first depth that is still in the context."""
    row = await db.row(
        """SELECT window_start FROM path JOIN turn ON turn.id = turn_id
           WHERE path.scene_id = ? ORDER BY depth DESC LIMIT 1""",
        (scene_id,),
    )
    return int(row[0]) if row else 0
