"""Stories: whose each is, who is in it, and where it was left."""

import json
from collections.abc import Sequence

from .database import DatabaseReader, Row, Transaction

# The story that a scene stands in.
_CURRENT = """(SELECT story_id FROM path JOIN turn ON turn.id = turn_id
    JOIN move ON move.id = move_id WHERE path.scene_id = :scene ORDER BY path.depth LIMIT 1)"""
_IS_PLAYED = "EXISTS (SELECT 1 FROM move WHERE story_id = story.id AND depth > 0)"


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


async def keepers(db: DatabaseReader, scene_id: int) -> list[str]:
    """The current story's keeper and their stand-in. Either may be empty."""
    sql = f"SELECT keeper, stand_in FROM story WHERE id = {_CURRENT}"
    return list(await db.row(sql, {"scene": scene_id}) or ())


async def keepers_of_played(db: DatabaseReader, scene_id: int) -> set[str]:
    sql = f"SELECT keeper FROM story WHERE scene_id = ? AND {_IS_PLAYED}"
    return set(await db.column(sql, (scene_id,)))


async def give(tx: Transaction, scene_id: int, keeper: str, *, if_unplayed: bool = False) -> None:
    await tx.execute(
        "UPDATE story SET keeper = :keeper, stand_in = ''"
        f" WHERE id = {_CURRENT} AND NOT (:if_unplayed AND {_IS_PLAYED})",
        {"scene": scene_id, "keeper": keeper, "if_unplayed": if_unplayed},
    )


async def set_stand_in(tx: Transaction, scene_id: int, player_id: str) -> None:
    sql = f"UPDATE story SET stand_in = :player WHERE id = {_CURRENT}"
    await tx.execute(sql, {"scene": scene_id, "player": player_id})


async def played_before(db: DatabaseReader, scene_id: int, player_id: str, at: float) -> bool:
    sql = f"""SELECT 1 FROM move JOIN post ON post.move_id = move.id
        WHERE story_id = {_CURRENT} AND player_id = :player AND post.at < :at LIMIT 1"""
    return bool(await db.row(sql, {"scene": scene_id, "player": player_id, "at": at}))


async def keeper_played_at(db: DatabaseReader, scene_id: int) -> float:
    """0 if the current story's keeper has made no move in it."""
    sql = f"""SELECT max(post.at) FROM story JOIN move ON story_id = story.id
        JOIN post ON post.move_id = move.id WHERE story.id = {_CURRENT} AND player_id = keeper"""
    return (await db.column(sql, {"scene": scene_id}))[0] or 0


async def is_kept_since(db: DatabaseReader, scene_id: int, at: float) -> bool:
    """Whether the current story has a keeper, and was played after that time."""
    sql = f"""SELECT 1 FROM story
        WHERE id = {_CURRENT} AND keeper != '' AND played_at > :at AND {_IS_PLAYED}"""
    return bool(await db.row(sql, {"scene": scene_id, "at": at}))


async def time_turns_ago(db: DatabaseReader, scene_id: int, turns: int) -> float:
    """0 in a story that is shorter."""
    row = await db.row(
        "SELECT at FROM path JOIN turn ON turn.id = turn_id"
        " WHERE path.scene_id = ? ORDER BY depth DESC LIMIT 1 OFFSET ?",
        (scene_id, turns),
    )
    return row["at"] if row else 0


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


async def listed(db: DatabaseReader, scene_id: int) -> list[Row]:
    """Last played first. A greeting that was left with nothing done to it is no story."""
    return await db.rows(
        f"""SELECT story.id, name, keeper, stand_in, head_id, depth, played_at,
               story.id IS {_CURRENT} AS is_current, (
                   SELECT json_group_array(coalesce(item.name, title)) FROM json_each(cards)
                   JOIN item_identity ON item_identity.id = value LEFT JOIN item ON item.id = value
               ) AS cast_names
            FROM story JOIN turn ON turn.id = head_id JOIN move ON move.id = move_id
            WHERE story.scene_id = :scene AND (
                is_current OR name != '' OR {_IS_PLAYED} OR revises_id OR cue != '' AND reply != ''
                OR head_id IN (SELECT turn_id FROM save WHERE save.scene_id = :scene)
            ) ORDER BY played_at DESC, story.id DESC""",
        {"scene": scene_id},
    )


async def first_words(db: DatabaseReader, story_id: int) -> list[str]:
    """How it began, as the chat saw it. A greeting comes last, since other stories share it."""
    return await db.column(
        """WITH early AS (
               SELECT id, depth, cue FROM move WHERE story_id = ? AND NOT is_undone
               ORDER BY id LIMIT 4)
           SELECT substr(text, 1, 200) FROM (
               SELECT 1 AS place, depth, text FROM early JOIN post ON move_id = early.id
               WHERE secret = ''
               UNION ALL
               SELECT iif(depth, 2, iif(cue = '', 3, 0)), depth, coalesce(shown, reply) FROM early
               JOIN take ON take.move_id = early.id JOIN turn ON turn.id = turn_id
           ) WHERE text != '' ORDER BY place, depth""",
        (story_id,),
    )


async def of_turn(db: DatabaseReader, turn_id: int) -> Row:
    (row,) = await db.rows(
        """SELECT story.id, keeper, head_id FROM turn JOIN move ON move.id = move_id
           JOIN story ON story.id = story_id WHERE turn.id = ?""",
        (turn_id,),
    )
    return row


async def rename(tx: Transaction, story_id: int, name: str) -> None:
    await tx.execute("UPDATE story SET name = ? WHERE id = ?", (name, story_id))


async def recap(db: DatabaseReader, story_id: int, place: str) -> str:
    row = await db.row("SELECT text FROM recap WHERE story_id = ? AND place = ?", (story_id, place))
    return row["text"] if row else ""


async def put_recap(tx: Transaction, story_id: int, place: str, text: str) -> None:
    sql = "REPLACE INTO recap SELECT id, ?, ? FROM story WHERE id = ?"
    await tx.execute(sql, (place, text, story_id))
