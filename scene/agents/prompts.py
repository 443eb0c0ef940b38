"""From a contract and the caller's blocks to the messages to send."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from datetime import datetime
from functools import partial
from pathlib import Path
from time import perf_counter

from ...assembler.blocks import Assembly, AssemblyRules, Block, Message
from ...assembler.contracts import AgentContract
from ...assembler.hooks import ExtensionHooks, checked_blocks
from ...assembler.sources import Adapter, SourceRequest, SourceVersion, gather, static_text
from ...errors import UserError
from ...log import logger
from ...messages import Language, Text
from ...tavern.post_processing import assemble_request
from .contract_files import ContractFiles, local_file

SLOW_HOOK_SECONDS = 1


@dataclass(frozen=True)
class AssembledPrompt:
    """The messages to send, with all that they were made from."""

    contract: AgentContract
    blocks: list[Block]  # With `rules`, exactly what the assembler was given.
    rules: AssemblyRules
    assembly: Assembly
    messages: list[Message]  # To send: the assembly's, which are post-processed, after the hooks.
    failed_hooks: list[str]

    @property
    def spare_tokens(self) -> int:
        """How much more would fit if all that is optional made way."""
        required = sum(placed.tokens for placed in self.assembly.placed if placed.block.required)
        return self.rules.context_tokens - self.rules.reply_tokens - required


class PromptBuilder:
    """Applies a contract and the hooks. It reads the disk and runs extensions: use a thread."""

    def __init__(self, data_dir: Path) -> None:
        self.adapters: dict[str, Adapter] = {
            "static": static_text,
            "file": partial(local_file, data_dir),
        }
        self.hooks = ExtensionHooks()
        self.contracts = ContractFiles(data_dir, self.adapters)

    def build(
        self,
        contract: AgentContract,
        given: Sequence[Block],
        rules: AssemblyRules,
        *,
        origins: Mapping[str, SourceVersion],
        chat_id: str,
        language: Language,
        now: datetime,
    ) -> AssembledPrompt:
        failed_hooks: list[str] = []

        def fetched(name: str) -> list[Block]:
            try:
                return self._fetch(SourceRequest(contract, name, language, chat_id))
            except UserError as error:
                if contract.sources[name].required:
                    raise
                logger.warning("{}", error)
                return []

        watch = partial(_watched, failed=failed_hooks)
        blocks = gather(contract, given, fetched, origins, now.isoformat(timespec="seconds"))
        blocks = self.hooks.run_before(contract.agent, blocks, watch)
        rules = contract.budget.applied_to(rules)
        assembly = assemble_request(blocks, rules)
        messages = self.hooks.run_after(contract.agent, assembly.messages, rules, watch)
        return AssembledPrompt(contract, blocks, rules, assembly, messages, failed_hooks)

    def making_room(self, prompt: AssembledPrompt, tokens: int) -> list[Message]:
        """Its messages, cut so that `tokens` more fit. Raises `UserError` if they cannot be."""
        rules = prompt.rules
        if prompt.assembly.tokens + tokens + rules.reply_tokens <= rules.context_tokens:
            return prompt.messages
        rules = replace(rules, context_tokens=rules.context_tokens - tokens, history_step=0)
        messages = assemble_request(prompt.blocks, rules).messages
        return self.hooks.run_after(prompt.contract.agent, messages, rules, _watched)

    def read_reply(self, agent: str, text: str) -> str:
        return self.hooks.run_on_reply(agent, text, _watched)

    def problems(self, language: Language) -> list[Text]:
        """Refused overrides, and files that a contract in force names but cannot read."""
        contracts = self.contracts.in_force()
        problems = list(self.contracts.problems)
        for contract in contracts.values():
            for name, source in contract.sources.items():
                if source.adapter == "file":
                    try:
                        self._fetch(SourceRequest(contract, name, language))
                    except UserError as error:
                        problems.append(error.text)
        return problems

    def _fetch(self, request: SourceRequest) -> list[Block]:
        """Raises `UserError`, naming the source, whatever went wrong."""
        try:
            return checked_blocks(self.adapters[request.source.adapter](request))
        except UserError as error:
            reason = error.text
        except Exception:
            logger.exception("The adapter {} failed", request.source.adapter)
            reason = Text("contract.see_log")
        agent = request.contract.agent
        raise UserError("contract.source_failed", agent=agent, name=request.name, reason=reason)


@contextmanager
def _watched(name: str, failed: list[str] | None = None) -> Iterator[None]:
    started = perf_counter()
    try:
        yield
    except Exception as error:
        logger.opt(exception=error).warning("The hook {} failed and was skipped", name)
        if failed is not None:
            failed.append(name)
    if (seconds := perf_counter() - started) > SLOW_HOOK_SECONDS:
        logger.warning("The hook {} took {:.1f} s, and a player waited for it", name, seconds)
