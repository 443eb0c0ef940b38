"""The forms that players are filling in."""

from .database import DatabaseReader, Row, Transaction


async def open_form(db: DatabaseReader, scene_id: int, player_id: str) -> Row | None:
    """`on_path` says whether the turn that offered it is still part of the story."""
    return await db.row(
        "SELECT turn_id, body, at, turn_id IN (SELECT turn_id FROM path) AS on_path FROM form"
        " WHERE scene_id = ? AND player_id = ?",
        (scene_id, player_id),
    )


async def put(
    tx: Transaction, scene_id: int, player_id: str, turn_id: int, body: str, at: float
) -> None:
    await tx.execute(
        "REPLACE INTO form VALUES (?, ?, ?, ?, ?)", (scene_id, player_id, turn_id, body, at)
    )


async def drop(tx: Transaction, scene_id: int, player_id: str) -> None:
    await tx.execute("DELETE FROM form WHERE scene_id = ? AND player_id = ?", (scene_id, player_id))
