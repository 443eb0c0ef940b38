"""Memory's index: passages, their search terms and their embeddings' codes.

Each scene has an FTS5 table of its own, made with its first passage. A search then reads nothing
of another scene, and erasing a story drops a table: out of a shared one, its terms would have to
be deleted one by one, and all the rest merged, while every other writer waits.
"""

import json
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass
from typing import Literal

from .database import DatabaseReader, Transaction

PassageKind = Literal["input", "reply", "pin", "summary"]

_NUMBER_BITS = 24

_JOINS = """
    LEFT JOIN turn ON passage.kind IN ('input', 'reply') AND turn.id = owner_id
    LEFT JOIN move ON move.id = turn.move_id
    LEFT JOIN note ON passage.kind IN ('pin', 'summary') AND note.id = owner_id"""
_SOURCE = "coalesce(note.text, iif(passage.kind = 'input', input, coalesce(shown, reply)))"
_PASSAGE = f"""passage.id, passage.kind, owner_id, coalesce(note.first_depth, move.depth),
    coalesce(note.depth, move.depth), {_SOURCE}, start, stop"""


@dataclass(frozen=True)
class NewPassage:
    kind: PassageKind
    owner_id: int
    start: int
    stop: int
    terms: Collection[str]


@dataclass(frozen=True)
class Passage:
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


def id_range(scene_id: int) -> tuple[int, int]:
    """A scene's passages are numbered on from the first of these, which is not used itself."""
    return scene_id << _NUMBER_BITS, ((scene_id + 1) << _NUMBER_BITS) - 1


async def count(db: DatabaseReader, scene_id: int) -> int:
    base, end = id_range(scene_id)
    rows = await db.rows("SELECT max(id) FROM passage WHERE id BETWEEN ? AND ?", (base, end))
    return int(rows[0][0] or base) - base


async def add(tx: Transaction, scene_id: int, new: Sequence[NewPassage]) -> None:
    earlier, index = await count(tx, scene_id), _index(scene_id)
    if not earlier:
        await tx.execute(
            f"""CREATE VIRTUAL TABLE IF NOT EXISTS {index}
                USING fts5(terms, content = '', columnsize = 0, detail = none, tokenize = ascii)"""
        )
    numbered = list(enumerate(new, id_range(scene_id)[0] + earlier + 1))
    await tx.execute_many(
        "INSERT INTO passage VALUES (?, ?, ?, ?, ?)",
        ((id_, p.kind, p.owner_id, p.start, p.stop) for id_, p in numbered),
    )
    await tx.execute_many(
        f"INSERT INTO {index} (rowid, terms) VALUES (?, ?)",
        ((id_, " ".join(p.terms)) for id_, p in numbered),
    )


async def erase(tx: Transaction, scene_id: int) -> None:
    await tx.execute(f"DROP TABLE IF EXISTS {_index(scene_id)}")
    await tx.execute("DELETE FROM passage WHERE id BETWEEN ? AND ?", id_range(scene_id))
    await tx.execute(
        """DELETE FROM passage_code
           WHERE embedder_id IN (SELECT id FROM embedder) AND passage_id BETWEEN ? AND ?""",
        id_range(scene_id),
    )


async def unindex(tx: Transaction, scene_id: int, old: Sequence[NewPassage]) -> None:
    """Take passages out of both searches. Their rows stay, so that no id is used twice."""
    found = "FROM passage WHERE kind = ? AND owner_id = ? AND start = ?"
    index = _index(scene_id)
    for passage in old:
        key = (passage.kind, passage.owner_id, passage.start)
        await tx.execute(
            f"INSERT INTO {index} ({index}, terms, rowid) SELECT 'delete', ?, id {found}",
            (" ".join(passage.terms), *key),
        )
        await tx.execute(
            f"""DELETE FROM passage_code WHERE embedder_id IN (SELECT id FROM embedder)
                AND passage_id IN (SELECT id {found})""",
            key,
        )


async def indexed_depth(db: DatabaseReader, scene_id: int) -> int:
    """Turns are indexed from the root down, so all before the last indexed one are too."""
    row = await db.row(
        """SELECT depth FROM path WHERE scene_id = ? AND EXISTS (
               SELECT 1 FROM passage WHERE owner_id = turn_id AND kind IN ('input', 'reply')
           ) ORDER BY depth DESC LIMIT 1""",
        (scene_id,),
    )
    return int(row[0]) if row else -1


async def postings(
    db: DatabaseReader, scene_id: int, searches: Sequence[Sequence[str]], limit: int
) -> list[list[int]]:
    """For each search, the newest passages that have all of its terms. The scene must have some."""
    quoted = [" ".join(map(_quoted, terms)) for terms in searches]
    rows = await db.rows(
        f"""SELECT (SELECT json_group_array(rowid) FROM (
               SELECT rowid FROM {_index(scene_id)} WHERE {_index(scene_id)} MATCH search.value
               ORDER BY rowid DESC LIMIT ?
           )) FROM json_each(?) AS search""",
        (limit, json.dumps(quoted, ensure_ascii=False)),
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
                SELECT 1 FROM path WHERE turn_id = turn.id AND scene_id = :scene AND depth < :before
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


def _index(scene_id: int) -> str:
    return f"terms_{scene_id:d}"


def _quoted(term: str) -> str:
    return '"' + term.replace('"', '""') + '"'
