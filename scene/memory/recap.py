"""Tell somebody who comes back what has happened. It reads only what the chat can read."""

import asyncio
from collections.abc import Sequence
from dataclasses import dataclass, field
from hashlib import blake2s
from weakref import WeakValueDictionary

from ...db import memory, stories, turns
from ...db.database import DatabaseReader
from ...errors import UserError
from ...log import logger
from ...messages import Language, Text
from ..agents import Payer
from ..agents.agents import Agents
from ..reply.sequels import whole_sentences
from ..story.opening import SceneOpener
from ..story.scenes import Scene
from ..story.shelf import ListedStory, ShownTurn, clipped, turns_of
from .summaries import summary_in

RECENT_TURNS = (3, 60)  # At least, and at most. Between them: all that no summary covers.
SUMMARIES = 12
RECENT_BYTES = 24_000  # Shared by the turns that the model reads.
SCREEN_BYTES = 900
EXCERPT_BYTES = 150


@dataclass(frozen=True)
class RecapSources:
    """What a recap is made from, each the oldest first."""

    story: ListedStory
    opening: str  # Empty if it is among the recent turns.
    summaries: Sequence[str]
    recent: Sequence[ShownTurn]
    corrections: Sequence[int]  # The ids of the summaries that are corrected ones.

    @property
    def place(self) -> str:
        """The same after a change of variables or a new summary; not after any edit."""
        ending = [(turn.depth, turn.posts, turn.reply) for turn in self.recent[-RECENT_TURNS[0] :]]
        return blake2s(ascii([*ending, *self.corrections]).encode()).hexdigest()


@dataclass
class Recapper:
    """Asks the model once for each place. Without it, gives excerpts."""

    db: DatabaseReader
    opener: SceneOpener
    agents: Agents
    _locks: WeakValueDictionary[int, asyncio.Lock] = field(default_factory=WeakValueDictionary)

    async def sources(self, scene: Scene, story: ListedStory) -> RecapSources:
        """Of the current story, while its scene is open."""
        notes, (least, most) = await memory.notes(self.db, scene.id, "summary"), RECENT_TURNS
        count = min(max(story.turns - (notes[0].depth if notes else -1), least), most)
        last = await turns_of(self.db, story, story.turns - most + 1, most)
        recent = ([turn for turn in last if not turn.is_hidden] or last)[-count:]
        first = await turns.transcript(self.db, scene.id, range(min(2, recent[0].depth)))
        opening = next(
            (row["text"] for row in first if row["is_reply"] and not row["is_hidden"]), ""
        )
        summaries = [note.text for note in reversed(notes[:SUMMARIES])]
        told = [turn for turn in recent if turn.posts or turn.reply]
        return RecapSources(story, opening, summaries, told, [n.id for n in notes if n.corrects_id])

    async def tell(
        self, scene: Scene, sources: RecapSources, payer: Payer, language: Language
    ) -> str:
        whole = "\n".join(_lines(sources.recent, SCREEN_BYTES, language))
        if not (sources.opening or sources.summaries) and len(whole.encode()) < SCREEN_BYTES:
            return whole
        story_id = sources.story.id
        async with self._locks.setdefault(story_id, asyncio.Lock()):
            if known := await stories.recap(self.db, story_id, sources.place):
                return known
            try:
                earlier = [clipped(sources.opening, SCREEN_BYTES), *sources.summaries]
                text = await self._written(earlier, sources.recent, payer, language)
            except UserError as error:
                logger.warning("No recap could be written: {}", error)
                return _excerpts(sources, language)
            text = text or _excerpts(sources, language)
            async with self.opener.open(scene) as opened, opened.transaction() as tx:
                await stories.put_recap(tx, story_id, sources.place, text)
        return text

    async def briefly(self, played: Sequence[ShownTurn], payer: Payer, language: Language) -> str:
        """These turns alone. Without the model: the first, one from the middle, and the last."""
        whole = "\n".join(_lines(played, SCREEN_BYTES, language))
        if len(whole.encode()) < SCREEN_BYTES:
            return whole
        try:
            if text := await self._written([], played, payer, language):
                return text
        except UserError as error:
            logger.warning("No account could be written: {}", error)
        picked = dict.fromkeys((played[0], played[len(played) // 2], played[-1]))
        return "\n…\n".join("\n".join(_lines([turn], EXCERPT_BYTES, language)) for turn in picked)

    async def _written(
        self, earlier: Sequence[str], recent: Sequence[ShownTurn], payer: Payer, language: Language
    ) -> str:
        await self.agents.admit(payer)
        *before, last = recent
        lines = _lines(before, RECENT_BYTES // len(recent), language)
        inputs = {
            "earlier": "\n".join(earlier),
            "turns": "\n".join([*lines, *_lines([last], RECENT_BYTES // 4, language)]),
        }
        answer = await self.agents.ask("recapper", inputs, payer)
        text = summary_in(answer.text)
        start = text.encode()[:SCREEN_BYTES].decode(errors="ignore")
        is_cut = answer.finish == "length" or start != text
        return (whole_sentences(start) or clipped(text, SCREEN_BYTES)) if is_cut else text


def _excerpts(sources: RecapSources, language: Language) -> str:
    opening = sources.opening or next((t.reply for t in sources.recent[:-2] if t.reply), "")
    earlier = [clipped(text, 2 * EXCERPT_BYTES) for text in sources.summaries[-1:]]
    lines = [
        Text("stories.recap_excerpts"),
        *([Text("stories.recap_opening", text=clipped(opening, EXCERPT_BYTES))] if opening else []),
        *(Text("stories.recap_earlier", text=text) for text in earlier),
        Text("stories.recap_lately"),
    ]
    lately = _lines(sources.recent[-2:], EXCERPT_BYTES, language)
    return "\n".join([*(line.render(language) for line in lines), *lately])


def _lines(shown: Sequence[ShownTurn], size: int, language: Language) -> list[str]:
    """Each move and each reply on a line of about so many bytes. A reply keeps both its ends."""
    lines = []
    for turn in shown:
        lines.append(clipped(" ".join(turn.post_lines(language)), size))
        reply = " ".join(turn.reply.split())
        if len(data := reply.encode()) > size:
            reply = clipped(reply, size // 2) + data[-size // 2 :].decode(errors="ignore")
        if turn.speaker and reply:
            reply = Text("stories.said", name=turn.speaker, text=reply).render(language)
        lines.append(reply)
    return [line for line in lines if line]
