"""The one way to a model: prompts built by contract, and calls within the owner's limits."""

import asyncio
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from datetime import datetime
from pathlib import Path
from typing import Any

from ...assembler.assemble import assemble
from ...assembler.blocks import AssemblyRules, Block, Message
from ...assembler.budget import cost
from ...assembler.contracts import AgentContract
from ...assembler.hooks import AfterHook, BeforeHook
from ...assembler.sources import Adapter, SourceVersion, as_blocks
from ...db.database import Database
from ...messages import Text
from ...settings import Settings
from ..ports import Completion, Host
from .calls import ModelCall, ModelCaller, ModelRoute
from .prompts import AssembledPrompt, PromptBuilder
from .spending import Payer, SpendingLimits


class Agents:
    """`clock` gives the time in the owner's zone, whose midnight starts a day's limits anew.

    Wherever there is a `model`, it is a chat's choice, and counts only while the owner lists it.
    """

    def __init__(
        self,
        settings: Callable[[], Settings],
        db: Database,
        host: Host,
        data_dir: Path,
        clock: Callable[[], datetime],
    ) -> None:
        self._settings = settings
        self._clock = clock
        self._prompter = PromptBuilder(data_dir)
        self._spending = SpendingLimits(settings, db, clock)
        self._caller = ModelCaller(settings, db, host, self._spending)
        self._last_read: dict[str, AgentContract] = {}

    def register_source(self, name: str, adapter: Adapter) -> None:
        """Let contracts say `adapter: <name>`. Adapters and hooks run in a worker thread."""
        if name == "given" or name in self._prompter.adapters:
            raise ValueError(f"there is already an adapter called {name}")
        self._prompter.adapters[name] = adapter

    def register_contract(self, contract: AgentContract) -> None:
        """Add an agent. An owner can override its contract like a bundled one."""
        self._prompter.contracts.register(contract)

    def before_assembly(self, name: str, hook: BeforeHook) -> None:
        self._prompter.hooks.before[name] = hook

    def after_assembly(self, name: str, hook: AfterHook) -> None:
        self._prompter.hooks.after[name] = hook

    async def problems(self) -> list[Text]:
        """What is wrong with the owner's contracts."""
        return await asyncio.to_thread(self._prompter.problems, self._settings().plugin.language)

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
        scale = await self._caller.scale(self._caller.routes(contract, model)[0])
        return await asyncio.to_thread(
            self._prompter.build,
            contract,
            blocks,
            replace(rules, token_scale=scale),
            origins=origins or {},
            chat_id=chat_id,
            language=self._settings().plugin.language,
            now=self._clock(),
        )

    async def followed_by(self, prompt: AssembledPrompt, more: Sequence[Message]) -> list[Message]:
        """A prompt's messages and then `more`, within its budget. A prefill stays the last."""
        if not more:
            return prompt.messages
        tokens = sum(cost(message["content"], "", prompt.rules) for message in more)
        messages = await asyncio.to_thread(self._prompter.making_room, prompt, tokens)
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
        return await self._caller.complete(call, self._caller.routes(contract, model))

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
        params = {"max_tokens": self._settings().prompt.reply_floor}
        call = ModelCall(contract, prompt.messages, params, payer, False)
        return await self._caller.attempt(call, route)

    def _side_rules(self) -> AssemblyRules:
        sizes = self._settings().prompt
        reply = min(sizes.reply_cap, sizes.context_tokens // 2)
        return AssemblyRules(sizes.context_tokens, reply, merge="same_role")

    async def _read(self, agent: str) -> AgentContract:
        self._last_read[agent] = await asyncio.to_thread(self._prompter.contracts.get, agent)
        return self._last_read[agent]
