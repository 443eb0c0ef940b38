"""A scene's stories, and their turns as the chat saw them. It only reads, and holds no secret."""

import json
import re
from dataclasses import dataclass

from ...db import stories, turns
from ...db.database import DatabaseReader
from ...messages import Language, Text

MAX_NAME_CHARS = 30
TITLE_BYTES = 36  # Twelve Chinese characters, or six English words.
TELLING_BYTES = 13  # 你好 and "hello there" tell no story from another.

_SENTENCE_END = re.compile(r"[。！？!?\n]|\.\s|^【[^【】\n]*】", re.M)  # Or a speaker's label.
_EDGES = " \t\"'“”‘’「」『』*，,.…"


@dataclass(frozen=True)
class ListedStory:
    """One of a scene's stories."""

    id: int
    name: str  # The one that it was given, else its first telling words.
    cards: tuple[str, ...]  # Their names. Empty for the bot's own character.
    turns: int  # The depth of its last turn. The opening is at 0.
    played_at: float
    is_current: bool
    head_id: int
    keeper: str
    stand_in: str


@dataclass(frozen=True)
class ShownTurn:
    """What players typed for a turn, and what they read."""

    id: int
    depth: int
    posts: tuple[tuple[str, str], ...]  # Who, and what.
    reply: str
    at: float
    speaker: str  # Of the reply, in a log with several.
    is_hidden: bool  # From the prompt.

    def post_lines(self, language: Language) -> list[str]:
        said = (Text("stories.said", name=name, text=text) for name, text in self.posts)
        return [each.render(language) for each in said]


async def stories_of(db: DatabaseReader, scene_id: int, language: Language) -> list[ListedStory]:
    """Last played first."""
    return [
        ListedStory(
            row["id"],
            row["name"] or await _telling_name(db, row["id"], language),
            tuple(json.loads(row["cast_names"])),
            row["depth"],
            row["played_at"],
            bool(row["is_current"]),
            row["head_id"],
            row["keeper"],
            row["stand_in"],
        )
        for row in await stories.listed(db, scene_id)
    ]


async def current_story(
    db: DatabaseReader, scene_id: int, language: Language
) -> ListedStory | None:
    return next((s for s in await stories_of(db, scene_id, language) if s.is_current), None)


async def turns_of(
    db: DatabaseReader, story: ListedStory, first: int, count: int
) -> list[ShownTurn]:
    """From the depth `first` on. The scene need not stand in that story."""
    return [
        ShownTurn(id_, depth, tuple(map(tuple, json.loads(posts))), shown, at, who, bool(hidden))
        for id_, depth, shown, at, who, hidden, posts in await turns.as_shown(
            db, story.head_id, first, first + count - 1
        )
    ]


def clipped(text: str, size: int) -> str:
    """On one line, within so many bytes: by that measure Chinese and English say about as much."""
    line = " ".join(text.split())
    if (start := line.encode()[:size].decode(errors="ignore")) == line:
        return line
    return re.sub(r" [!-~]*$", "", start).rstrip(_EDGES) + "…"


async def _telling_name(db: DatabaseReader, story_id: int, language: Language) -> str:
    texts = await stories.first_words(db, story_id)
    sentences = [part.strip(_EDGES) for text in texts for part in _SENTENCE_END.split(text)]
    telling = [each for each in sentences if len(each.encode()) >= TELLING_BYTES]
    name = next(filter(None, (*telling, *sentences)), "")
    return clipped(name, TITLE_BYTES) or Text("stories.unnamed").render(language)
