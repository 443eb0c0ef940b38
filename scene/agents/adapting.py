"""Send a call in the form that its model needs, and learn that form when the model refuses."""

import asyncio
from collections import defaultdict
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from contextvars import ContextVar
from dataclasses import dataclass, field, replace
from functools import partial

from pydantic import TypeAdapter, ValidationError

from ...db import lessons
from ...db.database import Database
from ...db.faults import StorageError
from ...log import logger
from ...messages import Text
from ...settings import Environment
from ..ports import Completion, ModelError, ModelPort
from .attempts import ModelAttempts
from .calls import ModelCall, ModelRoute, Refusal
from .lesson import Lesson
from .search import ClearedSize, Search

EXTRA_CALLS = 24  # In one turn: all probes and all calls that are sent again, to any model.
CLEARED_SECONDS = 3600

_JSON = TypeAdapter(Lesson)


class Shortened(Refusal):
    """The prompt must be built again: `ModelAdapter.lesson` now gives it less room."""


@dataclass
class TurnTrials:
    """What one turn has tried so far."""

    calls_left: int = EXTRA_CALLS
    shortened: dict[tuple[str, ModelRoute], Lesson] = field(default_factory=dict)  # By agent.
    # By agent: why the routes before the one that its prompt is being built again for failed.
    failed: dict[str, list[ModelError]] = field(default_factory=dict)

    def spend(self) -> None:
        if not self.calls_left:
            raise Refusal("adapting.out_of_tries")
        self.calls_left -= 1


_trials: ContextVar[TurnTrials | None] = ContextVar("trials", default=None)


@contextmanager
def one_turn() -> Iterator[TurnTrials]:
    """The calls within share one allowance. Within another, it is that one."""
    token = _trials.set(trials := _trials.get() or TurnTrials())
    try:
        yield trials
    finally:
        _trials.reset(token)


