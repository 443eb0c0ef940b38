"""The one way to the embedding model: in small requests, each counted and within the limits."""

import asyncio
from collections.abc import Sequence
from dataclasses import dataclass
from math import ceil

from ...assembler.tokens import estimate
from ..ports import EMBEDDING, Completion, Embeddings, ModelPort
from .spending import PROMPT_MARGIN, Payer, SpendingLimits

TEXTS_A_REQUEST = 10  # Some services take no more.


@dataclass(frozen=True)
class EmbeddingCalls:
    """Has texts embedded, at somebody's cost."""

    models: ModelPort
    spending: SpendingLimits

    async def embed(self, texts: Sequence[str], payer: Payer) -> Embeddings | None:
        """None unless one model gives a vector for each text. Raises `LimitReached`."""
        await self.spending.check_tokens(payer)
        answers: list[Embeddings] = []
        for start in range(0, len(texts), TEXTS_A_REQUEST):
            answer = await self._request(texts[start : start + TEXTS_A_REQUEST], payer)
            if not answer or (answers and answer.model != answers[0].model):
                return None
            answers.append(answer)
        vectors = [vector for answer in answers for vector in answer.vectors]
        return Embeddings(answers[0].model, vectors) if answers else None

    async def probe(self, payer: Payer) -> Embeddings | None:
        """A request with as many texts as memory sends."""
        return await self.embed([f"OK {n}" for n in range(TEXTS_A_REQUEST)], payer)

    async def _request(self, texts: Sequence[str], payer: Payer) -> Embeddings | None:
        pricing, tokens = self.spending.pricing, sum(map(estimate, texts))
        model = pricing.dearest(EMBEDDING, tokens, 0)
        worst = pricing.of(model, embeds=True).cost(ceil(tokens * PROMPT_MARGIN), 0)
        async with self.spending.reserve(payer, worst):
            try:
                answer = await self.models.embed(texts)
            except asyncio.CancelledError:
                cost = Completion("", model or EMBEDDING, tokens)
                await self.spending.charge(payer, EMBEDDING, cost, failed=True)
                raise
            failed = not answer or len(answer.vectors) != len(texts)
            if model := answer.model if answer else model:  # With no model, nothing was asked.
                cost = Completion("", model, tokens)
                await self.spending.charge(payer, EMBEDDING, cost, failed=failed)
        return None if failed else answer
