"""The items that players brought: whose they are, where they play, and the room that they take."""

from .database import DatabaseReader, Transaction

# A null player stands for all of them.
_UNSHARED = """SELECT id FROM item_owner JOIN item_identity ON id = item_id
    WHERE NOT shared AND player_id = ifnull(?, player_id)"""
_ROOM = f"""WITH own AS (SELECT id, version FROM item WHERE id IN ({_UNSHARED}))
    SELECT (SELECT count(*) FROM own),
        (SELECT total(length(CAST(body AS BLOB))) FROM version WHERE hash IN (
            SELECT version FROM own
            UNION SELECT version FROM item_history WHERE item_id IN (SELECT id FROM own)))
        + (SELECT total(length(data)) FROM item_picture WHERE item_id IN (SELECT id FROM own))"""


async def put(tx: Transaction, item_id: int, player_id: str) -> None:
    await tx.execute("INSERT OR IGNORE INTO item_owner VALUES (?, ?)", (item_id, player_id))


async def brought(db: DatabaseReader) -> set[int]:
    """Deleted cards are among them."""
    return set(await db.column("SELECT item_id FROM item_owner"))


async def unshared(db: DatabaseReader, player_id: str) -> set[int]:
    return set(await db.column(_UNSHARED, (player_id,)))


async def room_taken(db: DatabaseReader, player_id: str | None) -> tuple[int, int]:
    """How many unshared items, and their bytes with earlier versions and pictures."""
    ((count, size),) = await db.rows(_ROOM, (player_id,))
    return count, int(size)


async def lend(tx: Transaction, item_id: int, scene_id: int) -> None:
    sql = "INSERT OR IGNORE INTO item_loan SELECT ?, id FROM item_identity WHERE id = ?"
    await tx.execute(sql, (scene_id, item_id))


async def lent_to(db: DatabaseReader, scene_id: int) -> set[int]:
    return set(await db.column("SELECT item_id FROM item_loan WHERE scene_id = ?", (scene_id,)))
