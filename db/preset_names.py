"""What the presets' styles and entries are called. `library/indexing.py` fills it."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple
from zlib import crc32

from ..unicode import folded
from .database import DatabaseReader, Transaction
from .library import remembered

_ITEM = """CROSS JOIN indexed_preset ON indexed_preset.id = preset
    CROSS JOIN item ON item.version = indexed_preset.version AND +kind = 'preset'"""


class StyleName(NamedTuple):
    """A style, as far as a list of them needs to know it."""

    identifier: str
    name: str
    shown: str
    is_adult: bool


async def put(
    tx: Transaction, version: str, styles: Sequence[StyleName], entry_words: Iterable[str]
) -> None:
    """Nothing happens if the version is indexed already, or gone."""
    sql = """INSERT OR IGNORE INTO indexed_preset (version) SELECT hash FROM version WHERE hash = ?
        RETURNING id"""
    for key in await tx.column(sql, (version,)):
        await tx.execute_many(
            "INSERT INTO style_name VALUES (?, ?, ?, ?, ?, ?, ?)",
            ((key, place, folded(style.name), *style) for place, style in enumerate(styles)),
        )
        checksums = {(key, _checksum(word)) for word in entry_words}
        await tx.execute_many("INSERT INTO entry_key VALUES (?, ?)", checksums)
        await tx.execute("UPDATE library_stamp SET stamp = random()")


async def unindexed(db: DatabaseReader) -> list[int]:
    """The ids of presets. There are some only for a while after a migration or a kill."""
    sql = """SELECT id FROM item
        WHERE kind = 'preset' AND version NOT IN (SELECT version FROM indexed_preset)"""
    return await remembered(db, sql, (), int)


async def styles(db: DatabaseReader) -> list[tuple[str, int, StyleName]]:
    """Each after its folded name and its preset's id."""
    sql = f"""SELECT folded, item.id, identifier, style_name.name, shown, style_name.adult
        FROM style_name {_ITEM} ORDER BY item.id, place"""
    return await remembered(db, sql, (), lambda name, key, *style: (name, key, StyleName(*style)))


async def with_entry(db: DatabaseReader, word: str, limit: int) -> list[int]:
    """The presets that very likely have an entry of just that name or identifier."""
    sql = f"SELECT item.id FROM entry_key {_ITEM} WHERE checksum = ? ORDER BY item.id LIMIT ?"
    return await db.column(sql, (_checksum(word), limit))


def _checksum(word: str) -> int:
    return crc32(word.encode())
