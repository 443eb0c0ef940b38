"""Lists across all chats, for the owner's pages."""

from .database import DatabaseReader, Row
from .traces import IS_LISTED

# A private chat goes by its player's name.
_NAMED = """scene.id AS scene_id, scene.chat_id, solo, is_group, is_on,
    coalesce(nullif(chat.name, ''), (
        SELECT name FROM player WHERE player.chat_id = chat.id AND NOT is_group), '') AS name,
    ifnull((SELECT name FROM player WHERE player.chat_id = chat.id AND id = solo), '') AS player"""


async def scenes(db: DatabaseReader, scene_id: int | None = None) -> list[Row]:
    """Those that were played last come first."""
    return await db.rows(
        f"""SELECT {_NAMED}, (SELECT max(active_at) FROM seat WHERE scene_id = scene.id) AS at
            FROM scene JOIN chat ON chat.id = scene.chat_id
            WHERE scene.id = coalesce(?, scene.id) ORDER BY at DESC, scene.id DESC""",
        (scene_id,),
    )


async def traced_turns(db: DatabaseReader, scene_id: int | None, limit: int) -> list[Row]:
    """The newest turns whose prompt is kept, of one scene or of all."""
    return await db.rows(
        f"""SELECT {_NAMED}, turn.id, depth, take, at, revises_id,
                   (SELECT count(*) FROM take WHERE move_id = move.id) AS takes,
                   substr(input, 1, 200) AS input, substr(ifnull(shown, reply), 1, 200) AS reply
            FROM trace JOIN turn ON turn.id = trace.turn_id JOIN move ON move.id = move_id
            JOIN scene ON scene.id = trace.scene_id JOIN chat ON chat.id = scene.chat_id
            WHERE trace.scene_id = coalesce(?, trace.scene_id) AND {IS_LISTED}
            ORDER BY trace.turn_id DESC LIMIT ?""",
        (scene_id, limit),
    )


async def scene_of_turn(db: DatabaseReader, turn_id: int) -> int | None:
    row = await db.row("SELECT scene_id FROM turn WHERE id = ?", (turn_id,))
    return row[0] if row else None
