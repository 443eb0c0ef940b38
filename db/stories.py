"""Stories: whose each is, who is in it, and where it was left."""

import json
from collections.abc import Sequence

from .database import DatabaseReader, Transaction


async def add(tx: Transaction, scene_id: int) -> int:
    sql = "INSERT INTO story (scene_id, keeper, played_at) VALUES (?, '', 0)"
    return await tx.insert(sql, (scene_id,))


async def set_head(tx: Transaction, turn_id: int, cards: Sequence[int], at: float) -> None:
    """A story belongs to whoever keeps the scene when it is first played."""
    await tx.execute(
        """UPDATE story SET head_id = :turn, cards = :cards, played_at = max(played_at, :at),
           is_continuing = 0, keeper = coalesce(
               nullif(keeper, ''), (SELECT keeper FROM scene WHERE id = scene_id AND is_on), '')
           WHERE id = (SELECT story_id FROM turn JOIN move ON move.id = move_id
                       WHERE turn.id = :turn)""",
        {"turn": turn_id, "cards": json.dumps(cards), "at": at},
    )


async def set_continuing(tx: Transaction, turn_id: int) -> None:
    await tx.execute("UPDATE story SET is_continuing = 1 WHERE head_id = ?", (turn_id,))


async def is_continuing(db: DatabaseReader, turn_id: int) -> bool:
    return bool(await db.row("SELECT 1 FROM story WHERE head_id = ? AND is_continuing", (turn_id,)))


async def count_played(db: DatabaseReader, scene_id: int) -> int:
    sql = "SELECT DISTINCT story_id FROM move WHERE scene_id = ? AND (depth > 0 OR cue != '')"
    return len(await db.rows(sql, (scene_id,)))


async def scenes_with_card(db: DatabaseReader, card_id: int) -> set[int]:
    sql = "SELECT scene_id FROM story, json_each(cards) WHERE value = ?"
    return set(await db.column(sql, (card_id,)))
