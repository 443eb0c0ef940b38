"""The one way to a model: prompts built by contract, and calls within the owner's limits."""

import asyncio
from collections.abc import Awaitable, Callable, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import partial
from typing import Any, TypeVar

from ...assembler.blocks import AssemblyRules, Block, Message
from ...assembler.budget import cost
from ...assembler.contracts import AgentContract
from ...assembler.sources import SourceVersion, as_blocks
from ...db.database import Database
from ...errors import UserError
from ...log import logger
from ...messages import Text
from ...settings import Environment
from ..ports import VISION, Completion, ModelError, ModelLimits, ModelPort
from .adapting import ModelAdapter, Shortened, one_turn
from .attempts import ModelAttempts
from .calls import PICTURE_TOKENS, CallFailed, ModelCall, ModelRoute, PicturesRefused, learnt_scale
from .notices import failure_notice
from .probes import twin_of
from .prompts import AssembledPrompt, PromptBuilder
from .room import limits_of, reserved_for_reply, with_room
from .slots import CallSlots
from .spending import Payer, SpendingLimits

BACKGROUND_SHARE = 4  # Background calls have slots of their own, one for so many of the replies'.
SIDE_FORM = (Message(role="system", content="…"), Message(role="user", content="…"))
DESCRIBER = "describer"
PICTURE_FAILURES = ("refused", "filtered", "server")  # Some servers answer a picture with a 500.

T = TypeVar("T")


class _BuildAgain(CallFailed):
    """The prompt was too long for its model, and `prepare` will now make a shorter one."""


