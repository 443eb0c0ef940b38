"""One request to one model: its cost set aside, its answer judged, and both booked."""

import asyncio
from contextlib import suppress
from dataclasses import replace
from functools import partial
from math import ceil

from ...assembler.tokens import estimate
from ...db import usage
from ...db.database import Database
from ...db.faults import StorageError
from ...settings import Environment
from ..ports import Completion, ModelError, ModelPort
from .calls import ModelCall, ModelRoute, learnt_scale
from .judging import judged
from .spending import PROMPT_MARGIN, SpendingLimits


class ModelAttempts:
    """Sends a call exactly as it is given, once."""

    def __init__(
        self, db: Database, models: ModelPort, spending: SpendingLimits, env: Environment
    ) -> None:
        self._db = db
        self._models = models
        self._spending = spending
        self._env = env

    async def send(self, call: ModelCall, route: ModelRoute) -> Completion:
        """Raises `ModelError`, or `LimitReached` before anything is sent."""
        pricing, sent = self._spending.pricing, call.estimated_tokens
        longest = call.params.get("max_tokens") or self._env.settings.prompt.reply_cap
        model = route.model or pricing.dearest(route.task, sent, longest) or route.task
        scale = max(1.0, (await learnt_scale(self._db, route)).applied)
        worst = pricing.of(model).cost(ceil(sent * scale * PROMPT_MARGIN), longest)
        charge = partial(self._spending.charge, call.payer, call.contract.agent)
        async with self._spending.reserve(call.payer, worst):
            try:
                answer = await self._generate(call, route)
                kept, failure = await asyncio.to_thread(judged, call, answer)
            except (ModelError, asyncio.CancelledError) as error:
                # An answer that was empty or never waited for is billed, and may have been long.
                billed = not isinstance(error, ModelError) or error.kind in ("timeout", "empty")
                tokens = (ceil(sent * scale), longest) if billed else (0, 0)
                await charge(Completion("", model, *tokens), failed=True)
                raise
            counted = replace(
                kept,
                model=answer.model or model,
                prompt_tokens=answer.prompt_tokens or sent,
                completion_tokens=answer.completion_tokens or estimate(answer.text),
            )
            await charge(counted, failed=failure is not None)
        await self._learn(route, sent, answer.prompt_tokens)
        if failure:
            raise ModelError(failure)
        return counted

    async def _generate(self, call: ModelCall, route: ModelRoute) -> Completion:
        models = self._env.settings.models
        return await self._models.generate(
            call.messages,
            task=route.task,
            model=route.model,
            params=call.params,
            timeout=models.timeout_seconds if call.is_patient else models.side_timeout_seconds,
        )

    async def _learn(self, route: ModelRoute, estimated: int, reported: int) -> None:
        with suppress(StorageError):  # The next call teaches the same.
            before = await learnt_scale(self._db, route)
            if (scale := before.after(estimated, reported)) != before:
                async with self._db.transaction() as tx:
                    await usage.set_scale(tx, route.task, route.model, scale.ratio, scale.applied)
