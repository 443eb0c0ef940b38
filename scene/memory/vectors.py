"""Find passages by meaning, while the host has an embedding model."""

import asyncio
from collections import OrderedDict
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from datetime import datetime
from itertools import islice

import numpy as np

from ...db import passages
from ...db.database import Database
from ...log import logger
from ..agents.embedding import EmbeddingCalls
from ..agents.spending import LimitReached, Payer
from .backoff import Backoff
from .codes import EmbeddingCodes, Near, Vectors, encode, unit
from .passages import split_sentences

QUERY_SECONDS = 2.0
BATCH_SECONDS = 120.0
BATCH_PASSAGES = 12
BATCHES_AT_ONCE = 2
MAX_QUERY_CHARS = 400
CACHE_BYTES = 24 * 2**20
ROWS_A_READ = 4000
SAME_MODEL = 0.05  # The furthest that two measurements of one model's centre lie apart.

# Many models put all texts in one narrow cone. The mean of these marks its middle, which is taken
# off every vector. It also tells two models apart that an owner gave the same name.
_SAMPLES = (
    "她推开门，走进了房间。",
    "明天的会议改到下午三点。",
    "“你为什么不早说？”他问。",
    "山上的雪已经开始融化。",
    "这家店的面条很便宜。",
    "士兵们连夜渡过了大河。",
    "He laughed and put down his cup.",
    "The train was twenty minutes late.",
    "“Where are we going?” she asked.",
    "Nobody had lived there for years.",
    "The engine needs a new battery.",
    "Stars came out over the sea.",
)


@dataclass(frozen=True)
class _Embedder:
    id: int
    name: str
    centre: Vectors


class VectorIndex:
    """Embeds a scene's passages, and finds those nearest to a query."""

    def __init__(self, db: Database, calls: EmbeddingCalls, clock: Callable[[], datetime]) -> None:
        self._db = db
        self._calls = calls
        self._generation: object = None
        self._embedder: _Embedder | None = None
        self._backoff = Backoff(clock)
        self._query_backoff = Backoff(clock)
        self._identifying = asyncio.Lock()
        self._batches = asyncio.Semaphore(BATCHES_AT_ONCE)
        self._scanning = asyncio.Lock()
        self._cache: OrderedDict[tuple[int, int], EmbeddingCodes] = OrderedDict()

    async def fill(self, scene_id: int, payer: Payer) -> None:
        """Embed the scene's passages that the current model has not, as far as the limits allow."""
        with suppress(LimitReached):
            await self._fill(scene_id, payer)

    async def _fill(self, scene_id: int, payer: Payer) -> None:
        while True:
            async with self._batches:
                if not (embedder := await self._identified(payer)):
                    return
                batch = await passages.without_codes(
                    self._db, scene_id, embedder.id, BATCH_PASSAGES
                )
                if not batch:
                    return
                sentences = {
                    p.id: [p.text[start:stop].strip() for start, stop in split_sentences(p.text)]
                    for p in batch
                }
                texts = [text for parts in sentences.values() for text in parts]
                vectors = await self._centred(embedder, texts, BATCH_SECONDS, payer)
            if vectors is None:
                self._backoff.fail()
                return
            self._backoff.succeed()
            codes = iter(await asyncio.to_thread(encode, vectors))
            rows = [(id_, b"".join(islice(codes, len(parts)))) for id_, parts in sentences.items()]
            async with self._db.transaction() as tx:
                await passages.add_codes(tx, embedder.id, rows)

    async def nearest(self, scene_id: int, query: str, limit: int, payer: Payer) -> dict[int, Near]:
        """Passage ids with their nearness, best first. Empty if no embedding is to be had."""
        await self._notice_restore()
        embedder = self._embedder
        if not embedder or self._query_backoff.is_waiting:
            return {}
        try:
            vectors = await self._centred(embedder, [query[:MAX_QUERY_CHARS]], QUERY_SECONDS, payer)
        except LimitReached:
            return {}
        if vectors is None:
            if self._embedder is embedder:
                self._query_backoff.fail()
            return {}
        self._query_backoff.succeed()
        async with self._scanning:
            known = await self._loaded(scene_id, embedder.id)
            return await asyncio.to_thread(known.nearest, vectors[0], limit)

    async def _notice_restore(self) -> None:
        """After a restore, the ids that are held here may name nothing, or other passages."""
        if (generation := await self._db.file_generation()) != self._generation:
            self._generation, self._embedder = generation, None
            self._cache.clear()

    async def _loaded(self, scene_id: int, embedder_id: int) -> EmbeddingCodes:
        key = (scene_id, embedder_id)
        codes = self._cache.setdefault(key, EmbeddingCodes())
        self._cache.move_to_end(key)
        while rows := await passages.codes(self._db, *key, codes.last_id, ROWS_A_READ):
            codes.extend(rows)
            if len(rows) < ROWS_A_READ:
                break
        while len(self._cache) > 1 and sum(c.size for c in self._cache.values()) > CACHE_BYTES:
            self._cache.popitem(last=False)
        return codes

    async def _identified(self, payer: Payer) -> _Embedder | None:
        async with self._identifying:
            await self._notice_restore()
            if self._backoff.is_waiting:
                return None
            if not self._embedder:
                if answer := await self._embed(_SAMPLES, BATCH_SECONDS, payer):
                    self._embedder = await self._registered(answer[0], answer[1].mean(axis=0))
                else:
                    self._backoff.fail()
            return self._embedder

    async def _registered(self, name: str, centre: Vectors) -> _Embedder:
        for known_id, stored in await passages.embedders(self._db, name):
            known = np.frombuffer(stored, np.float32)
            if known.shape == centre.shape and np.linalg.norm(known - centre) <= SAME_MODEL:
                return _Embedder(known_id, name, known)
        logger.info("Memory will embed its passages with the model {}", name)
        async with self._db.transaction() as tx:
            return _Embedder(await passages.add_embedder(tx, name, centre.tobytes()), name, centre)

    async def _centred(
        self, embedder: _Embedder, texts: Sequence[str], seconds: float, payer: Payer
    ) -> Vectors | None:
        """None if the call fails, or if another model answered."""
        answer = await self._embed(texts, seconds, payer)
        if not answer:
            return None
        name, vectors = answer
        if name != embedder.name or vectors.shape[1:] != embedder.centre.shape:
            self._embedder = None
            return None
        return vectors - embedder.centre

    async def _embed(
        self, texts: Sequence[str], seconds: float, payer: Payer
    ) -> tuple[str, Vectors] | None:
        try:
            async with asyncio.timeout(seconds):
                answer = await self._calls.embed(texts, payer)
            if not answer:
                return None
            vectors = np.array(answer.vectors, np.float32).reshape(len(texts), -1)
        except TimeoutError:
            logger.warning("The embedding model took over {} s; keywords serve alone", seconds)
            return None
        except ValueError:
            logger.warning("The embedding model's vectors do not match the texts")
            return None
        is_sound = vectors.size and np.isfinite(vectors).all()
        return (answer.model, unit(vectors)) if is_sound else None
