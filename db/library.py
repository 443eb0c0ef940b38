"""Imported files: named items, each pointing at an immutable version."""

import json
from collections.abc import Collection
from dataclasses import dataclass, replace
from typing import Literal

from .database import DatabaseReader, Transaction

ItemKind = Literal["preset", "card", "lorebook", "regex"]

PRIVATE_KINDS = ("card", "lorebook")  # The others are for every chat.

_ITEMS = """SELECT id, kind, name, version, imported_at, adult,
    (SELECT shared FROM item_identity WHERE item_identity.id = item.id),
    ifnull((SELECT player_id FROM item_owner WHERE item_id = item.id), '') FROM item"""
_AMONG = "IN (SELECT value FROM json_each(?))"


@dataclass(frozen=True)
class LibraryItem:
    """An imported file, at one of its versions. Scenes name it by its id."""

    id: int
    kind: ItemKind
    name: str
    version: str
    imported_at: float
    is_adult: bool = False
    is_shared: bool = False
    owner: str = ""  # The player who brought it. The operators' have none.


@dataclass(frozen=True)
class ItemIdentity:
    """What an item's next version is known by. A deleted card still has one, with no name."""

    id: int
    kind: ItemKind
    title: str  # The name that the file asked for.
    source: str  # The file's name.
    version: str
    name: str  # The name that it is kept under.


async def put(
    tx: Transaction,
    new: ItemIdentity,
    fingerprint: str,
    body: str,
    importer: str,
    at: float,
    *,
    is_adult: bool,
) -> LibraryItem:
    """Update or restore the item of that id, or add one if the id is 0."""
    await tx.execute("INSERT OR IGNORE INTO version VALUES (?, ?)", (new.version, body))
    await tx.execute(
        "INSERT INTO item_history SELECT id, version, imported_at FROM item"
        " WHERE id = ? AND version != ?",
        (new.id, new.version),
    )
    added = await tx.insert(
        "INSERT INTO item (id, kind, name, version, imported_at, importer, adult)"
        " VALUES (?, ?, ?, ?, ?, ?, ?) ON CONFLICT (id) DO UPDATE SET (version, imported_at, adult)"
        " = (excluded.version, excluded.imported_at, excluded.adult)",
        (new.id or None, new.kind, new.name, new.version, at, importer, is_adult),
    )
    await tx.execute(
        "INSERT INTO item_identity VALUES (?, ?, ?, ?, ?, ?, 0) ON CONFLICT (id) DO UPDATE"
        " SET (source, version, fingerprint)"
        " = (excluded.source, excluded.version, excluded.fingerprint)",
        (new.id or added, new.kind, new.title, new.source, new.version, fingerprint),
    )
    (row,) = await tx.rows(f"{_ITEMS} WHERE id = ?", (new.id or added,))
    return LibraryItem(*row)


async def history(db: DatabaseReader, item: LibraryItem) -> list[LibraryItem]:
    """The item at its earlier versions, the latest first."""
    sql = "SELECT version, imported_at FROM item_history WHERE item_id = ? ORDER BY rowid DESC"
    rows = await db.rows(sql, (item.id,))
    return [replace(item, version=version, imported_at=at) for version, at in rows]


async def restore(tx: Transaction, earlier: LibraryItem) -> None:
    """Go back to the first of `history`. Its fingerprint is made again when it is needed."""
    sql = "UPDATE item SET version = ?, imported_at = ? WHERE id = ?"
    await tx.execute(sql, (earlier.version, earlier.imported_at, earlier.id))
    sql = "UPDATE item_identity SET version = ?, fingerprint = NULL WHERE id = ?"
    await tx.execute(sql, (earlier.version, earlier.id))
    last = "SELECT max(rowid) FROM item_history WHERE item_id = ?"
    await tx.execute(f"DELETE FROM item_history WHERE rowid = ({last})", (earlier.id,))


