"""What operators wrote: styles of their own, and the edits that later ones replaced."""

from dataclasses import dataclass

from .database import DatabaseReader, Transaction


@dataclass(frozen=True)
class KeptStyle:
    """An own style as the library keeps it."""

    id: int
    name: str
    text: str
    earlier: str | None  # What the last rewriting replaced.


async def styles(db: DatabaseReader) -> list[KeptStyle]:
    rows = await db.rows("SELECT id, name, text, earlier FROM own_style ORDER BY id")
    return [KeptStyle(**row) for row in rows]


async def put_style(tx: Transaction, name: str, text: str) -> None:
    await tx.execute(
        "INSERT INTO own_style (name, text) VALUES (?, ?) ON CONFLICT (name)"
        " DO UPDATE SET earlier = text, text = excluded.text WHERE text != excluded.text",
        (name, text),
    )


async def remove_style(tx: Transaction, name: str) -> None:
    await tx.execute("DELETE FROM own_style WHERE name = ?", (name,))


async def earlier_edit(
    db: DatabaseReader, scene_id: int, preset_id: int, identifier: str
) -> str | None:
    texts = await db.column(
        "SELECT text FROM earlier_edit WHERE scene_id = ? AND preset_id = ? AND identifier = ?",
        (scene_id, preset_id, identifier),
    )
    return texts[0] if texts else None


async def keep_edit(
    tx: Transaction, scene_id: int, preset_id: int, identifier: str, text: str
) -> None:
    await tx.execute(
        "REPLACE INTO earlier_edit VALUES (?, ?, ?, ?)", (scene_id, preset_id, identifier, text)
    )
