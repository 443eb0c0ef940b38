"""What players typed, from the moment that it is accepted."""

from collections.abc import Iterable
from dataclasses import dataclass, fields
from typing import Literal

from . import post_pictures
from .database import DatabaseReader, Transaction

Status = Literal["waiting", "failed", "dropped", "played"]


@dataclass(frozen=True)
class Post:
    """One message of a player's. The posts of a round make one move."""

    message_id: str
    player_id: str
    name: str
    is_operator: bool
    text: str
    at: float
    preprocess: bool = False  # Even if the scene does not do it by itself.
    status: Status = "waiting"
    preprocessed: str = ""
    failed_after: int = 0  # The scene's newest move when its turn failed.
    is_refused: bool = False  # It failed for what it says.
    secret: str = ""  # A whispered move, for the narrator alone. `text` only stands for it.


_COLUMNS = ", ".join(field.name for field in fields(Post))


async def add(tx: Transaction, scene_id: int, post: Post, move_id: int | None = None) -> None:
    values = (scene_id, move_id, *vars(post).values())
    marks = ", ".join("?" * len(values))
    await tx.execute(
        f"INSERT OR IGNORE INTO post (scene_id, move_id, {_COLUMNS}) VALUES ({marks})", values
    )


async def is_known(db: DatabaseReader, scene_id: int, message_id: str) -> bool:
    sql = "SELECT 1 FROM post WHERE scene_id = ? AND message_id = ?"
    return await db.row(sql, (scene_id, message_id)) is not None


async def standing(db: DatabaseReader, scene_id: int, message_id: str) -> Post | None:
    """That post, unless it was dropped or its turn was taken back."""
    row = await db.row(
        f"""SELECT {_COLUMNS} FROM post
            WHERE scene_id = ? AND message_id = ? AND status != 'dropped'
            AND NOT EXISTS (SELECT 1 FROM move WHERE move.id = post.move_id AND is_undone)""",
        (scene_id, message_id),
    )
    return Post(*row) if row else None


async def unanswered(db: DatabaseReader, scene_id: int) -> list[Post]:
    rows = await db.rows(
        f"SELECT {_COLUMNS} FROM post INDEXED BY post_open"
        " WHERE scene_id = ? AND status IN ('waiting', 'failed') ORDER BY id",
        (scene_id,),
    )
    return [Post(*row) for row in rows]


async def waiting(db: DatabaseReader, scene_id: int) -> list[Post]:
    return [post for post in await unanswered(db, scene_id) if post.status == "waiting"]


async def of_move(db: DatabaseReader, move_id: int) -> list[Post]:
    rows = await db.rows(f"SELECT {_COLUMNS} FROM post WHERE move_id = ? ORDER BY id", (move_id,))
    return [Post(*row) for row in rows]


async def last_at(db: DatabaseReader, scene_id: int) -> float:
    """When the scene's newest post was made; 0 if it has none."""
    sql = "SELECT at FROM post WHERE id = (SELECT max(id) FROM post WHERE scene_id = ?)"
    row = await db.row(sql, (scene_id,))
    return float(row["at"]) if row else 0


async def mark(
    tx: Transaction,
    scene_id: int,
    posts: Iterable[Post],
    status: Status,
    move_id: int | None = None,
    *,
    is_refused: bool = False,
) -> None:
    """A post that was played or dropped meanwhile stays so."""
    await tx.execute_many(
        """UPDATE post SET status = ?, move_id = ?,
           is_refused = is_refused OR ?, failed_after = iif(
               status = 'failed', failed_after,
               (SELECT max(id) FROM move WHERE move.scene_id = post.scene_id))
           WHERE scene_id = ? AND message_id = ? AND status IN ('waiting', 'failed')""",
        [(status, move_id, is_refused, scene_id, post.message_id) for post in posts],
    )
    if status == "dropped":
        await post_pictures.clear_dropped(tx, scene_id)


async def set_preprocessed(tx: Transaction, scene_id: int, post: Post, result: str) -> None:
    sql = "UPDATE post SET preprocessed = ? WHERE scene_id = ? AND message_id = ?"
    await tx.execute(sql, (result, scene_id, post.message_id))