class ModelAdapter:
    """Keeps each model's lesson. Only neutral probes teach one, never a player's words."""

    def __init__(
        self, db: Database, models: ModelPort, attempts: ModelAttempts, env: Environment
    ) -> None:
        self._db = db
        self._models = models
        self._attempts = attempts
        self._env = env
        self._searching: defaultdict[str, asyncio.Lock] = defaultdict(asyncio.Lock)
        self._cleared: dict[tuple[str, int | None], ClearedSize] = {}

    async def lesson(self, route: ModelRoute, agent: str = "") -> Lesson:
        """What is stored, at the size that this turn has come down to for the agent."""
        lesson = Lesson()
        if stored := await lessons.of(self._db, self._name(route)):
            with suppress(ValidationError):  # It is learnt again.
                lesson = _JSON.validate_json(stored)
        with one_turn() as trials:
            if short := trials.shortened.get((agent, route)):
                reply = min(filter(None, (lesson.reply_tokens, short.reply_tokens)), default=None)
                return replace(lesson, prompt_tokens=short.prompt_tokens, reply_tokens=reply)
        return lesson

    def is_direct(self, route: ModelRoute) -> bool:
        return self._models.catalog().is_direct(route.model or route.task)

    async def forget(self) -> None:
        async with self._db.transaction() as tx:
            await lessons.clear(tx)
        self._cleared.clear()

    async def send(self, call: ModelCall, route: ModelRoute) -> Completion:
        """Raises `ModelError`, which may be `Shortened`, or `LimitReached`."""
        refusals: list[ModelError] = []
        try:
            return await self._send_learning(call, route, refusals)
        except Refusal as refusal:
            refusal.detail = refusals[-1].detail
            raise

    async def _send_learning(
        self, call: ModelCall, route: ModelRoute, refusals: list[ModelError]
    ) -> Completion:
        lesson, has_form = await self.lesson(route, call.contract.agent), False
        with one_turn() as trials:
            while True:
                try:
                    return await self._send_as(lesson, call, route)
                except ModelError as error:
                    if error.kind != "refused":
                        raise
                    refusals.append(error)
                async with self._searching[self._name(route)]:
                    tried, lesson = lesson, await self.lesson(route, call.contract.agent)
                    if lesson == tried:  # Else another turn has just learnt something.
                        accepts = partial(self._accepts, route, trials)
                        search = Search(call, accepts, self._env.language, self.is_direct(route))
                        if not has_form and not _overflows(call, lesson):
                            lesson, has_form = await self._learn_form(search, route, lesson), True
                        if lesson == tried and call.pictures:  # No probe of size can rule them out.
                            raise Refusal("pictures.refused")
                        if lesson == tried:
                            raise await self._by_size(search, route, lesson, trials)
                trials.spend()

    async def _learn_form(self, search: Search, route: ModelRoute, known: Lesson) -> Lesson:
        if (lesson := await search.form(known)) is None:
            raise Refusal("adapting.nothing_helps")
        if lesson != known:
            stored = await self.lesson(route)  # Without the sizes that hold for this turn alone.
            is_new = lesson.reply_tokens != known.reply_tokens
            reply = lesson.reply_tokens if is_new else stored.reply_tokens
            await self._keep(
                route, replace(lesson, prompt_tokens=stored.prompt_tokens, reply_tokens=reply)
            )
        return lesson

    async def _by_size(
        self, search: Search, route: ModelRoute, lesson: Lesson, trials: TurnTrials
    ) -> Refusal:
        """The model takes the call's form, so the cause is its size or its words."""
        call = search.call
        overflows = _overflows(call, lesson)
        if (call.contract.agent, route) in trials.shortened:
            return Refusal("adapting.too_long" if overflows else "adapting.words")
        if not overflows:
            if not (found := await search.size(lesson, self._cleared_for(route, call))):
                return Refusal("adapting.words")
            lesson, is_proven = found
            if is_proven:
                await self._keep(route, lesson)
        trials.spend()
        trials.shortened[call.contract.agent, route] = lesson
        return Shortened("adapting.too_long")

    async def _send_as(self, lesson: Lesson, call: ModelCall, route: ModelRoute) -> Completion:
        sent = lesson.applied_to(call, self._env.language)
        answer = await self._attempts.send(sent, route)
        if sent.prefill or not (prefill := call.prefill.strip()):
            return answer
        # A model that was asked to begin with the prefill, and did, has continued it.
        before, found, rest = answer.text.partition(prefill)
        if found and rest.strip() and not before.strip():
            return replace(answer, text=rest)
        return replace(answer, lacks_prefill=True)

    async def _accepts(self, route: ModelRoute, trials: TurnTrials, probe: ModelCall) -> bool:
        """An outage, a rate limit or a bad key is raised, and ends the search with no lesson."""
        trials.spend()
        try:
            await self._attempts.send(probe, route)
        except ModelError as error:
            if error.kind not in ("refused", "empty", "filtered"):
                raise
            return error.kind != "refused"  # However poor its answer, it took the request.
        return True

    async def _keep(self, route: ModelRoute, lesson: Lesson) -> None:
        name, needs = self._name(route), Text("adapting.learnt", needs=lesson.described())
        logger.info("{}: {}", name, needs.render("en"))
        with suppress(StorageError):  # The next turn learns the same.
            async with self._db.transaction() as tx:
                await lessons.put(tx, name, _JSON.dump_json(lesson).decode())

    def _cleared_for(self, route: ModelRoute, call: ModelCall) -> ClearedSize:
        now, key = self._env.now().timestamp(), (self._name(route), call.params.get("max_tokens"))
        if key not in self._cleared or abs(now - self._cleared[key].since) > CLEARED_SECONDS:
            self._cleared[key] = ClearedSize(now)
        return self._cleared[key]

    def _name(self, route: ModelRoute) -> str:
        """MaiBot tries all of a task's models before it says no, so they share a lesson."""
        models = [route.model] if route.model else self._models.catalog().tasks.get(route.task)
        return " + ".join(sorted(models)) if models else f"task {route.task}"


def _overflows(call: ModelCall, lesson: Lesson) -> bool:
    """It was built for another model, or before the lesson."""
    return lesson.prompt_tokens is not None and call.estimated_tokens > lesson.prompt_tokens
