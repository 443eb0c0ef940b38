"""The rolls of players and of the narrator."""

from collections.abc import Iterable
from dataclasses import dataclass

from .database import DatabaseReader, Transaction

_COLUMNS = "after_move, line, working, player_id, message_id, passage, words"


@dataclass(frozen=True)
class Roll:
    """A row of `roll`, which 005_dice.sql describes."""

    after_move: int
    line: str
    working: str
    player_id: str = ""
    message_id: str = ""
    passage: str = ""
    words: str = ""
    id: int = 0


async def add(tx: Transaction, scene_id: int, roll: Roll) -> None:
    await tx.execute(
        f"INSERT INTO roll (scene_id, {_COLUMNS})"
        " SELECT :scene, id, :line, :working, :player_id, :message_id, :passage, :words"
        " FROM move WHERE id = :after_move",  # A restore may have taken the story away.
        {**vars(roll), "scene": scene_id},
    )


async def is_known(db: DatabaseReader, scene_id: int, message_id: str) -> bool:
    sql = "SELECT 1 FROM roll WHERE scene_id = ? AND message_id = ?"
    return await db.row(sql, (scene_id, message_id)) is not None


async def any_by_players(db: DatabaseReader, scene_id: int) -> bool:
    sql = "SELECT 1 FROM roll WHERE scene_id = ? AND player_id != ''"
    return await db.row(sql, (scene_id,)) is not None


async def untold(db: DatabaseReader, move_id: int, last_told: int) -> list[Roll]:
    """Players' rolls since a move, and those that came while its answer was being written."""
    rows = await db.rows(
        f"""SELECT {_COLUMNS}, id FROM roll WHERE player_id != '' AND id > :told AND after_move IN (
                :move, (SELECT turn.move_id FROM move JOIN turn ON turn.id = move.parent_id
                        WHERE move.id = :move)
            ) ORDER BY id""",
        {"move": move_id, "told": last_told},
    )
    return [Roll(*row) for row in rows]


async def drop(tx: Transaction, dropped: Iterable[Roll]) -> None:
    for roll in dropped:
        await tx.execute("DELETE FROM roll WHERE id = ?", (roll.id,))


async def of_narrator(db: DatabaseReader, after_move: int, passage: str) -> list[Roll]:
    sql = f"SELECT {_COLUMNS}, id FROM roll WHERE after_move = ? AND passage = ? ORDER BY id"
    return [Roll(*row) for row in await db.rows(sql, (after_move, passage))]
