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
    owner: str = ""  # Empty for an automatic one.


async def put(
    tx: Transaction, scene_id: int, name: str, turn_id: int, at: float, owner: str = ""
) -> None:
    sql = "REPLACE INTO save (scene_id, name, turn_id, at, owner) VALUES (?, ?, ?, ?, ?)"
    await tx.execute(sql, (scene_id, name, turn_id, at, owner))


async def newest_first(db: DatabaseReader, scene_id: int) -> list[Save]:
    rows = await db.rows(
        "SELECT name, turn_id, depth, save.at, owner FROM save"
        " JOIN turn ON turn.id = turn_id JOIN move ON move.id = move_id"
        " WHERE save.scene_id = ? ORDER BY save.rowid DESC",
        (scene_id,),
    )
    return [Save(*row) for row in rows]


async def names_in(db: DatabaseReader, scene_id: int, story_id: int) -> list[str]:
    return await db.column(
        "SELECT name FROM save JOIN turn ON turn.id = turn_id JOIN move ON move.id = move_id"
        " WHERE save.scene_id = ? AND story_id = ? ORDER BY save.rowid DESC",
        (scene_id, story_id),
    )


async def remove(tx: Transaction, scene_id: int, name: str) -> None:
    await tx.execute("DELETE FROM save WHERE scene_id = ? AND name = ?", (scene_id, name))
