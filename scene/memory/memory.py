"""What a turn and the commands ask of memory."""

from collections.abc import Awaitable, Callable
from typing import TYPE_CHECKING

from ...db import memory
from ...db.memory import MemoryNote
from ...db.passages import Passage
from ...errors import UserError
from ...log import logger
from ..agents import Payer
from ..story.players import split_labels
from ..story.scenes import Scene
from .block import RecalledMemory, fitting, recalled
from .indexing import forget_note, index_note, index_turns
from .search import search
from .summaries import Summariser
from .vectors import VectorIndex

if TYPE_CHECKING:
    from ..services import Services

MAX_PINS = 100
MAX_PIN_CHARS = 300
CONTEXT_SHARE = 6  # Recall takes at most one part in so many of the context.
ANY_DEPTH = 2**31


class StoryMemory:
    def __init__(self, services: "Services") -> None:
        self._services = services
        self._vectors = VectorIndex(services)
        self._summariser = Summariser(services)
        self._next: dict[tuple[str, int], Callable[[], Awaitable[None]]] = {}
        self._running: set[tuple[str, int]] = set()

    async def recall(self, scene: Scene, query: str, before_depth: int) -> RecalledMemory:
        """The newest pins, and what `query` finds before a depth. A fault only costs the recall."""
        settings = self._services.settings
        tokens = min(settings.memory.recall_tokens, settings.prompt.context_tokens // CONTEXT_SHARE)
        if not tokens:
            return RecalledMemory()
        try:
            pins = await memory.notes(self._services.db, scene.id, "pin")
            shown = fitting(pins, tokens // 2)
            is_all_shown = before_depth <= 0 and len(shown) == len(pins)
            hits = [] if is_all_shown else await self.search(scene, query, before_depth)
        except Exception:
            logger.exception("Recall failed in scene {}", scene.id)
            return RecalledMemory()
        return recalled(shown, hits, tokens, self._services.language)

    async def search(
        self, scene: Scene, query: str, before_depth: int = ANY_DEPTH, *, strict: bool = True
    ) -> list[Passage]:
        vectors = self._vectors if self._services.settings.memory.vectors else None
        db = self._services.db
        # As a search word, a speaker's label would match everything that the player ever said.
        speakers, text = split_labels(query) if scene.is_shared and strict else ([], query)
        return await search(
            db, vectors, scene.id, text, before_depth, speakers=speakers, strict=strict
        )

    async def pin(self, scene_id: int, text: str) -> None:
        if len(text) > MAX_PIN_CHARS:
            raise UserError("memory.pin_too_long", limit=MAX_PIN_CHARS)
        async with self._services.db.transaction() as tx:
            pins = await memory.notes(tx, scene_id, "pin")
            if any(pin.text == text for pin in pins):
                return
            if len(pins) >= MAX_PINS:
                raise UserError("memory.too_many_pins", limit=MAX_PINS)
            await index_note(tx, scene_id, "pin", await memory.add_pin(tx, scene_id, text), text)

    async def forget(self, scene_id: int, note: MemoryNote) -> None:
        async with self._services.db.transaction() as tx:
            await forget_note(tx, scene_id, note)

    def catch_up(self, scene_id: int, payer: Payer) -> None:
        """Index, summarise and embed what is new, in the background."""
        self._start("index", scene_id, lambda: self._index(scene_id, payer))

    async def resume(self) -> None:
        """Take up what a stop or a crash left undone. All progress is in the database."""
        for scene_id, chat_id in await memory.scenes_in_play(self._services.db):
            self.catch_up(scene_id, Payer(chat_id))

    async def _index(self, scene_id: int, payer: Payer) -> None:
        await index_turns(self._services.db, scene_id)
        # While the whole story is in the context, memory spends nothing on models.
        if await memory.window_start(self._services.db, scene_id):
            self._start("summary", scene_id, lambda: self._summariser.run(scene_id, payer))
            if self._services.settings.memory.vectors:
                self._start("embed", scene_id, lambda: self._vectors.fill(scene_id))

    def _start(self, job: str, scene_id: int, work: Callable[[], Awaitable[None]]) -> None:
        """A scene runs each job once at a time; calls that come meanwhile make one more run."""
        key = (job, scene_id)
        self._next[key] = work
        if key not in self._running:
            self._running.add(key)
            self._services.spawn(self._drain(key))

    async def _drain(self, key: tuple[str, int]) -> None:
        try:
            while work := self._next.pop(key, None):
                await work()
        finally:
            self._running.remove(key)
