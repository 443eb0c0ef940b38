"""The limits in money, the alerts about them, and the operators who hear those."""

from .database import DatabaseReader, Row, Transaction


async def amounts(db: DatabaseReader) -> dict[str, float | None]:
    return {row["level"]: row["amount"] for row in await db.rows("SELECT * FROM budget")}


async def set_amount(tx: Transaction, level: str, amount: float | None) -> None:
    await tx.execute("REPLACE INTO budget VALUES (?, ?)", (level, amount))


async def add_alert(tx: Transaction, day: str, ceiling: float, reached: bool, spent: float) -> None:
    sql = "INSERT OR IGNORE INTO budget_alert VALUES (NULL, ?, ?, ?, ?)"
    await tx.execute(sql, (day, ceiling, reached, spent))


async def newest_alert(db: DatabaseReader) -> Row | None:
    return await db.row("SELECT * FROM budget_alert ORDER BY id DESC LIMIT 1")


async def heard_by(db: DatabaseReader, player_id: str) -> int | None:
    """None for one who is not known as an operator."""
    row = await db.row("SELECT heard FROM operator WHERE id = ?", (player_id,))
    return row["heard"] if row else None


async def set_heard(tx: Transaction, player_id: str, alert_id: int) -> None:
    await tx.execute("UPDATE operator SET heard = ? WHERE id = ?", (alert_id, player_id))


async def set_operator(tx: Transaction, player_id: str, is_operator: bool) -> None:
    add, remove = (
        "INSERT OR IGNORE INTO operator (id) VALUES (?)",
        "DELETE FROM operator WHERE id = ?",
    )
    await tx.execute(add if is_operator else remove, (player_id,))


async def yet_to_hear(db: DatabaseReader, alert_id: int) -> list[Row]:
    """Rows of an operator, and the id, name and address of their private chat."""
    return await db.rows(
        """SELECT operator.id, chat.id, name, address FROM operator
           JOIN chat ON chat.id = replace(operator.id, ':', ':private:') WHERE heard < ?""",
        (alert_id,),
    )
