"""The one way to a model: prompts built by contract, and calls within the owner's limits."""

import asyncio
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from typing import Any

from ...assembler.assemble import assemble
from ...assembler.blocks import AssemblyRules, Block, Message
from ...assembler.budget import cost
from ...assembler.contracts import AgentContract
from ...assembler.sources import SourceVersion, as_blocks
from ...db.database import Database
from ...log import logger
from ...messages import Text
from ...settings import Environment
from ..ports import Completion, ModelError, ModelLimits, ModelPort
from .attempts import ModelAttempts
from .calls import ModelCall, ModelRoute, learnt_scale
from .notices import failure_notice
from .prompts import AssembledPrompt, PromptBuilder
from .room import limits_of, reserved_for_reply, with_room
from .slots import CallSlots
from .spending import Payer, SpendingLimits

BACKGROUND_SHARE = 4  # Background calls have slots of their own, one for so many of the replies'.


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
        self._attempts = ModelAttempts(db, models, spending, env)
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
        scale = await learnt_scale(self._db, self._routes(contract, model)[0])
        return await asyncio.to_thread(
            self._builder.build,
            contract,
            blocks,
            replace(rules, token_scale=scale.applied),
            origins=origins or {},
            chat_id=chat_id,
            language=self._env.language,
            now=self._env.now(),
        )

    async def rules_for(self, agent: str, model: str) -> Callable[[AssemblyRules], AssemblyRules]:
        """What `prepare` will make of a caller's rules."""
        contract = await self._read(agent)
        scale = await learnt_scale(self._db, self._routes(contract, model)[0])
        return lambda rules: contract.budget.applied_to(replace(rules, token_scale=scale.applied))

    async def limits_for(self, agent: str, model: str) -> ModelLimits:
        """What the host allows the first model that an agent calls."""
        contract = self._last_read.get(agent) or await self._read(agent)
        return limits_of(self._models.catalog(), self._routes(contract, model)[0])

    async def followed_by(self, prompt: AssembledPrompt, more: Sequence[Message]) -> list[Message]:
        """A prompt's messages and then `more`, within its budget. A prefill stays the last."""
        if not more:
            return prompt.messages
        tokens = sum(cost(message["content"], "", prompt.rules) for message in more)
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
    ) -> Completion:
        """Send what `prepare` built. Raises `UserError` with a notice if no model gives text."""
        contract = self._last_read.get(agent) or await self._read(agent)
        call = ModelCall(contract, messages, contract.params(params or {}), payer, background)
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
    ) -> Completion:
        """Prepare and call in one. `inputs` holds the contract's given sources, by name."""
        rules = self._side_rules()
        prompt = await self.prepare(agent, as_blocks(inputs), rules, chat_id=payer.chat_id)
        params = {"max_tokens": prompt.rules.reply_tokens}
        return await self.call(agent, prompt.messages, payer, params=params, background=background)

    async def probe(self, route: ModelRoute, payer: Payer) -> Completion:
        """A tiny call to see whether a model answers, counted like any. Raises `ModelError`."""
        contract = AgentContract.model_construct(agent="doctor", version=1, sources={}, order=())
        prompt = assemble([Block("probe", "static", "user", "Reply with OK.")], self._side_rules())
        params = {"max_tokens": self._env.settings.prompt.reply_floor}
        call = ModelCall(contract, prompt.messages, params, payer, False)
        return await self._attempts.send(call, route)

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
        return [ModelRoute(task, model) for model in dict.fromkeys((first, fallback))]

    async def _complete(self, call: ModelCall, routes: Sequence[ModelRoute]) -> Completion:
        failures: list[ModelError] = []
        if call.background:
            await self._spending.check_tokens(call.payer)
        async with (self._background if call.background else self._slots).hold(call.payer.chat_id):
            for route in routes:
                limits = limits_of(self._models.catalog(), route)
                roomy = with_room(call, limits, self._env.settings.prompt)
                try:
                    return await self._attempts.send(roomy, route)
                except ModelError as error:
                    agent, model = call.contract.agent, route.model or "its own"
                    message = "The {} call failed ({}): task {}, model {}"
                    logger.warning(message, agent, error.kind, route.task, model)
                    failures.append(error)
                    if error.kind == "timeout":  # It may still be billed.
                        break
        raise failure_notice(call, routes[0], failures, self._env.settings.prompt.reply_cap)
