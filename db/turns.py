"""The tree of moves and turns, and the path through it that is the story."""

import json
from collections.abc import Mapping, Sequence
from typing import Any

from .database import DatabaseReader, Row, Transaction
from .deltas import compress, decompress

REBASE_EVERY = 32  # Turns. Snapshots drift from their base, and so their deltas grow.

_PATH = "FROM path JOIN turn ON turn.id = turn_id JOIN move ON move.id = turn.move_id"


async def turn(db: DatabaseReader, turn_id: int) -> dict[str, Any]:
    (row,) = await db.rows(
        """SELECT t.id, t.move_id, parent_id, depth, input, cue, preprocessed, t.take, t.revises_id,
               t.lines, t.reply, coalesce(t.shown, t.reply) AS shown, t.window_start, t.at,
               t.speaker, t.is_hidden, t.details AS snapshot, base.details AS base
           FROM turn AS t JOIN move ON move.id = t.move_id
           LEFT JOIN turn AS base ON base.id = t.base_id WHERE t.id = ?""",
        (turn_id,),
    )
    found = dict(row)
    base = found.pop("base")
    return found | {"snapshot": unpacked(row["snapshot"], base)}


async def head_id(db: DatabaseReader, scene_id: int) -> int | None:
    sql = "SELECT turn_id FROM path WHERE scene_id = ? ORDER BY depth DESC LIMIT 1"
    row = await db.row(sql, (scene_id,))
    return row[0] if row else None


async def history(db: DatabaseReader, scene_id: int, first: int, last: int) -> list[Row]:
    """The input and reply at each depth in the range, as prompts show them."""
    return await db.rows(
        f"SELECT path.depth, input, reply, speaker {_PATH} WHERE NOT is_hidden"
        " AND path.scene_id = ? AND path.depth BETWEEN ? AND ? ORDER BY path.depth",
        (scene_id, first, last),
    )


async def transcript(db: DatabaseReader, scene_id: int, depths: range) -> list[Row]:
    """Part of the story as players typed and read it: a row for each post and each reply."""
    wanted = "path.scene_id = :scene AND path.depth >= :start AND path.depth < :stop"
    return await db.rows(
        "SELECT path.depth, 0 AS is_reply, post.id, name, text, text AS stored, post.at, is_hidden"
        f" {_PATH} JOIN post ON post.move_id = move.id WHERE {wanted}"
        " UNION ALL SELECT path.depth, 1, 0, speaker, coalesce(shown, reply), reply, at, is_hidden"
        f" {_PATH} WHERE {wanted} AND reply != '' ORDER BY 1, 2, 3",
        {"scene": scene_id, "start": depths.start, "stop": depths.stop},
    )


async def snapshots(db: DatabaseReader, scene_id: int, depths: range) -> list[Row]:
    """Each depth, with what `unpacked` takes for the turn that first had its present reply."""
    return await db.rows(
        f"SELECT path.depth, told.details, base.details {_PATH} JOIN turn AS told ON told.id = ("
        "  SELECT min(id) FROM turn AS same WHERE same.move_id = turn.move_id"
        "  AND same.take = turn.take AND same.reply = turn.reply)"
        " LEFT JOIN turn AS base ON base.id = told.base_id"
        " WHERE path.scene_id = ? AND path.depth >= ? AND path.depth < ?",
        (scene_id, depths.start, depths.stop),
    )


def unpacked(details: bytes, base: bytes | None) -> Any:
    return json.loads(decompress(details, base and decompress(base)))


async def as_shown(db: DatabaseReader, head_id: int, first: int, last: int) -> list[Row]:
    """The turns at these depths on the way to a turn. `posts` is JSON: each one's name and text."""
    return await db.rows(
        """WITH RECURSIVE branch (depth, turn_id, parent_id) AS (
               SELECT :first + 1, NULL, :head UNION ALL
               SELECT move.depth, turn.id, move.parent_id FROM branch
               JOIN turn ON turn.id = branch.parent_id JOIN move ON move.id = move_id
               WHERE branch.depth > :first)
           SELECT turn.id, depth, coalesce(shown, reply) AS shown, at, speaker, is_hidden, (
               SELECT json_group_array(json_array(name, text))
               FROM (SELECT name, text FROM post WHERE move_id = turn.move_id ORDER BY id)
           ) AS posts FROM branch JOIN turn ON turn.id = turn_id
           WHERE depth BETWEEN :first AND :last ORDER BY depth""",
        {"head": head_id, "first": first, "last": last},
    )


