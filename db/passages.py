"""Memory's index: passages, their search terms and their embeddings' codes.

All scenes share one FTS5 table. A term is stored as a prefix of the scene's own and a hash under
the scene's secret key. The prefix keeps a search away from other scenes. The hash lets a scene be
erased at once: FTS5 keeps a deleted term in the file until some later merge, but without the key
it is no word any more.
"""

import json
import secrets
from base64 import b32encode
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass
from hashlib import blake2s
from typing import Literal

from .database import Database, DatabaseReader, Row, Transaction

PassageKind = Literal["input", "reply", "pin", "summary"]

SWEEP_SIZE = 5000  # Terms of erased scenes that one write deletes: about six turns' worth.
MERGE_PAGES = 32
PAGES_A_SWEEP = 50  # An index that is larger for each sweep would lose too little by a rewrite.
_NUMBER_BITS = 24

_JOINS = """
    LEFT JOIN turn ON passage.kind IN ('input', 'reply') AND turn.id = owner_id
    LEFT JOIN move ON move.id = turn.move_id
    LEFT JOIN note ON passage.kind IN ('pin', 'summary') AND note.id = owner_id"""
_SOURCE = "coalesce(note.text, iif(passage.kind = 'input', input, coalesce(shown, reply)))"
_PASSAGE = f"""passage.id, passage.kind, owner_id, coalesce(note.first_depth, move.depth),
    coalesce(note.depth, move.depth), {_SOURCE}, start, stop"""
_ERASED = "SELECT id, swept_to FROM terms_key WHERE scene_id IS NULL LIMIT 1"
_DELETE_CODES = """DELETE FROM passage_code
    WHERE embedder_id IN (SELECT id FROM embedder) AND passage_id BETWEEN ? AND ?"""


@dataclass(frozen=True)
class NewPassage:
    """A stretch of a turn's or a note's text to index, with its search terms."""

    kind: PassageKind
    owner_id: int
    start: int
    stop: int
    terms: Collection[str]


@dataclass(frozen=True)
class Passage:
    """An indexed stretch of a turn or a note, read together with the text around it."""

    id: int
    kind: PassageKind
    owner_id: int  # The turn or the note.
    first_depth: int
    depth: int
    source: str  # The whole text that it is part of.
    start: int
    stop: int

    @property
    def text(self) -> str:
        return self.source[self.start : self.stop]


@dataclass(frozen=True)
class _Key:
    """What turns one scene's terms into those that are stored."""

    id: int
    secret: bytes

    def hashed(self, terms: Iterable[str]) -> str:
        """Part of the format. Among 200,000 terms, one in 5,000 shares its hash with another."""
        hashes = (blake2s(term.encode(), key=self.secret, digest_size=5).digest() for term in terms)
        return " ".join(f"{self.id}x{b32encode(each)[:6].decode()}" for each in hashes)


def id_range(scene_id: int) -> tuple[int, int]:
    """A scene's passages are numbered on from the first of these, which is not used itself."""
    return scene_id << _NUMBER_BITS, ((scene_id + 1) << _NUMBER_BITS) - 1


async def count(db: DatabaseReader, scene_id: int) -> int:
    base, end = id_range(scene_id)
    rows = await db.rows("SELECT max(id) FROM passage WHERE id BETWEEN ? AND ?", (base, end))
    return int(rows[0][0] or base) - base


async def add(tx: Transaction, scene_id: int, new: Sequence[NewPassage]) -> None:
    if not (key := await _key(tx, scene_id)):
        secret = secrets.token_bytes(16)
        sql = "INSERT INTO terms_key (scene_id, secret) VALUES (?, ?)"
        key = _Key(await tx.insert(sql, (scene_id, secret)), secret)
    numbered = list(enumerate(new, id_range(scene_id)[0] + await count(tx, scene_id) + 1))
    await tx.execute_many(
        "INSERT INTO passage VALUES (?, ?, ?, ?, ?)",
        ((id_, p.kind, p.owner_id, p.start, p.stop) for id_, p in numbered),
    )
    await tx.execute_many(
        "INSERT INTO terms (rowid, hashes) VALUES (?, ?)",
        ((id_, key.hashed(p.terms)) for id_, p in numbered),
    )
    await _sweep(tx)
    # A search looks into each segment of the index. Left alone, FTS5 lets twice as many gather.
    await tx.execute("INSERT INTO terms (terms, rank) VALUES ('merge', ?)", (MERGE_PAGES,))


