"""The current story as a file: text, a page to read, or SillyTavern's chat log."""

import asyncio
from collections.abc import Sequence
from dataclasses import replace
from datetime import datetime
from hashlib import blake2s
from typing import Literal

from ...db.database import DatabaseReader
from ...errors import UserError
from ...tavern.chatlog import ChatLogLine, write_chatlog
from ..exports import story_prefix
from ..ports import ChatFile
from .assets import AssetLoader
from .book import StoryBook
from .logs import log_of
from .scenes import Scene
from .shelf import current_story
from .turns import cards_at

ExportForm = Literal["txt", "html", "jsonl"]

# Even in a thread, encoding a whole story or collecting its garbage would stop the event loop.
TURNS_AT_ONCE = 100


async def story_file(
    db: DatabaseReader,
    scene: Scene,
    assets: AssetLoader,
    form: ExportForm,
    now: datetime,
    *,
    stored: bool,
) -> ChatFile:
    """Its name follows from its content, so the same export twice makes one file."""
    setup = (await assets.load(scene)).setup
    setups = {scene.choices.cards: setup}
    if not (story := await current_story(db, scene.id, setup.language)):
        raise UserError("timeline.nothing_yet")
    book, header = (
        StoryBook(story, setup.language, setup.card.name),
        write_chatlog([], setup.user, setup.card.name, now),
    )
    parts: list[bytes] = []

    def written(lines: Sequence[ChatLogLine]) -> bytes:
        if form == "html":
            return book.section(lines).encode()
        if form == "jsonl":
            log = write_chatlog(lines, setup.user, setup.card.name, now)
            return log.removeprefix(header if parts else "").encode()
        text = "".join(f"\n【{line.name}】\n{line.content}\n" for line in lines)
        return (text if parts else text.lstrip()).encode()

    for start in range(0, story.turns + 1, TURNS_AT_ONCE):
        depths = range(start, start + TURNS_AT_ONCE)
        played = await cards_at(db, scene.id, depths)
        for cards in set(played.values()) - setups.keys():
            then = replace(scene, choices=replace(scene.choices, cards=cards))
            setups[cards] = (await assets.load(then)).setup
        earlier = {depth: setups[cards] for depth, cards in played.items()}
        if lines := await log_of(db, scene, setup, earlier, now.tzinfo, depths, stored=stored):
            parts.append(await asyncio.to_thread(written, lines))
    if not parts:
        raise UserError("timeline.nothing_yet")
    if form == "html":
        parts.insert(0, book.front().encode())
    data = await asyncio.to_thread(b"".join, parts)
    digest = (await asyncio.to_thread(blake2s, data, digest_size=4)).hexdigest()
    day = datetime.fromtimestamp(max(story.played_at, 0), now.tzinfo)
    return ChatFile(f"{story_prefix(scene.id, story.id)}{day:%Y%m%d}-{digest}.{form}", data)