async def put_picture(tx: Transaction, item_id: int, media_type: str, data: bytes) -> None:
    sql = "INSERT OR REPLACE INTO item_picture VALUES (?, ?, ?)"
    await tx.execute(sql, (item_id, media_type, data))


async def picture(db: DatabaseReader, item_id: int) -> tuple[str, bytes] | None:
    """A card's picture, after its media type."""
    row = await db.row("SELECT media_type, data FROM item_picture WHERE item_id = ?", (item_id,))
    return (row["media_type"], row["data"]) if row else None


async def identities(db: DatabaseReader, kind: ItemKind) -> list[ItemIdentity]:
    rows = await db.rows(
        "SELECT id, own.kind, title, source, own.version, ifnull(name, '')"
        " FROM item_identity AS own LEFT JOIN item USING (id) WHERE own.kind = ?",
        (kind,),
    )
    return [ItemIdentity(*row) for row in rows]


async def fingerprint(db: DatabaseReader, item_id: int) -> str | None:
    row = await db.row("SELECT fingerprint FROM item_identity WHERE id = ?", (item_id,))
    return row[0] if row else None


async def fill_fingerprint(tx: Transaction, item_id: int, made: str) -> None:
    sql = "UPDATE item_identity SET fingerprint = ? WHERE id = ? AND fingerprint IS NULL"
    await tx.execute(sql, (made, item_id))


async def items(db: DatabaseReader, kind: ItemKind) -> list[LibraryItem]:
    rows = await db.rows(f"{_ITEMS} WHERE kind = ? ORDER BY id", (kind,))
    return [LibraryItem(*row) for row in rows]


async def in_use(db: DatabaseReader, ids: Collection[int]) -> dict[int, LibraryItem]:
    """Those of the items that still exist."""
    sql = f"{_ITEMS} WHERE id {_AMONG} ORDER BY id"
    rows = await db.rows(sql, (json.dumps(list(ids)),))
    return {row["id"]: LibraryItem(*row) for row in rows}


async def body(db: DatabaseReader, version: str) -> str:
    (row,) = await db.rows("SELECT body FROM version WHERE hash = ?", (version,))
    return str(row["body"])


async def remove(tx: Transaction, item_id: int) -> None:
    """Its versions stay, because turns name them. A card leaves its identity as a tombstone."""
    await tx.execute("DELETE FROM item_identity WHERE id = ? AND kind != 'card'", (item_id,))
    await tx.execute("DELETE FROM item WHERE id = ?", (item_id,))


async def open_to(db: DatabaseReader, chat_id: str) -> set[int]:
    """The cards and lorebooks that everybody in that chat may know of."""
    sql = """SELECT id FROM item_identity WHERE shared
        UNION SELECT item_id FROM item_grant WHERE chat_id = ?"""
    return set(await db.column(sql, (chat_id,)))


async def grant(tx: Transaction, ids: Collection[int], chat_id: str) -> None:
    sql = f"INSERT OR IGNORE INTO item_grant SELECT id, ? FROM item_identity WHERE id {_AMONG}"
    await tx.execute(sql, (chat_id, json.dumps(list(ids))))


async def granted_chats(db: DatabaseReader, ids: Collection[int]) -> set[str]:
    sql = f"SELECT chat_id FROM item_grant WHERE item_id {_AMONG}"
    return set(await db.column(sql, (json.dumps(list(ids)),)))


async def revoke(tx: Transaction, ids: Collection[int], chat_ids: Collection[str]) -> None:
    sql = f"DELETE FROM item_grant WHERE item_id {_AMONG} AND chat_id {_AMONG}"
    await tx.execute(sql, (json.dumps(list(ids)), json.dumps(list(chat_ids))))


async def set_shared(tx: Transaction, ids: Collection[int], shared: bool) -> None:
    sql = f"UPDATE item_identity SET shared = ? WHERE id {_AMONG}"
    await tx.execute(sql, (shared, json.dumps(list(ids))))