async def erase(tx: Transaction, scene_id: int) -> None:
    """Destroy the scene's key. Later writes delete its terms, which takes too long for one."""
    await tx.execute(
        "UPDATE terms_key SET scene_id = NULL, secret = NULL WHERE scene_id = ?", (scene_id,)
    )
    await tx.execute("DELETE FROM passage WHERE id BETWEEN ? AND ?", id_range(scene_id))
    await tx.execute(_DELETE_CODES, id_range(scene_id))


async def clear_away(db: Database) -> None:
    """Delete all that erased scenes have left, in writes so short that play goes on between."""
    sweeps = 0
    while await db.row(_ERASED):
        async with db.transaction() as tx:
            await _sweep(tx)
        sweeps += 1
    is_larger = "SELECT 1 FROM terms_data LIMIT 1 OFFSET ?"
    if not sweeps or await db.row(is_larger, (sweeps * PAGES_A_SWEEP,)):
        return
    # A deleted term takes room until all segments are merged. A negative count begins that.
    pages = -MERGE_PAGES
    while True:
        async with db.transaction() as tx:
            (before,) = await tx.column("SELECT total_changes()")
            await tx.execute("INSERT INTO terms (terms, rank) VALUES ('merge', ?)", (pages,))
            if (await tx.column("SELECT total_changes()"))[0] - before < 2:  # FTS5's "no work".
                return
        pages = MERGE_PAGES


async def unindex(tx: Transaction, scene_id: int, old: Sequence[NewPassage]) -> None:
    """Take passages out of both searches. Their rows stay, so that no id is used twice."""
    if not (key := await _key(tx, scene_id)):
        return
    for passage in old:
        sql = "SELECT id FROM passage WHERE kind = ? AND owner_id = ? AND start = ?"
        for id_ in await tx.column(sql, (passage.kind, passage.owner_id, passage.start)):
            await _delete_terms(tx, json.dumps({id_: key.hashed(passage.terms)}))
            await tx.execute(_DELETE_CODES, (id_, id_))


async def indexed_depth(db: DatabaseReader, scene_id: int) -> int:
    """Turns are indexed from the root down, so all before the last indexed one are too."""
    row = await db.row(
        """SELECT depth FROM path WHERE scene_id = ? AND EXISTS (
               SELECT 1 FROM passage WHERE owner_id = turn_id AND kind IN ('input', 'reply')
           ) ORDER BY depth DESC LIMIT 1""",
        (scene_id,),
    )
    return int(row[0]) if row else -1


async def unindexed_notes(db: DatabaseReader, scene_id: int) -> list[Row]:
    """Rows of kind, id and text. There are some only after a damaged index was emptied."""
    return await db.rows(
        """SELECT kind, id, text FROM note WHERE scene_id = ? AND text != '' AND NOT EXISTS (
               SELECT 1 FROM passage WHERE owner_id = note.id AND passage.kind = note.kind)""",
        (scene_id,),
    )


async def postings(
    db: DatabaseReader, scene_id: int, searches: Sequence[Sequence[str]], limit: int
) -> list[list[int]]:
    """For each search, the newest passages that have all of its terms."""
    if not (key := await _key(db, scene_id)):
        return [[] for _ in searches]
    rows = await db.rows(
        """SELECT (SELECT json_group_array(rowid) FROM (
               SELECT rowid FROM terms WHERE terms MATCH search.value ORDER BY rowid DESC LIMIT ?
           )) FROM json_each(?) AS search""",
        (limit, json.dumps([key.hashed(terms) for terms in searches])),
    )
    return [json.loads(row[0]) for row in rows]


async def on_path(
    db: DatabaseReader, scene_id: int, ids: Sequence[int], before_depth: int, limit: int
) -> list[Passage]:
    """The first `limit` of these that the current story holds. A pin holds at any depth."""
    rows = await db.rows(
        f"""SELECT {_PASSAGE} FROM json_each(:ids) AS wanted
            CROSS JOIN passage ON passage.id = wanted.value {_JOINS}
            WHERE EXISTS (
                SELECT 1 FROM path WHERE turn_id = turn.id AND scene_id = :scene
                AND (depth < :before OR turn.is_hidden)
            ) OR EXISTS (
                SELECT 1 FROM live_note WHERE id = note.id AND scene_id = :scene AND text != ''
                AND (kind = 'pin' OR depth < :before)
            ) LIMIT :limit""",
        {"ids": json.dumps(ids), "scene": scene_id, "before": before_depth, "limit": limit},
    )
    return [Passage(*row) for row in rows]


