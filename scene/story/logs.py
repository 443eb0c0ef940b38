"""A story as a chat log: SillyTavern's comes in as a save, and ours goes out."""

import asyncio
from collections.abc import Sequence
from datetime import datetime

from ...db import posts, saves, turns
from ...db.posts import Post
from ...errors import UserError
from ...tavern.chatlog import ChatLogLine
from ..reply import clean, escape_markers, split_reply
from ..services import Services
from .players import plain_name
from .scenes import Scene
from .turns import Turn, add

TURNS_A_TRANSACTION = 50  # So that a long log does not keep other chats from storing theirs.

Exchange = tuple[list[ChatLogLine], Turn]


async def save_log(services: Services, scene: Scene, name: str, log: Sequence[ChatLogLine]) -> int:
    """Keep a log as a save to go on from, and return its number of turns."""
    if not log:
        raise UserError("timeline.empty_log")
    now = services.now().timestamp()
    exchanges = await asyncio.to_thread(_exchanges, log, now)
    parent_id = None
    for start in range(0, len(exchanges), TURNS_A_TRANSACTION):
        async with services.db.transaction() as tx:
            for typed, turn in exchanges[start : start + TURNS_A_TRANSACTION]:
                turn = await add(tx, scene.id, turn.but(parent_id=parent_id))
                parent_id = turn.id
                for index, line in enumerate(typed):
                    speaker = plain_name(line.name)
                    post = Post(f"log:{turn.id}:{index}", "", speaker, False, line.content, turn.at)
                    await posts.add(tx, scene.id, post)
                    await posts.mark(tx, scene.id, [post], "played", turn.move_id)
    async with services.db.transaction() as tx:
        await saves.put(tx, scene.id, name, turn.id, now)
    return turn.depth


def _exchanges(log: Sequence[ChatLogLine], now: float) -> list[Exchange]:
    """Each run of the player's lines with the replies to it; first, the replies to nothing."""
    runs: list[tuple[list[ChatLogLine], list[ChatLogLine]]] = [([], [])]
    for line in log:
        if line.role == "user" and (runs[-1][1] or len(runs) == 1):
            runs.append(([], []))
        runs[-1][line.role != "user"].append(line)
    exchanges, lines = [], 0
    for depth, (typed, replies) in enumerate(runs):
        words = escape_markers("\n".join(line.content for line in typed))
        reply = "\n\n".join(split_reply(line.content).story for line in replies).strip()
        when = next((line.when.timestamp() for line in (*replies, *typed) if line.when), now)
        lines += bool(words) + bool(reply)
        shown = clean(reply).text
        turn = Turn(depth=depth, input=words, lines=lines, reply=reply, shown=shown, at=when)
        exchanges.append((typed, turn))
    return exchanges


async def log_of(
    services: Services, scene: Scene, character: str, *, stored: bool
) -> list[ChatLogLine]:
    """What players typed, and the replies as they read them or, with `stored`, as prompts do."""
    return [
        ChatLogLine(
            character if row["is_reply"] else row["name"],
            "assistant" if row["is_reply"] else "user",
            row["stored" if stored else "text"],
            datetime.fromtimestamp(max(row["at"], 0), services.now().tzinfo),
        )
        for row in await turns.transcript(services.db, scene.id)
    ]
