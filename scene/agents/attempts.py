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
from .room import limits_of, reserved_for_reply, seconds_for
from .spending import PROMPT_MARGIN, SpendingLimits, cost_of_failure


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
        longest = call.params.get("max_tokens") or reserved_for_reply(self._env.settings.prompt)
        model = route.model or pricing.dearest(route.task, sent, longest) or route.task
        scale = max(1.0, (await learnt_scale(self._db, route)).applied)
        price, most = pricing.of(model), ceil(sent * scale * PROMPT_MARGIN)
        if (fitting := await self._spending.affordable(call.payer, price, most, longest)) < longest:
            call = replace(call, params={**call.params, "max_tokens": fitting})
        worst = price.cost(most, fitting)
        charge = partial(self._spending.charge, call.payer, call.contract.agent)
        async with self._spending.reserve(call.payer, worst):
            try:
                answer = await self._generate(call, route)
                kept, failure = await asyncio.to_thread(judged, call, answer)
            except (ModelError, asyncio.CancelledError) as error:
                await charge(
                    cost_of_failure(error, model, ceil(sent * scale), fitting), failed=True
                )
                raise
            counted = replace(
                kept,
                model=answer.model or model,
                prompt_tokens=answer.prompt_tokens or sent,
                completion_tokens=answer.completion_tokens or estimate(answer.text),
            )
            await charge(counted, failed=failure is not None)
        if not call.pictures:  # Their count says nothing of how the model counts words.
            await self._learn(route, sent, answer.prompt_tokens)
        if failure:
            raise ModelError(failure)
        return counted

    async def _generate(self, call: ModelCall, route: ModelRoute) -> Completion:
        return await self._models.generate(
            call.messages_with_pictures,
            task=route.task,
            model=route.model,
            params=call.params,
            timeout=seconds_for(call, limits_of(self._models.catalog(), route), self._env.settings),
        )

    async def _learn(self, route: ModelRoute, estimated: int, reported: int) -> None:
        with suppress(StorageError):  # The next call teaches the same.
            before = await learnt_scale(self._db, route)
            if (scale := before.after(estimated, reported)) != before:
                async with self._db.transaction() as tx:
                    await usage.set_scale(tx, route.task, route.model, scale.ratio, scale.applied)
