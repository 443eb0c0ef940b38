"""Named places in a scene's tree of turns."""

from dataclasses import dataclass

from .database import DatabaseReader, Transaction


@dataclass(frozen=True)
class Save:
    """A name for a turn that `load` goes back to."""

    name: str
    turn_id: int
    depth: int
    at: float


async def put(tx: Transaction, scene_id: int, name: str, turn_id: int, at: float) -> None:
    await tx.execute("REPLACE INTO save VALUES (?, ?, ?, ?)", (scene_id, name, turn_id, at))


async def newest_first(db: DatabaseReader, scene_id: int) -> list[Save]:
    rows = await db.rows(
        "SELECT name, turn_id, depth, save.at FROM save"
        " JOIN turn ON turn.id = turn_id JOIN move ON move.id = move_id"
        " WHERE save.scene_id = ? ORDER BY save.rowid DESC",
        (scene_id,),
    )
    return [Save(*row) for row in rows]