class Agents:
    """Builds each agent's prompt by its contract, and calls its model within the limits.

    Wherever there is a `model`, it is a chat's choice, and counts only while the owner lists it.
    """

    def __init__(
        self,
        db: Database,
        models: ModelPort,
        builder: PromptBuilder,
        spending: SpendingLimits,
        env: Environment,
    ) -> None:
        self._env = env
        self._db = db
        self._models = models
        self.adapter = ModelAdapter(db, models, ModelAttempts(db, models, spending, env), env)
        self._builder = builder
        self._spending = spending
        self._slots = CallSlots(lambda: env.settings.limits.calls_at_once)
        self._background = CallSlots(
            lambda: env.settings.limits.calls_at_once // BACKGROUND_SHARE or 1
        )
        self._last_read: dict[str, AgentContract] = {}

    async def problems(self) -> list[Text]:
        """What is wrong with the owner's contracts."""
        return await asyncio.to_thread(self._builder.problems, self._env.language)

    async def admit(self, payer: Payer) -> None:
        """Count one turn against the limits, or raise `LimitReached`."""
        await self._spending.admit(payer)

    async def prepare(
        self,
        agent: str,
        blocks: Sequence[Block],
        rules: AssemblyRules,
        *,
        model: str = "",
        chat_id: str = "",
        origins: Mapping[str, SourceVersion] | None = None,
    ) -> AssembledPrompt:
        contract = await self._read(agent)
        route = self._next_route(contract, model)
        rules = replace(rules, token_scale=(await learnt_scale(self._db, route)).applied)
        build = partial(
            self._builder.build,
            contract,
            blocks,
            origins=origins or {},
            chat_id=chat_id,
            language=self._env.language,
            now=self._env.now(),
        )
        usual = contract.budget.applied_to(rules)
        if (shorter := (await self.adapter.lesson(route, agent)).sized(usual)) != usual:
            with suppress(UserError):  # If it cannot be so short, the fallback may still take it.
                return await asyncio.to_thread(build, shorter)
        return await asyncio.to_thread(build, rules)

    async def rules_for(self, agent: str, model: str) -> Callable[[AssemblyRules], AssemblyRules]:
        """What `prepare` will make of a caller's rules."""
        contract = await self._read(agent)
        route = self._next_route(contract, model)
        scale, lesson = await learnt_scale(self._db, route), await self.adapter.lesson(route, agent)
        return lambda rules: lesson.sized(
            contract.budget.applied_to(replace(rules, token_scale=scale.applied))
        )

    async def fitted(self, prepare_and_call: Callable[[], Awaitable[T]]) -> T:
        """Run it, and again if a model finds the prompt too long: at most once for each model."""
        with one_turn():
            while True:
                with suppress(_BuildAgain):
                    return await prepare_and_call()

    async def limits_for(self, agent: str, model: str) -> ModelLimits:
        """What the host allows the first model that an agent calls."""
        contract = self._last_read.get(agent) or await self._read(agent)
        return limits_of(self._models.catalog(), self._routes(contract, model)[0])

    async def sees(self, agent: str, model: str = "") -> bool:
        """Whether the first model that an agent calls can be sent pictures."""
        return self._sees(self._routes(await self._read(agent), model)[0])

    async def followed_by(
        self, prompt: AssembledPrompt, more: Sequence[Message], pictures: int = 0
    ) -> list[Message]:
        """A prompt's messages and then `more`, within its budget. A prefill stays the last."""
        if not (more or pictures):
            return prompt.messages
        tokens = sum(cost(message["content"], "", prompt.rules) for message in more)
        tokens += pictures * PICTURE_TOKENS
        if pictures and tokens > prompt.spare_tokens:
            raise PicturesRefused
        messages = await asyncio.to_thread(self._builder.making_room, prompt, tokens)
        end = len(messages) - (messages[-1]["role"] == "assistant")
        return [*messages[:end], *more, *messages[end:]]

    async def call(
        self,
        agent: str,
        messages: Sequence[Message],
        payer: Payer,
        *,
        params: Mapping[str, Any] | None = None,
        model: str = "",
        background: bool = False,
        pictures: Sequence[bytes] = (),
    ) -> Completion:
        """Send what `prepare` built. Raises `UserError` with a notice if no model gives text."""
        contract = self._last_read.get(agent) or await self._read(agent)
        params = contract.params(params or {})
        call = ModelCall(contract, messages, params, payer, background, pictures)
        answer = await self._complete(call, self._routes(contract, model))
        if self._builder.hooks.reply:
            text = await asyncio.to_thread(self._builder.read_reply, agent, answer.text)
            return replace(answer, text=text)
        return answer

    async def ask(
        self,
        agent: str,
        inputs: Mapping[str, str | Sequence[Block]],
        payer: Payer,
        *,
        background: bool = False,
        pictures: Sequence[bytes] = (),
    ) -> Completion:
        """Prepare and call in one. `inputs` holds the contract's given sources, by name."""

        async def once() -> Completion:
            rules = self._side_rules()
            prompt = await self.prepare(agent, as_blocks(inputs), rules, chat_id=payer.chat_id)
            messages, params = prompt.messages, {"max_tokens": prompt.rules.reply_tokens}
            return await self.call(
                agent, messages, payer, params=params, background=background, pictures=pictures
            )

        try:
            return await self.fitted(once)
        finally:
            with one_turn() as trials:
                trials.failed.pop(agent, None)  # Its next call starts with the first model again.

    async def probe(
        self,
        agent: str,
        route: ModelRoute,
        payer: Payer,
        messages: Sequence[Message] = SIDE_FORM,
        params: Mapping[str, Any] | None = None,
    ) -> Completion:
        """A tiny call in the form of an agent's, which is counted and adapted like any.

        Raises `ModelError`.
        """
        contract = await self._read(agent)
        params = contract.params(params or {"max_tokens": self._side_rules().reply_tokens})
        checking = AgentContract.model_construct(agent="doctor", version=1, sources={}, order=())
        call = twin_of(ModelCall(checking, messages, params, payer, False))
        return await self._send(call, route)

    async def _send(self, call: ModelCall, route: ModelRoute) -> Completion:
        limits = limits_of(self._models.catalog(), route)
        return await self.adapter.send(with_room(call, limits, self._env.settings.prompt), route)

    def _side_rules(self) -> AssemblyRules:
        sizes = self._env.settings.prompt
        reply = min(reserved_for_reply(sizes), sizes.context_tokens // 2)
        return AssemblyRules(sizes.context_tokens, reply, merge="same_role")

    async def _read(self, agent: str) -> AgentContract:
        self._last_read[agent] = (await asyncio.to_thread(self._builder.contracts.in_force))[agent]
        return self._last_read[agent]

    def _routes(self, contract: AgentContract, chosen: str) -> list[ModelRoute]:
        """The first to try, then the fallback if there is another."""
        models = self._env.settings.models
        is_story = contract.model.task == "story"
        task = models.story_task if is_story else models.side_task
        first = chosen if chosen in models.choices else contract.model.primary
        fallback = contract.model.fallback or (models.fallback if is_story else "") or first
        routes = [ModelRoute(task, model) for model in dict.fromkeys((first, fallback))]
        if contract.agent == DESCRIBER:
            vision = ModelRoute(VISION, "")
            return [
                *filter(self._sees, [*routes, vision] if first else [vision, *routes])
            ] or routes
        return routes

    def _sees(self, route: ModelRoute) -> bool:
        return self._models.catalog().sees(route.task, route.model)

    def _next_route(self, contract: AgentContract, chosen: str) -> ModelRoute:
        """The one to build for: the fallback, if it is for that one that this turn builds again."""
        routes = self._routes(contract, chosen)
        with one_turn() as trials:
            return routes[-1] if trials.failed.get(contract.agent) else routes[0]

    async def _complete(self, call: ModelCall, routes: Sequence[ModelRoute]) -> Completion:
        if call.background:
            await self._spending.check_tokens(call.payer)
        agent = call.contract.agent
        async with (self._background if call.background else self._slots).hold(call.payer.chat_id):
            with one_turn() as trials:
                errors = list(trials.failed.get(agent, ()))
                for route in routes[len(errors) :]:
                    if call.pictures and not self._sees(route):
                        raise PicturesRefused
                    try:
                        return await self._send(call, route)
                    except Shortened as error:
                        trials.failed[agent] = errors
                        raise _BuildAgain(call.failure_key, error.kind, error.cause) from None
                    except ModelError as error:
                        model = route.model or "its own"
                        message = "The {} call failed ({}): task {}, model {}"
                        logger.warning(message, agent, error.kind, route.task, model)
                        if call.pictures and agent != DESCRIBER and error.kind in PICTURE_FAILURES:
                            raise PicturesRefused from None
                        errors.append(error)
                        if error.kind == "timeout":  # It may still be billed.
                            break
        cap, is_direct = self._env.settings.prompt.reply_cap, self.adapter.is_direct(routes[0])
        raise failure_notice(call, routes[0], errors, cap, is_direct=is_direct)