async def embedders(db: DatabaseReader, name: str) -> list[tuple[int, bytes]]:
    rows = await db.rows("SELECT id, centre FROM embedder WHERE name = ?", (name,))
    return [(row[0], row[1]) for row in rows]


async def add_embedder(tx: Transaction, name: str, centre: bytes) -> int:
    return await tx.insert("INSERT INTO embedder (name, centre) VALUES (?, ?)", (name, centre))


async def without_codes(
    db: DatabaseReader, scene_id: int, embedder_id: int, limit: int
) -> list[Passage]:
    """Passages are embedded in the order of their ids, so these follow the last one that is."""
    base, end = id_range(scene_id)
    rows = await db.rows(
        f"""SELECT {_PASSAGE} FROM passage {_JOINS}
            WHERE passage.id <= :end AND passage.id > (
                SELECT coalesce(max(passage_id), :base) FROM passage_code
                WHERE embedder_id = :embedder AND passage_id BETWEEN :base AND :end
            ) AND {_SOURCE} != '' ORDER BY passage.id LIMIT :limit""",
        {"base": base, "end": end, "embedder": embedder_id, "limit": limit},
    )
    return [Passage(*row) for row in rows]


async def add_codes(tx: Transaction, embedder_id: int, new: Iterable[tuple[int, bytes]]) -> None:
    await tx.execute_many(
        "INSERT INTO passage_code SELECT ?, id, ? FROM passage WHERE id = ?",
        ((embedder_id, code, passage_id) for passage_id, code in new),
    )


async def codes(
    db: DatabaseReader, scene_id: int, embedder_id: int, after_id: int, limit: int
) -> list[tuple[int, bytes]]:
    base, end = id_range(scene_id)
    rows = await db.rows(
        """SELECT passage_id, code FROM passage_code
           WHERE embedder_id = ? AND passage_id > ? AND passage_id <= ?
           ORDER BY passage_id LIMIT ?""",
        (embedder_id, max(base, after_id), end, limit),
    )
    return [(row[0], row[1]) for row in rows]


async def _key(db: DatabaseReader, scene_id: int) -> _Key | None:
    row = await db.row("SELECT id, secret FROM terms_key WHERE scene_id = ?", (scene_id,))
    return _Key(*row) if row else None


async def _sweep(tx: Transaction) -> None:
    """Delete the next few terms that an erased scene has left."""
    if not (row := await tx.row(_ERASED)):
        return
    key_id, swept_to = row
    # As one text: thousands of rows would bring on the garbage collector, which stops the loop.
    ((found, last),) = await tx.rows(
        """SELECT json_group_object(CAST(doc AS TEXT), hashes), max(last) FROM (
               SELECT doc, group_concat(term, ' ') AS hashes, max(term) AS last FROM (
                   SELECT doc, term FROM terms_listed WHERE term >= ? AND term < ? LIMIT ?
               ) GROUP BY doc ORDER BY doc)""",
        (swept_to or f"{key_id}x", f"{key_id}y", SWEEP_SIZE),
    )
    if last:
        await _delete_terms(tx, found)
        await tx.execute("UPDATE terms_key SET swept_to = ? WHERE id = ?", (last, key_id))
    else:
        await tx.execute("DELETE FROM terms_key WHERE id = ?", (key_id,))


async def _delete_terms(tx: Transaction, hashes_by_id: str) -> None:
    """`hashes_by_id` is a JSON object."""
    # FTS5 counts each delete as a row less, though a passage may go in several parts, and calls
    # itself corrupt below zero. An empty row for each keeps the count up, and takes no room.
    await tx.execute("INSERT INTO terms (rowid) SELECT key + 0 FROM json_each(?)", (hashes_by_id,))
    await tx.execute(
        "INSERT INTO terms (terms, rowid, hashes)"
        " SELECT 'delete', key + 0, value FROM json_each(?)",
        (hashes_by_id,),
    )
