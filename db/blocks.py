"""Who may not play in a group. A block is one keeper's, or with no keeper an operator's."""

from .database import DatabaseReader, Transaction


async def in_force(db: DatabaseReader, chat_id: str, keeper: str) -> list[str]:
    sql = "SELECT DISTINCT player_id FROM block WHERE chat_id = ? AND keeper IN ('', ?)"
    return await db.column(sql, (chat_id, keeper))


async def add(tx: Transaction, chat_id: str, player_id: str, keeper: str) -> None:
    await tx.execute("INSERT OR IGNORE INTO block VALUES (?, ?, ?)", (chat_id, player_id, keeper))


async def lift(tx: Transaction, chat_id: str, player_id: str, keeper: str) -> None:
    """Lift that keeper's block or, with no keeper, every block on the player."""
    sql = "DELETE FROM block WHERE chat_id = ? AND player_id = ? AND ? IN ('', keeper)"
    await tx.execute(sql, (chat_id, player_id, keeper))


async def hand_on(tx: Transaction, chat_id: str, old_keeper: str, new_keeper: str) -> None:
    await tx.execute(
        "INSERT OR IGNORE INTO block SELECT chat_id, player_id, :new FROM block"
        " WHERE chat_id = :chat AND keeper = :old AND player_id != :new AND '' NOT IN (:old, :new)",
        {"chat": chat_id, "old": old_keeper, "new": new_keeper},
    )
