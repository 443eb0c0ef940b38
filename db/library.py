"""Imported files: named items, each pointing at an immutable version."""

import json
from collections.abc import Callable, Collection, Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, Literal, TypeVar
from weakref import WeakKeyDictionary

from ..errors import UserError
from ..unicode import folded
from .database import DatabaseReader, Transaction

ItemKind = Literal["preset", "card", "lorebook", "regex"]

PRIVATE_KINDS = ("card", "lorebook")  # The others are for every chat.

_ITEMS = """SELECT id, kind, name, version, imported_at, adult,
    (SELECT shared FROM item_identity WHERE item_identity.id = item.id),
    ifnull((SELECT player_id FROM item_owner WHERE item_id = item.id), '') FROM item"""
_AMONG = "IN (SELECT value FROM json_each(?))"
_UNUSED_VERSIONS = """FROM version WHERE hash NOT IN (
    SELECT version FROM item UNION ALL SELECT version FROM item_history
    UNION ALL SELECT imported FROM item_revision
    UNION ALL SELECT version FROM item_identity WHERE fingerprint IS NULL)"""

T = TypeVar("T")

# By query, each after the library's stamp.
_answers = WeakKeyDictionary[DatabaseReader, dict[object, tuple[int, list[Any]]]]()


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

    @cached_property
    def folded_name(self) -> str:
        return folded(self.name)


@dataclass(frozen=True)
class ItemIdentity:
    """What an item's next version is known by. A deleted card still has one, with no name."""

    id: int
    kind: ItemKind
    title: str  # The name that the file asked for.
    source: str  # The file's name.
    version: str
    name: str  # The name that it is kept under.


async def remembered(
    db: DatabaseReader, sql: str, parameters: tuple[object, ...], make: Callable[..., T]
) -> list[T]:
    """For a query that reads only tables whose changes renew `library_stamp`."""
    (stamp,) = await db.column("SELECT stamp FROM library_stamp")
    answers = _answers.setdefault(db, {})
    then, answer = answers.get((sql, parameters), (None, []))
    if then != stamp:
        answer = [make(*row) for row in await db.rows(sql, parameters)]
        answers[sql, parameters] = stamp, answer  # If a write came between, it is never used.
    return list(answer)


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


async def mark_adult(tx: Transaction, item_id: int) -> None:
    await tx.execute("UPDATE item SET adult = 1 WHERE id = ?", (item_id,))


async def put_picture(tx: Transaction, item_id: int, media_type: str, data: bytes) -> None:
    sql = "INSERT OR REPLACE INTO item_picture VALUES (?, ?, ?)"
    await tx.execute(sql, (item_id, media_type, data))


async def picture(db: DatabaseReader, item_id: int) -> tuple[str, bytes] | None:
    """A card's picture, after its media type."""
    row = await db.row("SELECT media_type, data FROM item_picture WHERE item_id = ?", (item_id,))
    return (row["media_type"], row["data"]) if row else None


async def identities(db: DatabaseReader, kind: ItemKind) -> Iterator[ItemIdentity]:
    """Read as a few arrays, and made one at a time.

    Each file of a zip asks, and all those rows would soon set off a full garbage collection.
    """
    fields = ("id", "own.kind", "title", "source", "own.version", "ifnull(name, '')")
    (arrays,) = await db.rows(
        f"SELECT {', '.join(f'json_group_array({field})' for field in fields)}"
        " FROM item_identity AS own LEFT JOIN item USING (id) WHERE own.kind = ?",
        (kind,),
    )
    return map(ItemIdentity, *map(json.loads, arrays))


async def fingerprint(db: DatabaseReader, item_id: int) -> str | None:
    row = await db.row("SELECT fingerprint FROM item_identity WHERE id = ?", (item_id,))
    return row[0] if row else None


async def fill_fingerprint(tx: Transaction, item_id: int, made: str) -> None:
    sql = "UPDATE item_identity SET fingerprint = ? WHERE id = ? AND fingerprint IS NULL"
    await tx.execute(sql, (made, item_id))


async def items(db: DatabaseReader, kind: ItemKind) -> list[LibraryItem]:
    return await remembered(db, f"{_ITEMS} WHERE kind = ? ORDER BY id", (kind,), LibraryItem)


async def in_use(db: DatabaseReader, ids: Collection[int]) -> dict[int, LibraryItem]:
    """Those of the items that still exist."""
    sql = f"{_ITEMS} WHERE id {_AMONG} ORDER BY id"
    rows = await db.rows(sql, (json.dumps(list(ids)),))
    return {row["id"]: LibraryItem(*row) for row in rows}


async def body(db: DatabaseReader, version: str) -> str:
    if not (row := await db.row("SELECT body FROM version WHERE hash = ?", (version,))):
        raise UserError("storage.item_gone")
    return str(row["body"])


async def remove(tx: Transaction, item_id: int) -> None:
    """Its versions go too, and what scenes changed in it. A card leaves a tombstone."""
    await tx.execute("DELETE FROM item_identity WHERE id = ? AND kind != 'card'", (item_id,))
    await tx.execute("DELETE FROM item WHERE id = ?", (item_id,))
    await tx.execute("DELETE FROM earlier_edit WHERE preset_id = ?", (item_id,))
    for table in ("scene", "tuned_preset"):
        await tx.execute(
            f"""UPDATE {table} SET choices = json_remove(choices, :path)
                WHERE instr(choices, :key) AND json_type(choices, :path) IS NOT NULL""",
            {"key": f'"{item_id}"', "path": f'$.presets."{item_id}"'},
        )
    await drop_unused_versions(tx)


async def has_unused_versions(db: DatabaseReader) -> bool:
    return bool(await db.row(f"SELECT 1 {_UNUSED_VERSIONS} LIMIT 1"))


async def drop_unused_versions(tx: Transaction) -> None:
    await tx.execute(f"DELETE {_UNUSED_VERSIONS}")
    tx.must_shred = True


async def tombstones_with_text(db: DatabaseReader) -> list[ItemIdentity]:
    """Deleted cards that have no fingerprint yet, and so keep their last version."""
    rows = await db.rows(
        """SELECT id, kind, title, source, version, '' FROM item_identity
           JOIN version ON hash = version
           WHERE fingerprint IS NULL AND id NOT IN (SELECT id FROM item)"""
    )
    return [ItemIdentity(*row) for row in rows]


async def open_to(db: DatabaseReader, chat_id: str) -> set[int]:
    """The cards and lorebooks that everybody in that chat may know of."""
    shared = await remembered(db, "SELECT id FROM item_identity WHERE shared", (), int)
    sql = "SELECT item_id FROM item_grant WHERE chat_id = ?"
    return {*shared, *await db.column(sql, (chat_id,))}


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
