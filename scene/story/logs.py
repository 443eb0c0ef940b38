"""A story as a chat log: SillyTavern's comes in as turns, and ours goes out."""

import asyncio
from collections.abc import Sequence
from dataclasses import replace
from datetime import datetime, tzinfo

from ...db import posts, stories, turns
from ...db.database import DatabaseReader, Row
from ...db.posts import Post
from ...messages import Text
from ...preset_manager.inputs import PromptSetup
from ...tavern.chatlog import ChatLogLine
from ..reply import escape_markers
from ..reply.links import without_links
from .opening import OpenScene
from .players import plain_name
from .scenes import Scene
from .text import StoryTextReader, without_trailer
from .turns import Turn, add_turn

TURNS_A_TRANSACTION = 50  # So that a long log does not keep other chats from storing theirs.

LoggedTurn = tuple[list[ChatLogLine], Turn]  # With what the player typed for it.


async def store_log(opened: OpenScene, log: Sequence[ChatLogLine], reader: StoryTextReader) -> Turn:
    """Keep a log as a story of its own, and return its last turn."""
    logged = await asyncio.to_thread(_turns, log, reader)
    scene_id, parent_id = opened.scene.id, None
    for start in range(0, len(logged), TURNS_A_TRANSACTION):
        async with opened.transaction() as tx:
            for typed, turn in logged[start : start + TURNS_A_TRANSACTION]:
                turn = await add_turn(tx, scene_id, replace(turn, parent_id=parent_id))
                parent_id = turn.id
                for index, line in enumerate(typed):
                    speaker = plain_name(line.name)
                    post = Post(f"log:{turn.id}:{index}", "", speaker, False, line.content, turn.at)
                    await posts.add(tx, scene_id, replace(post, status="played"), turn.move_id)
            await stories.set_head(tx, turn.id, (), turn.at)
    return turn


def _turns(log: Sequence[ChatLogLine], reader: StoryTextReader) -> list[LoggedTurn]:
    """Each run of the player's lines with the replies to it; first, the replies to nothing."""
    runs: list[tuple[list[ChatLogLine], list[ChatLogLine]]] = [([], [])]
    for line in log:
        if line.role == "user" and (runs[-1][1] or len(runs) == 1):
            runs.append(([], []))
        typed, replies = runs[-1]
        (typed if line.role == "user" else replies).append(line)
    logged, lines = [], 0
    for depth, (typed, replies) in enumerate(runs):
        words = escape_markers("\n".join(line.content for line in typed))
        when = next((line.when for line in (*replies, *typed) if line.when), reader.inputs.now)
        turn = Turn(depth=depth, input=words, at=when.timestamp())
        for line in replies:
            turn = reader.read(turn, line.content, "log")
        lines += bool(words) + bool(turn.reply)
        logged.append((typed, replace(turn, lines=lines)))
    return logged


async def log_of(
    db: DatabaseReader,
    scene: Scene,
    setup: PromptSetup,
    zone: tzinfo | None,
    depths: range,
    *,
    stored: bool,
) -> list[ChatLogLine]:
    """What players typed, and the replies as they read them or, with `stored`, as prompts do."""
    rows = await turns.transcript(db, scene.id, depths)
    mark = Text("state.link").render(setup.language)

    def line(row: Row) -> ChatLogLine:
        text = without_trailer(row["stored"]) if stored and row["is_reply"] else row["text"]
        return ChatLogLine(
            setup.card.name if row["is_reply"] else row["name"],
            "assistant" if row["is_reply"] else "user",
            without_links(text, mark) if scene.chat.is_group else text,
            datetime.fromtimestamp(max(row["at"], 0), zone),
        )

    return await asyncio.to_thread(lambda: [each for each in map(line, rows) if each.content])
