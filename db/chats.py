"""Chats and their scenes."""

from . import item_owners, passages
from .database import DatabaseReader, Row, Transaction

_SCENES = (
    "SELECT scene.*, name, is_group, admins_only, address FROM scene JOIN chat ON chat.id = chat_id"
)


async def put(tx: Transaction, chat_id: str, name: str, is_group: bool, address: str) -> None:
    await tx.execute(
        "INSERT INTO chat (id, name, is_group, address) VALUES (?, ?, ?, ?)"
        " ON CONFLICT (id) DO UPDATE SET name = excluded.name, address = excluded.address",
        (chat_id, name, is_group, address),
    )
    await add_scene(tx, chat_id, solo="", choices="{}")


async def add_scene(tx: Transaction, chat_id: str, solo: str, choices: str) -> None:
    await tx.execute(
        "INSERT OR IGNORE INTO scene (chat_id, solo, choices) VALUES (?, ?, ?)",
        (chat_id, solo, choices),
    )


async def scene(db: DatabaseReader, scene_id: int) -> Row | None:
    return await db.row(f"{_SCENES} WHERE scene.id = ?", (scene_id,))


async def scene_of(db: DatabaseReader, chat_id: str, player_id: str) -> Row | None:
    """The player's own scene while it is on, else the shared one."""
    return await db.row(
        f"{_SCENES} WHERE chat_id = ? AND (solo = '' OR solo = ? AND is_on) ORDER BY solo DESC",
        (chat_id, player_id),
    )


async def scenes(db: DatabaseReader, chat_id: str | None = None) -> list[Row]:
    if chat_id is None:
        return await db.rows(_SCENES)
    return await db.rows(f"{_SCENES} WHERE chat_id = ? ORDER BY scene.id", (chat_id,))


async def scenes_mentioning(db: DatabaseReader, text: str) -> list[Row]:
    return await db.rows(f"{_SCENES} WHERE instr(choices, ?)", (text,))


async def scenes_knowing(db: DatabaseReader, player_id: str) -> list[Row]:
    known = "SELECT chat_id FROM player WHERE id = ?"
    return await db.rows(f"{_SCENES} WHERE chat_id IN ({known}) ORDER BY scene.id", (player_id,))


async def is_playing(db: DatabaseReader, chat_id: str) -> bool:
    return bool(await db.row("SELECT 1 FROM scene WHERE chat_id = ? AND is_on", (chat_id,)))


async def playing(db: DatabaseReader) -> set[str]:
    return set(await db.column("SELECT chat_id FROM scene WHERE is_on"))


async def turn_on(tx: Transaction, scene_id: int, keeper: str, at: float) -> None:
    """Under another keeper, the players lose the right to edit that the last one gave them."""
    await tx.execute(
        "UPDATE scene SET is_on = 1, turned_on_at = ?, players_edit = players_edit AND keeper = ?"
        " WHERE id = ?",
        (at, keeper, scene_id),
    )
    await set_keeper(tx, scene_id, keeper, at)


async def set_keeper(tx: Transaction, scene_id: int, keeper: str, seen_at: float) -> None:
    sql = "UPDATE scene SET keeper = ?, keeper_seen_at = ? WHERE id = ?"
    await tx.execute(sql, (keeper, seen_at, scene_id))


async def set_players_edit(tx: Transaction, scene_id: int, on: bool) -> None:
    await tx.execute("UPDATE scene SET players_edit = ? WHERE id = ?", (on, scene_id))


async def turn_off(tx: Transaction, scene_id: int) -> None:
    await tx.execute("UPDATE scene SET is_on = 0 WHERE id = ?", (scene_id,))


async def set_choices(tx: Transaction, scene_id: int, choices: str) -> None:
    await tx.execute("UPDATE scene SET choices = ? WHERE id = ?", (choices, scene_id))


async def set_admins_only(tx: Transaction, chat_id: str, admins_only: bool) -> None:
    await tx.execute("UPDATE chat SET admins_only = ? WHERE id = ?", (admins_only, chat_id))


async def erase_scene(tx: Transaction, scene_id: int, choices: str) -> None:
    """Erase it with all that hangs on it. An empty scene with these choices takes its place."""
    lent = await item_owners.lent_to(tx, scene_id)  # Without its loan, a chosen item is withheld.
    await passages.erase(tx, scene_id)
    (place,) = await tx.rows("DELETE FROM scene WHERE id = ? RETURNING chat_id, solo", (scene_id,))
    sql = "INSERT INTO scene (chat_id, solo, choices) VALUES (?, ?, ?)"
    new_id = await tx.insert(sql, (*place, choices))
    for item_id in lent:
        await item_owners.lend(tx, item_id, new_id)


async def day_plan(db: DatabaseReader, scene_id: int, day: str, character: str) -> str | None:
    sql = "SELECT plan FROM day_plan WHERE scene_id = ? AND day = ? AND character = ?"
    row = await db.row(sql, (scene_id, day, character))
    return row["plan"] if row else None


async def set_day_plan(tx: Transaction, scene_id: int, day: str, character: str, plan: str) -> None:
    await tx.execute("REPLACE INTO day_plan VALUES (?, ?, ?, ?)", (scene_id, day, character, plan))
