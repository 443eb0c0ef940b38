"""Imported files: named items, each pointing at an immutable version."""

import json
from collections.abc import Collection
from dataclasses import dataclass
from typing import Literal

from .database import DatabaseReader, Transaction

ItemKind = Literal["preset", "card", "lorebook", "regex"]


@dataclass(frozen=True)
class LibraryItem:
    id: int
    kind: ItemKind
    name: str
    version: str
    imported_at: float


async def put(
    tx: Transaction, kind: ItemKind, name: str, version: str, body: str, at: float
) -> LibraryItem:
    await tx.execute("INSERT OR IGNORE INTO version VALUES (?, ?)", (version, body))
    await tx.execute(
        "INSERT INTO item (kind, name, version, imported_at) VALUES (?, ?, ?, ?)"
        " ON CONFLICT (kind, name)"
        " DO UPDATE SET version = excluded.version, imported_at = excluded.imported_at",
        (kind, name, version, at),
    )
    (row,) = await tx.rows("SELECT * FROM item WHERE kind = ? AND name = ?", (kind, name))
    return LibraryItem(*row)


async def items(db: DatabaseReader, kind: ItemKind) -> list[LibraryItem]:
    rows = await db.rows("SELECT * FROM item WHERE kind = ? ORDER BY id", (kind,))
    return [LibraryItem(*row) for row in rows]


async def in_use(db: DatabaseReader, ids: Collection[int]) -> dict[int, LibraryItem]:
    """Those of the items that still exist, and the regex sets, which every scene uses."""
    rows = await db.rows(
        "SELECT * FROM item WHERE kind = 'regex' OR id IN (SELECT value FROM json_each(?))"
        " ORDER BY id",
        (json.dumps(list(ids)),),
    )
    return {row["id"]: LibraryItem(*row) for row in rows}


async def body(db: DatabaseReader, version: str) -> str:
    (row,) = await db.rows("SELECT body FROM version WHERE hash = ?", (version,))
    return str(row["body"])


async def remove(tx: Transaction, item_id: int) -> None:
    """Its versions stay, because turns name them."""
    await tx.execute("DELETE FROM item WHERE id = ?", (item_id,))
