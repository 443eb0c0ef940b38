"""A story as a chat log: SillyTavern's comes in as turns, and ours goes out."""

import asyncio
from collections.abc import Callable, Sequence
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
from .turns import Turn, add_turn, with_speaker

TURNS_A_TRANSACTION = 50  # So that a long log does not keep other chats from storing theirs.

LoggedTurn = tuple[list[ChatLogLine], Turn]  # With what the player typed for it.
LogProgress = Callable[[int, int], None]  # Is told how many messages are stored, of how many.


async def store_log(
    opened: OpenScene, log: Sequence[ChatLogLine], reader: StoryTextReader, progress: LogProgress
) -> Turn:
    """Keep a log as a story of its own, and return its last turn."""
    progress(0, len(log))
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
        if (stored := start + TURNS_A_TRANSACTION) < len(logged):
            progress(len(log) * stored // len(logged), len(log))
    return turn


def _turns(log: Sequence[ChatLogLine], reader: StoryTextReader) -> list[LoggedTurn]:
    has_players = len({line.name for line in log if line.role == "user"}) > 1
    logged, lines = [], 0
    for depth, (turn, typed, replies) in enumerate(_runs(log)):
        said = (with_speaker(plain_name(t.name) if has_players else "", t.content) for t in typed)
        words = escape_markers("\n".join(said))
        when = next((line.when for line in (*replies, *typed) if line.when), reader.inputs.now)
        turn = replace(turn, depth=depth, input=words, at=when.timestamp())
        for line in replies:
            turn = reader.read(turn, line.content, "log")
        lines += 0 if turn.is_hidden else bool(words) + bool(turn.reply)
        logged.append((typed, replace(turn, lines=lines)))
    return logged


def _runs(log: Sequence[ChatLogLine]) -> list[tuple[Turn, list[ChatLogLine], list[ChatLogLine]]]:
    """Each run of the player's lines with the replies to it; first, the replies to nothing.

    A turn has one speaker, and is hidden as a whole or not at all.
    """
    cast = {line.name for line in log if line.role == "assistant" and not line.is_hidden}
    runs: list[tuple[Turn, list[ChatLogLine], list[ChatLogLine]]] = [(Turn(), [], [])]
    for line in log:
        turn, typed, replies = runs[-1]
        is_named = len(cast) > 1 or (line.is_hidden and line.name not in cast)
        speaker = plain_name(line.name) if is_named and line.role != "user" else ""
        is_other = bool(typed or replies) and line.is_hidden != turn.is_hidden
        if line.role == "user":
            is_other = is_other or bool(replies) or len(runs) == 1
        if is_other or (replies and speaker != turn.speaker):
            typed, replies = [], []
        else:
            runs.pop()
        (typed if line.role == "user" else replies).append(line)
        runs.append((Turn(speaker=speaker, is_hidden=line.is_hidden), typed, replies))
    return runs


async def log_of(
    db: DatabaseReader, scene: Scene, setup: PromptSetup, zone: tzinfo | None, *, stored: bool
) -> list[ChatLogLine]:
    """What players typed, and the replies as they read them or, with `stored`, as prompts do."""
    rows, mark = await turns.transcript(db, scene.id), Text("state.link").render(setup.language)

    def line(row: Row) -> ChatLogLine:
        text = without_trailer(row["stored"]) if stored and row["is_reply"] else row["text"]
        return ChatLogLine(
            row["name"] or (setup.card.name if row["is_reply"] else ""),
            "assistant" if row["is_reply"] else "user",
            without_links(text, mark) if scene.chat.is_group else text,
            datetime.fromtimestamp(max(row["at"], 0), zone),
            bool(row["is_hidden"]),
        )

    return await asyncio.to_thread(lambda: [each for each in map(line, rows) if each.content])
