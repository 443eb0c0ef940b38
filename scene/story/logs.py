"""A story as a chat log: SillyTavern's comes in as turns, and ours goes out."""

import asyncio
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, field, replace
from datetime import datetime, tzinfo
from itertools import islice
from typing import Any

from ...db import logs, stories, turns
from ...db.database import DatabaseReader, Row
from ...messages import Text
from ...preset_manager.inputs import PromptSetup
from ...preset_manager.speaking import parts_of
from ...tavern.chatlog import ChatLogLine, ChatLogLines
from ..reply import escape_markers
from ..reply.links import without_links
from .opening import OpenScene
from .players import plain_name
from .scenes import Scene
from .text import StoryTextReader, without_trailer
from .turns import Turn, stored_snapshot, with_speaker

TURNS_A_TRANSACTION = 50  # So that a long log does not keep other chats from storing theirs.
_STORED = ("depth", "input", "lines", "reply", "shown", "at", "speaker", "is_hidden")

LogProgress = Callable[[int, int], None]  # Is told how many messages are stored, of how many.


@dataclass
class _TurnLines:
    """The lines that make one turn. It has one speaker, and is hidden whole or not at all."""

    typed: list[ChatLogLine] = field(default_factory=list)
    replies: list[ChatLogLine] = field(default_factory=list)
    speaker: str = ""
    is_hidden: bool = False


async def store_log(
    opened: OpenScene, log: ChatLogLines, reader: StoryTextReader, progress: LogProgress
) -> int:
    """Keep a log as a story of its own, and return the id of its last turn."""
    # A batch at a time: with all the turns in memory, the garbage collector holds up the loop.
    logged = _turns(log, reader)
    scene_id, story_id, last_id, done = opened.scene.id, 0, 0, 0
    while batch := await asyncio.to_thread(_next_rows, logged):
        progress(done, len(log))
        async with opened.transaction() as tx:
            story_id = story_id or await stories.add(tx, scene_id)
            last_id = await logs.add_turns(tx, scene_id, story_id, last_id or None, batch)
            await stories.set_head(tx, last_id, (), batch[-1]["at"])
        done += sum(row["messages"] for row in batch)
    return last_id


def _next_rows(logged: Iterator[tuple[_TurnLines, Turn]]) -> list[dict[str, Any]]:
    rows, base = [], b""
    for group, turn in islice(logged, TURNS_A_TRANSACTION):
        snapshot = stored_snapshot(turn)
        details, is_delta = turns.packed(snapshot, base)
        base = base or snapshot
        rows.append(
            {
                **{name: getattr(turn, name) for name in _STORED},
                "details": details,
                "is_delta": is_delta,
                "posts": tuple((plain_name(line.name), line.content) for line in group.typed),
                "messages": len(group.typed) + len(group.replies),
            }
        )
    return rows


def _turns(log: ChatLogLines, reader: StoryTextReader) -> Iterator[tuple[_TurnLines, Turn]]:
    players = {line.name for line in log if line.role == "user"}
    labels = {name: plain_name(name) if len(players) > 1 else "" for name in players}
    lines = 0
    for depth, group in enumerate(_grouped(log)):
        said = (with_speaker(labels[line.name], line.content) for line in group.typed)
        words = escape_markers("\n".join(said))
        dates = (line.when for line in (*group.replies, *group.typed) if line.when)
        at = next(dates, reader.inputs.now).timestamp()
        turn = Turn(
            depth=depth, input=words, at=at, speaker=group.speaker, is_hidden=group.is_hidden
        )
        for line in group.replies:
            turn = reader.read(turn, line.content, "log")
        lines += 0 if group.is_hidden else bool(words) + bool(turn.reply)
        yield group, replace(turn, lines=lines)


def _grouped(log: ChatLogLines) -> Iterator[_TurnLines]:
    """Each run of the player's lines with the replies to it; first, the replies to nothing."""
    cast = {line.name for line in log if line.role == "assistant" and not line.is_hidden}
    group = _TurnLines()
    for line in log:
        is_named = len(cast) > 1 or (line.is_hidden and line.name not in cast)
        speaker = plain_name(line.name) if is_named and line.role != "user" else ""
        if line.role == "user":
            goes_on = bool(group.typed) and not group.replies
        else:
            goes_on = not group.replies or speaker == group.speaker
        if not goes_on or ((group.typed or group.replies) and line.is_hidden != group.is_hidden):
            yield group
            group = _TurnLines()
        (group.typed if line.role == "user" else group.replies).append(line)
        group.speaker, group.is_hidden = speaker, line.is_hidden
    yield group


async def log_of(
    db: DatabaseReader,
    scene: Scene,
    setup: PromptSetup,
    earlier: Mapping[int, PromptSetup],
    zone: tzinfo | None,
    depths: range,
    *,
    stored: bool,
) -> list[ChatLogLine]:
    """What players typed, and the replies as they read them or, with `stored`, as prompts do.

    `earlier` has, by depth, the set-up with the cards that gave that reply.
    """
    rows = await turns.transcript(db, scene.id, depths)
    mark = Text("state.link").render(setup.language)

    def lines(row: Row) -> Iterator[ChatLogLine]:
        text = without_trailer(row["stored"]) if stored and row["is_reply"] else row["text"]
        said = [(row["name"] or "", text)]
        if row["is_reply"] and not row["name"]:
            said = _by_speaker(text, earlier.get(row["depth"], setup), is_greeting=not row["depth"])
        for name, words in said:
            yield ChatLogLine(
                name,
                "assistant" if row["is_reply"] else "user",
                without_links(words, mark) if scene.chat.is_group else words,
                datetime.fromtimestamp(max(row["at"], 0), zone),
                bool(row["is_hidden"]),
            )

    return await asyncio.to_thread(lambda: [x for row in rows for x in lines(row) if x.content])


def _by_speaker(reply: str, setup: PromptSetup, *, is_greeting: bool) -> list[tuple[str, str]]:
    """A cast's reply stays whole if it names nobody, or if a tag opens before the first name."""
    if not setup.cast:
        return [(setup.card.name, reply)]
    parts, narrator = parts_of(reply, setup.cast), Text("cast.narrator").render(setup.language)
    if not parts[-1].label:
        return [(setup.cast[0].name if is_greeting else setup.card.name, reply)]
    if "<" in parts[0].body or any(part.before for part in parts):
        return [(setup.card.name, reply)]
    return [(part.speaker.name if part.speaker else narrator, part.body.strip()) for part in parts]
