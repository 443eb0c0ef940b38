"""What a turn and the commands ask of memory."""

import asyncio
from collections.abc import Awaitable, Callable, Sequence
from functools import partial

from ...db import memory
from ...db.database import Database
from ...db.passages import Passage
from ...log import logger
from ...settings import Environment
from ..agents import Payer
from ..agents.agents import Agents
from ..agents.embedding import EmbeddingCalls
from ..ports import Chat
from ..story.players import split_labels
from ..story.scenes import Scene, all_scenes
from ..tasks import BackgroundTasks
from .block import RecalledMemory, fitting, recalled, room_beside
from .indexing import index_turns
from .search import LOOKUP, MENTION, QUESTION, Breadth, ends_of, search
from .summaries import Summariser
from .terms import asks
from .vectors import VectorIndex

CONTEXT_SHARE = 6  # Recall takes at most one part in so many of the context.
MENTION_TOKENS = 230  # For a move that asks nothing. With the frame, the block stays under 300.
ANY_DEPTH = 2**31


class StoryMemory:
    """Recalls what has left the context, and keeps its index up to date in the background."""

    def __init__(
        self,
        db: Database,
        agents: Agents,
        embedding: EmbeddingCalls,
        env: Environment,
        tasks: BackgroundTasks,
    ) -> None:
        self._db = db
        self._env = env
        self._tasks = tasks
        self._vectors = VectorIndex(db, embedding, env.now)
        self._summariser = Summariser(db, agents, env)
        self._next: dict[tuple[str, int], Callable[[], Awaitable[None]]] = {}
        self._running: set[tuple[str, int]] = set()

    async def recall(
        self, scene: Scene, query: str, before_depth: int, *, payer: Payer, move: str = ""
    ) -> RecalledMemory:
        """The newest pins, and what `query` finds before a depth. A fault only costs the recall.

        `move` is for a query that a model wrote, which may no longer read as a question.
        """
        settings = self._env.settings
        tokens = min(settings.memory.recall_tokens, settings.prompt.context_tokens // CONTEXT_SHARE)
        if not tokens:
            return RecalledMemory()
        try:
            pins = await memory.notes(self._db, scene.id, "pin")
            shown = fitting(pins, tokens, self._env.language)
            is_all_shown = before_depth <= 0 and len(shown) == len(pins)
            is_all_shown = is_all_shown and not await memory.has_hidden_turns(self._db, scene.id)
            # As a search word, a speaker's label would match everything that the player ever said.
            speakers, text = split_labels(query) if scene.is_shared else ([], query)
            text, room = ends_of(text), room_beside(shown, tokens, self._env.language)
            breadth = QUESTION
            if not any(map(asks, {text, ends_of(move)})):
                breadth, room = MENTION, min(room, MENTION_TOKENS)
            hits = (
                []
                if is_all_shown
                else await self._search(scene, text, before_depth, speakers, breadth, payer)
            )
        except Exception:
            logger.exception("Recall failed in scene {}", scene.id)
            return RecalledMemory()
        return recalled(shown, hits, room, self._env.language)

    async def search(
        self, scene: Scene, query: str, *, payer: Payer, strict: bool = True
    ) -> list[Passage]:
        """In the whole story. Unless `strict`, even a match on common words alone is given."""
        breadth = MENTION if strict else LOOKUP
        return await self._search(scene, ends_of(query), ANY_DEPTH, (), breadth, payer)

    async def _search(
        self,
        scene: Scene,
        text: str,
        before_depth: int,
        speakers: Sequence[str],
        breadth: Breadth,
        payer: Payer,
    ) -> list[Passage]:
        nearest = partial(self._vectors.nearest, payer=payer)
        vectors = nearest if self._env.settings.memory.vectors else None
        return await search(self._db, vectors, scene.id, text, before_depth, speakers, breadth)

    def catch_up(self, scene_id: int, payer: Payer) -> None:
        """Index, summarise and embed what is new, in the background."""
        self._start("index", scene_id, lambda: self._index(scene_id, payer))

    async def resume(self, serves: Callable[[Chat], bool]) -> None:
        """Take up what a stop or a crash left undone. All progress is in the database."""
        self._running.clear()
        for scene in await all_scenes(self._db):
            if scene.is_on and serves(scene.chat):
                self.catch_up(scene.id, Payer(scene.chat.id))
                await asyncio.sleep(0)  # Thousands that start at once would hold the event loop.

    async def _index(self, scene_id: int, payer: Payer) -> None:
        await index_turns(self._db, scene_id)
        # While the whole story is in the context, memory spends nothing on models.
        if await memory.window_start(self._db, scene_id):
            self._start("summary", scene_id, lambda: self._summariser.run(scene_id, payer))
            if self._env.settings.memory.vectors:
                self._start("embed", scene_id, lambda: self._vectors.fill(scene_id, payer))

    def _start(self, job: str, scene_id: int, work: Callable[[], Awaitable[None]]) -> None:
        """A scene runs each job once at a time; calls that come meanwhile make one more run."""
        key = (job, scene_id)
        self._next[key] = work
        if key not in self._running:
            self._running.add(key)
            self._tasks.start(self._drain(key))

    async def _drain(self, key: tuple[str, int]) -> None:
        try:
            while work := self._next.pop(key, None):
                await work()
        finally:
            self._running.discard(key)
