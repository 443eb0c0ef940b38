"""The pictures that players send. Each goes when its post does."""

import json
from collections.abc import Sequence
from dataclasses import dataclass, field

from .database import DatabaseReader, Transaction

KEPT_IN_SCENE = 24


@dataclass(frozen=True)
class PostPicture:
    """One picture of a post's. The id is 0 until it is stored."""

    message_id: str
    jpeg: bytes = field(repr=False)
    description: str = ""
    id: int = 0


async def add(tx: Transaction, scene_id: int, pictures: Sequence[PostPicture]) -> None:
    if not pictures:
        return
    await tx.execute_many(
        """INSERT INTO post_picture (post_id, scene_id, description, jpeg)
           SELECT id, scene_id, ?, ? FROM post WHERE scene_id = ? AND message_id = ?""",
        [(each.description, each.jpeg, scene_id, each.message_id) for each in pictures],
    )
    await tx.execute(
        """DELETE FROM post_picture WHERE id IN (SELECT id FROM post_picture
               WHERE scene_id = ? ORDER BY id DESC LIMIT -1 OFFSET ?)""",
        (scene_id, KEPT_IN_SCENE),
    )


async def of_posts(db: DatabaseReader, scene_id: int, messages: Sequence[str]) -> list[PostPicture]:
    rows = await db.rows(
        """SELECT message_id, jpeg, description, post_picture.id
           FROM post_picture CROSS JOIN post ON post.id = post_id
           WHERE post_picture.scene_id = ? AND message_id IN (SELECT value FROM json_each(?))
           ORDER BY post_picture.id""",
        (scene_id, json.dumps(messages)),
    )
    return [PostPicture(*row) for row in rows]


async def set_description(tx: Transaction, picture_id: int, description: str) -> None:
    sql = "UPDATE post_picture SET description = ? WHERE id = ?"
    await tx.execute(sql, (description, picture_id))


async def clear_dropped(tx: Transaction, scene_id: int) -> None:
    await tx.execute(
        """DELETE FROM post_picture WHERE scene_id = ?
           AND (SELECT status FROM post WHERE post.id = post_id) = 'dropped'""",
        (scene_id,),
    )
