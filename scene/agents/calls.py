"""One model call: its slot, its fallback, its bill, and the notice if it fails."""

import asyncio
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

from ...assembler.blocks import Message
from ...assembler.budget import BLOCK_TOKENS
from ...assembler.contracts import AgentContract
from ...assembler.tokens import estimate
from ...db import usage
from ...db.database import Database, DatabaseReader
from ...db.faults import StorageError
from ...errors import UserError
from ...log import logger
from ...messages import Text
from ...settings import Environment
from ..ports import Completion, Failure, ModelError, ModelPort
from ..reply import without_thinking
from .scale import TokenScale
from .slots import CallSlots
from .spending import Payer, SpendingLimits

BACKGROUND_SHARE = 4  # Background calls have slots of their own, one for so many of the replies'.


@dataclass(frozen=True)
class ModelRoute:
    """Which of the host's models a call goes to."""

    task: str
    model: str  # Empty for the task's own.


@dataclass(frozen=True)
class ModelCall:
    """A request for a model, and who pays for it."""

    contract: AgentContract
    messages: Sequence[Message]
    params: Mapping[str, Any]
    payer: Payer
    background: bool

    @property
    def is_story(self) -> bool:
        return self.contract.model.task == "story"

    @property
    def is_patient(self) -> bool:
        """A side call that a story waits behind gets the shorter timeout."""
        return self.is_story or self.background

    @property
    def prefill(self) -> str:
        return self.messages[-1]["content"] if self.messages[-1]["role"] == "assistant" else ""


class CallFailed(UserError):
    """No model gave any text. `kind` is why the first did not."""

    def __init__(self, key: str, kind: Failure, cause: Text) -> None:
        super().__init__(key, cause=cause)
        self.kind = kind


class ModelCaller:
    """Makes one call in its slot, with its fallback, and books what it cost."""

    def __init__(
        self, db: Database, models: ModelPort, spending: SpendingLimits, env: Environment
    ) -> None:
        self._env = env
        self._db = db
        self._models = models
        self._spending = spending
        self._slots = CallSlots(lambda: env.settings.limits.calls_at_once)
        self._background = CallSlots(
            lambda: env.settings.limits.calls_at_once // BACKGROUND_SHARE or 1
        )

    def routes(self, contract: AgentContract, chosen: str) -> list[ModelRoute]:
        """The first to try, then the fallback if there is another."""
        models = self._env.settings.models
        is_story = contract.model.task == "story"
        task = models.story_task if is_story else models.side_task
        first = chosen if chosen in models.choices else contract.model.primary
        fallback = contract.model.fallback or (models.fallback if is_story else "") or first
        return [ModelRoute(task, model) for model in dict.fromkeys((first, fallback))]

    async def scale(self, route: ModelRoute) -> float:
        return (await _scale(self._db, route)).applied

    async def complete(self, call: ModelCall, routes: Sequence[ModelRoute]) -> Completion:
        failures: list[Failure] = []
        async with (self._background if call.background else self._slots).hold(call.payer.chat_id):
            for route in routes:
                try:
                    return await self.attempt(call, route)
                except ModelError as error:
                    logger.warning(
                        "The {} call failed ({}): task {}, model {}",
                        *(call.contract.agent, error.kind, route.task, route.model or "its own"),
                    )
                    failures.append(error.kind)
                    if error.kind == "timeout":  # It may still be billed.
                        break
        raise _notice(call, routes[0], failures)

    async def attempt(self, call: ModelCall, route: ModelRoute) -> Completion:
        models = self._env.settings.models
        try:
            answer = await self._models.generate(
                call.messages,
                task=route.task,
                model=route.model,
                params=call.params,
                timeout=models.timeout_seconds if call.is_patient else models.side_timeout_seconds,
            )
        except (ModelError, asyncio.CancelledError) as error:
            # A provider reads, and bills, a prompt whose answer was empty or never waited for.
            billed = not isinstance(error, ModelError) or error.kind in ("timeout", "empty")
            await self._record(call, route, Completion("", ""), billed=billed, failed=True)
            raise
        failed = not without_thinking(answer.text, call.prefill).strip()
        cost = await self._record(call, route, answer, billed=True, failed=failed)
        if failed:
            raise ModelError("empty")
        return cost

    async def _record(
        self, call: ModelCall, route: ModelRoute, answer: Completion, *, billed: bool, failed: bool
    ) -> Completion:
        """Returns the answer, with estimates for what the provider did not report."""
        estimated = sum(estimate(message["content"]) + BLOCK_TOKENS for message in call.messages)
        cost = replace(
            answer,
            model=answer.model or route.model or route.task,
            prompt_tokens=answer.prompt_tokens or (estimated if billed else 0),
            completion_tokens=answer.completion_tokens or estimate(answer.text),
        )
        try:
            async with self._db.transaction() as tx:
                await self._spending.charge(
                    tx, call.payer, call.contract.agent, cost, failed=failed
                )
                before = await _scale(tx, route)
                if (scale := before.after(estimated, answer.prompt_tokens)) != before:
                    await usage.set_scale(tx, route.task, route.model, scale.ratio, scale.applied)
        except StorageError as error:
            logger.warning("A call's usage was not recorded: {}", error)
        return cost


async def _scale(db: DatabaseReader, route: ModelRoute) -> TokenScale:
    return TokenScale(*await usage.scale(db, route.task, route.model) or ())


def _notice(call: ModelCall, route: ModelRoute, failures: Sequence[Failure]) -> UserError:
    """The host hides the provider's own words, so this names the likely settings."""
    suspects = [Text("calls.suspect_context"), Text("calls.suspect_reply")]
    if call.messages[-1]["role"] != "user":  # With prefill off, a request always ends so.
        suspects.insert(0, Text("calls.suspect_prefill"))
    if (call.params.get("temperature") or 0) > 1:
        suspects.append(Text("calls.suspect_temperature"))
    cause = Text(
        f"calls.{failures[0]}",
        suspects=suspects,
        name=route.model or route.task,
        timeout="timeout_seconds" if call.is_patient else "side_timeout_seconds",
    )
    if len(failures) > 1:
        cause = Text("calls.fallback_too", cause=cause)
    key = "calls.story_failed" if call.is_story else "calls.side_failed"
    return CallFailed(key, failures[0], cause)
