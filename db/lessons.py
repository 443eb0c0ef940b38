"""What each model was found to need in a request."""

from .database import DatabaseReader, Transaction


async def of(db: DatabaseReader, model: str) -> str | None:
    row = await db.row("SELECT needs FROM lesson WHERE model = ?", (model,))
    return row[0] if row else None


async def put(tx: Transaction, model: str, needs: str) -> None:
    await tx.execute("REPLACE INTO lesson VALUES (?, ?)", (model, needs))


async def clear(tx: Transaction) -> None:
    await tx.execute("DELETE FROM lesson")
