"""Players, who belong to a chat, and their seats in its scenes."""

from dataclasses import dataclass

from .database import DatabaseReader, Transaction

JOIN_SECONDS = 12 * 3600  # After so long away, a player's small talk is MaiBot's again.


@dataclass(frozen=True)
class Player:
    """A person in one chat, under the name and persona that they play by."""

    id: str
    name: str
    persona: str


@dataclass(frozen=True)
class Seat:
    """A player's part in one scene."""

    player: Player
    joined: bool
    active_at: float
    is_skipped: bool  # A round went on without them, and none waits for them until they play.


async def player(db: DatabaseReader, chat_id: str, player_id: str) -> Player | None:
    sql = "SELECT id, name, persona FROM player WHERE chat_id = ? AND id = ?"
    row = await db.row(sql, (chat_id, player_id))
    return Player(*row) if row else None


async def of_chat(db: DatabaseReader, chat_id: str) -> list[Player]:
    rows = await db.rows("SELECT id, name, persona FROM player WHERE chat_id = ?", (chat_id,))
    return [Player(*row) for row in rows]


async def names_of_others(db: DatabaseReader, chat_id: str, player_id: str) -> set[str]:
    sql = "SELECT name FROM player WHERE chat_id = ? AND id != ?"
    return set(await db.column(sql, (chat_id, player_id)))


async def put(tx: Transaction, chat_id: str, player: Player) -> None:
    await tx.execute(
        "INSERT INTO player VALUES (?, ?, ?, ?) ON CONFLICT (chat_id, id)"
        " DO UPDATE SET name = excluded.name, persona = excluded.persona",
        (chat_id, player.id, player.name, player.persona),
    )


async def erase_unseated(tx: Transaction, chat_id: str) -> None:
    await tx.execute(
        "DELETE FROM player WHERE chat_id = :chat AND id NOT IN"
        " (SELECT player_id FROM seat JOIN scene ON scene.id = scene_id WHERE chat_id = :chat)",
        {"chat": chat_id},
    )


async def seats(db: DatabaseReader, scene_id: int) -> list[Seat]:
    rows = await db.rows(
        "SELECT player.id, name, persona, joined, active_at, is_skipped FROM seat"
        " JOIN scene ON scene.id = scene_id"
        " JOIN player ON player.chat_id = scene.chat_id AND player.id = player_id"
        " WHERE scene_id = ? ORDER BY seat.id",
        (scene_id,),
    )
    return [Seat(Player(*row[:3]), *row[3:]) for row in rows]


async def sit(tx: Transaction, scene_id: int, player_id: str, at: float, *, join: bool) -> None:
    await tx.execute(
        "INSERT INTO seat (scene_id, player_id, joined, active_at) VALUES (?, ?, ?, ?)"
        " ON CONFLICT (scene_id, player_id) DO UPDATE SET active_at = excluded.active_at,"
        " is_skipped = 0, joined = excluded.joined OR joined AND active_at > ?",
        (scene_id, player_id, join, at, at - JOIN_SECONDS),
    )


async def stop_waiting_for(tx: Transaction, scene_id: int, player_ids: list[str]) -> None:
    sql = "UPDATE seat SET is_skipped = 1 WHERE scene_id = ? AND player_id = ?"
    await tx.execute_many(sql, [(scene_id, player_id) for player_id in player_ids])


async def leave(tx: Transaction, scene_id: int, player_id: str) -> None:
    await tx.execute("DELETE FROM seat WHERE scene_id = ? AND player_id = ?", (scene_id, player_id))


async def unseat_absent(tx: Transaction, scene_id: int, since: float) -> None:
    await tx.execute(
        "DELETE FROM seat WHERE scene_id = ? AND NOT joined AND active_at < ?", (scene_id, since)
    )


async def unjoin_all(tx: Transaction, scene_id: int) -> None:
    await tx.execute("UPDATE seat SET joined = 0 WHERE scene_id = ?", (scene_id,))
