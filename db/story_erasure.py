"""Delete one story, from its end to its root, in steps that each leave a whole, shorter story."""

import json
from collections.abc import Sequence

from .database import DatabaseReader, Transaction
from .memory import MemoryNote, TurnText

_TURNS_OF_STORY = (
    "(SELECT turn.id FROM move JOIN turn ON move_id = move.id WHERE story_id = :story)"
)
_MOVES = "(SELECT value FROM json_each(:moves))"
_TURNS = f"(SELECT id FROM turn WHERE move_id IN {_MOVES})"
_NOTES = f"note WHERE scene_id = :scene AND (turn_id IN {_TURNS} OR move_id IN {_MOVES})"


async def traces_built_on(db: DatabaseReader, scene_id: int, story_id: int) -> list[int]:
    """Other stories' traces that are compressed against one of this story's."""
    return await db.column(
        f"""SELECT turn_id FROM trace WHERE scene_id = :scene
            AND base_id IN {_TURNS_OF_STORY} AND turn_id NOT IN {_TURNS_OF_STORY}""",
        {"scene": scene_id, "story": story_id},
    )


async def detach(tx: Transaction, scene_id: int, story_id: int, whole: dict[int, bytes]) -> None:
    """Drop all that points into it. `whole` holds `traces_built_on`, each compressed alone."""
    await tx.execute_many(
        "UPDATE trace SET base_id = NULL, body = ? WHERE turn_id = ?",
        [(body, turn_id) for turn_id, body in whole.items()],
    )
    for table in ("path", "save", "form", "unsent", "trace"):
        await tx.execute(
            f"DELETE FROM {table} WHERE scene_id = :scene AND turn_id IN {_TURNS_OF_STORY}",
            {"scene": scene_id, "story": story_id},
        )
    # These never became a move, so nothing says for which story they were typed.
    await tx.execute("DELETE FROM post WHERE scene_id = ? AND status = 'dropped'", (scene_id,))


async def last_moves(db: DatabaseReader, story_id: int, limit: int) -> list[int]:
    """The story's newest moves, which can go first: no other move follows them."""
    sql = "SELECT id FROM move WHERE story_id = ? ORDER BY id DESC LIMIT ?"
    return await db.column(sql, (story_id, limit))


async def indexed_turns(db: DatabaseReader, moves: Sequence[int]) -> list[TurnText]:
    rows = await db.rows(
        f"""SELECT turn.id, depth, input, coalesce(shown, reply)
            FROM turn JOIN move ON move.id = move_id WHERE move_id IN {_MOVES} AND EXISTS (
                SELECT 1 FROM passage WHERE owner_id = turn.id AND kind IN ('input', 'reply'))""",
        {"moves": json.dumps(moves)},
    )
    return [TurnText(*row) for row in rows]


async def notes(db: DatabaseReader, scene_id: int, moves: Sequence[int]) -> list[MemoryNote]:
    sql = f"SELECT id, kind, first_depth, depth, text FROM {_NOTES}"
    rows = await db.rows(sql, {"scene": scene_id, "moves": json.dumps(moves)})
    return [MemoryNote(*row) for row in rows]


async def delete_moves(tx: Transaction, scene_id: int, story_id: int, moves: Sequence[int]) -> None:
    """Delete these moves with their turns, posts and notes, and the story once it is empty."""
    for sql in (
        f"DELETE FROM {_NOTES}",
        f"DELETE FROM post WHERE move_id IN {_MOVES}",
        f"DELETE FROM turn WHERE move_id IN {_MOVES}",
        f"DELETE FROM move WHERE id IN {_MOVES}",
        """UPDATE story SET head_id = (SELECT max(id) FROM turn WHERE move_id = (
               SELECT max(id) FROM move WHERE story_id = :story)) WHERE id = :story""",
        "DELETE FROM story WHERE id = :story AND head_id IS NULL",
    ):
        await tx.execute(sql, {"scene": scene_id, "story": story_id, "moves": json.dumps(moves)})
