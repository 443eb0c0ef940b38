"""An imported log's turns, many to a statement: each trip to the database's thread is slow."""

from collections.abc import Sequence
from typing import Any

from .database import Transaction

_LAST_ID = "SELECT ifnull(max(seq), 0) FROM sqlite_sequence WHERE name = ?"


async def add_turns(
    tx: Transaction,
    scene_id: int,
    story_id: int,
    parent_id: int | None,
    turns: Sequence[dict[str, Any]],
) -> int:
    """Each follows the one before, on a new move. Returns the id of the last.

    `is_delta` says that a turn's `details` are compressed against those of the first.
    """
    (last_move,) = await tx.column(_LAST_ID, ("move",))
    (last_turn,) = await tx.column(_LAST_ID, ("turn",))
    for place, turn in enumerate(turns, start=1):
        turn.update(scene=scene_id, story=story_id, parent=parent_id, base=last_turn + 1)
        turn.update(move=last_move + place, id=(parent_id := last_turn + place))
    for sql in (
        """INSERT INTO move (id, scene_id, story_id, parent_id, depth, input, cue)
           VALUES (:move, :scene, :story, :parent, :depth, :input, '')""",
        """INSERT INTO turn (id, scene_id, move_id, take, lines, reply, shown, window_start,
               details, base_id, at, speaker, is_hidden)
           VALUES (:id, :scene, :move, 1, :lines, :reply, nullif(:shown, :reply), 0,
               :details, iif(:is_delta, :base, NULL), :at, :speaker, :is_hidden)""",
        "INSERT INTO take VALUES (:move, 1, :id)",
    ):
        await tx.execute_many(sql, turns)
    await tx.execute_many(
        """INSERT INTO post (
               scene_id, move_id, message_id, player_id, name, is_operator, text, at, status)
           VALUES (?, ?, ?, '', ?, 0, ?, ?, 'played')""",
        (
            (scene_id, turn["move"], f"log:{turn['id']}:{place}", name, text, turn["at"])
            for turn in turns
            for place, (name, text) in enumerate(turn["posts"])
        ),
    )
    return int(last_turn) + len(turns)
