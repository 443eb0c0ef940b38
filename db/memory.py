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
    corrects_id: int | None = None

    @property
    def first_id(self) -> int:
        """The same for a note and all its corrections."""
        return self.corrects_id or self.id


@dataclass(frozen=True)
class TurnText:
    """A turn on the path, as memory reads it."""

    turn_id: int
    depth: int
    input: str
    reply: str


_HEAD = """FROM path JOIN turn ON turn.id = turn_id
    WHERE path.scene_id = ? ORDER BY depth DESC LIMIT 1"""
_NOTE = "SELECT id, kind, first_depth, depth, text, corrects_id"
_NOTES = f"{_NOTE} FROM live_note WHERE scene_id = ? AND kind = ?"


async def notes(db: DatabaseReader, scene_id: int, kind: NoteKind) -> list[MemoryNote]:
    """Those that hold on the current path, newest first."""
    sql = f"{_NOTES} AND text != '' ORDER BY depth DESC, coalesce(corrects_id, id) DESC"
    return [MemoryNote(*row) for row in await db.rows(sql, (scene_id, kind))]


async def listed(db: DatabaseReader, scene_id: int) -> list[MemoryNote]:
    """As players see them: the pins from the first, then the summaries from the last."""
    return [*reversed(await notes(db, scene_id, "pin")), *await notes(db, scene_id, "summary")]


async def versions(db: DatabaseReader, note: MemoryNote) -> list[MemoryNote]:
    """As it was first written, and its corrections on every branch."""
    sql = f"{_NOTE} FROM note WHERE id = :id OR corrects_id = :id"
    return [MemoryNote(*row) for row in await db.rows(sql, {"id": note.first_id})]


async def last_summary(db: DatabaseReader, scene_id: int) -> MemoryNote | None:
    row = await db.row(f"{_NOTES} ORDER BY depth DESC LIMIT 1", (scene_id, "summary"))
    return MemoryNote(*row) if row else None


async def add_pin(tx: Transaction, scene_id: int, text: str) -> int:
    depth, move_id = await tx.row(f"SELECT depth, move_id {_HEAD}", (scene_id,)) or (0, None)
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


async def add_correction(tx: Transaction, scene_id: int, note: MemoryNote, text: str) -> int:
    """It holds from the story's end on; with no story yet, in all."""
    head = await tx.row(f"SELECT turn_id, move_id {_HEAD}", (scene_id,))
    turn_id, move_id = head or (None, None)
    note_id = await tx.insert(
        """INSERT INTO note (scene_id, kind, first_depth, depth, move_id, text, corrects_id)
           VALUES (?, ?, ?, ?, ?, ?, ?)""",
        (scene_id, note.kind, note.first_depth, note.depth, move_id, text, note.first_id),
    )
    if turn_id:
        await tx.execute("INSERT INTO correction VALUES (?, ?)", (note_id, turn_id))
    return note_id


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
    row = await db.row(f"SELECT window_start {_HEAD}", (scene_id,))
    return int(row[0]) if row else 0
