"""Imported files: named items, each pointing at an immutable version."""

import json
from collections.abc import Collection
from dataclasses import dataclass
from typing import Literal

from .database import Reader, Transaction

Kind = Literal["preset", "card", "lorebook", "regex"]


@dataclass(frozen=True)
class Item:
    id: int
    kind: Kind
    name: str
    version: str
    imported_at: float


async def put(tx: Transaction, kind: Kind, name: str, version: str, body: str, at: float) -> Item:
    await tx.execute("INSERT OR IGNORE INTO version VALUES (?, ?)", (version, body))
    await tx.execute(
        "INSERT INTO item (kind, name, version, imported_at) VALUES (?, ?, ?, ?)"
        " ON CONFLICT (kind, name)"
        " DO UPDATE SET version = excluded.version, imported_at = excluded.imported_at",
        (kind, name, version, at),
    )
    (row,) = await tx.rows("SELECT * FROM item WHERE kind = ? AND name = ?", (kind, name))
    return Item(*row)


async def items(db: Reader, kind: Kind) -> list[Item]:
    rows = await db.rows("SELECT * FROM item WHERE kind = ? ORDER BY id", (kind,))
    return [Item(*row) for row in rows]


async def in_use(db: Reader, ids: Collection[int]) -> dict[int, Item]:
    """Those of the items that still exist, and the regex sets, which every scene uses."""
    rows = await db.rows(
        "SELECT * FROM item WHERE kind = 'regex' OR id IN (SELECT value FROM json_each(?))"
        " ORDER BY id",
        (json.dumps(list(ids)),),
    )
    return {row["id"]: Item(*row) for row in rows}


async def body(db: Reader, version: str) -> str:
    (row,) = await db.rows("SELECT body FROM version WHERE hash = ?", (version,))
    return str(row["body"])


async def remove(tx: Transaction, item_id: int) -> None:
    """Its versions stay, because turns name them."""
    await tx.execute("DELETE FROM item WHERE id = ?", (item_id,))