async def exists(db: DatabaseReader, turn_id: int) -> bool:
    return await db.row("SELECT 1 FROM turn WHERE id = ?", (turn_id,)) is not None


async def add_move(
    tx: Transaction, scene_id: int, story_id: int | None, move: Mapping[str, Any]
) -> int:
    """With no `story_id`, it joins the story of the turn before."""
    return await tx.insert(
        """INSERT INTO move (scene_id, parent_id, depth, input, cue, story_id)
           VALUES (:scene, :parent_id, :depth, :input, :cue, coalesce(:story, (
               SELECT story_id FROM turn JOIN move ON move.id = move_id WHERE turn.id = :parent_id
           )))""",
        {**move, "scene": scene_id, "story": story_id},
    )


async def mark_undone(tx: Transaction, move_ids: Sequence[int]) -> None:
    await tx.execute_many(
        "UPDATE move SET is_undone = 1 WHERE id = ?", [(key,) for key in move_ids]
    )


async def is_on_path(db: DatabaseReader, turn_id: int) -> bool:
    return await db.row("SELECT 1 FROM path WHERE turn_id = ?", (turn_id,)) is not None


async def set_preprocessed(tx: Transaction, move_id: int, result: str | None) -> None:
    await tx.execute("UPDATE move SET preprocessed = ? WHERE id = ?", (result, move_id))


def packed(details: bytes, base: bytes) -> tuple[bytes, bool]:
    """Compressed, and whether against `base`, which has to save half."""
    alone = compress(details)
    if base and len(delta := compress(details, base)) < len(alone) / 2:
        return delta, True
    return alone, False


async def add_turn(tx: Transaction, scene_id: int, new: Mapping[str, Any], details: bytes) -> int:
    """Add a turn as what its take now shows. A take of None is the move's next."""
    base = await tx.row(
        "SELECT id, details FROM turn"
        " WHERE id = (SELECT coalesce(base_id, id) FROM turn WHERE id = ?)",
        (new["revises_id"] or new["parent_id"],),
    )
    like = decompress(base["details"]) if base and new["depth"] % REBASE_EVERY else b""
    details, is_delta = packed(details, like)
    base_id = base["id"] if base and is_delta else None
    turn_id = await tx.insert(
        "INSERT INTO turn (scene_id, move_id, take, revises_id, lines, reply, shown,"
        " window_start, details, base_id, at, speaker, is_hidden) VALUES (:scene, :move_id,"
        " coalesce(:take, (SELECT count(*) + 1 FROM take WHERE move_id = :move_id)), :revises_id,"
        " :lines, :reply, nullif(:shown, :reply), :window_start, :details, :base_id, :at,"
        " :speaker, :is_hidden)",
        {**new, "scene": scene_id, "details": details, "base_id": base_id},
    )
    await show(tx, turn_id)
    return turn_id


async def show(tx: Transaction, turn_id: int) -> None:
    await tx.execute(
        "REPLACE INTO take SELECT move_id, take, id FROM turn WHERE id = ?", (turn_id,)
    )


async def first_of(db: DatabaseReader, move_id: int) -> int:
    """The turn with which a move was stored."""
    (turn_id,) = await db.column("SELECT min(id) FROM turn WHERE move_id = ?", (move_id,))
    return int(turn_id)


async def takes(db: DatabaseReader, move_id: int) -> list[int]:
    return await db.column("SELECT turn_id FROM take WHERE move_id = ? ORDER BY number", (move_id,))


async def point_at(tx: Transaction, scene_id: int, turn_id: int) -> None:
    """Make the story end at a turn. Only the part that differs is written."""
    await show(tx, turn_id)
    await tx.execute(
        "DELETE FROM path WHERE scene_id = ? AND depth >"
        " (SELECT depth FROM move WHERE id = (SELECT move_id FROM turn WHERE id = ?))",
        (scene_id, turn_id),
    )
    await tx.execute(
        "WITH RECURSIVE branch (depth, turn_id, parent_id) AS ("
        " SELECT NULL, NULL, :turn UNION ALL"
        " SELECT move.depth, turn.id, move.parent_id FROM branch"
        " JOIN turn ON turn.id = branch.parent_id JOIN move ON move.id = turn.move_id"
        " WHERE NOT EXISTS (SELECT 1 FROM path WHERE path.turn_id = turn.id))"
        " REPLACE INTO path SELECT :scene, depth, turn_id FROM branch WHERE turn_id IS NOT NULL",
        {"scene": scene_id, "turn": turn_id},
    )
