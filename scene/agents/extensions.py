"""The owner's Python files, which register sources, hooks and agents."""

import sys
from collections.abc import Mapping, Sequence
from pathlib import Path
from types import ModuleType

from ...assembler.blocks import Block
from ...assembler.contracts import AgentContract
from ...assembler.hooks import AfterHook, BeforeHook, ReplyHook
from ...assembler.sources import Adapter
from ...log import logger
from ...messages import Text
from ..ports import Completion
from .agents import Agents
from .prompts import PromptBuilder
from .spending import Payer

# MaiBot names our package itself, so an extension reaches it by relative imports.
PACKAGE = __name__.rsplit(".", 3)[0]


class ExtensionApi:
    """What an extension's `register(agents)` is handed. docs/assembler.md describes each method."""

    def __init__(self, builder: PromptBuilder, agents: Agents) -> None:
        self._builder = builder
        self._agents = agents

    def register_source(self, name: str, adapter: Adapter) -> None:
        """Let contracts say `adapter: <name>`. Adapters and hooks run in a worker thread."""
        if name == "given" or name in self._builder.adapters:
            raise ValueError(f"there is already an adapter called {name}")
        self._builder.adapters[name] = adapter

    def register_contract(self, contract: AgentContract) -> None:
        """Add an agent. An owner can override its contract like a bundled one."""
        self._builder.contracts.register(contract)

    def before_assembly(self, name: str, hook: BeforeHook) -> None:
        self._builder.hooks.before[name] = hook

    def after_assembly(self, name: str, hook: AfterHook) -> None:
        self._builder.hooks.after[name] = hook

    def after_reply(self, name: str, hook: ReplyHook) -> None:
        self._builder.hooks.reply[name] = hook

    async def ask(
        self, agent: str, inputs: Mapping[str, str | Sequence[Block]], payer: Payer
    ) -> Completion:
        return await self._agents.ask(agent, inputs, payer)


class Extensions:
    """The owner's extension files, and what went wrong in loading them."""

    def __init__(self, data_dir: Path, api: ExtensionApi) -> None:
        self.api = api
        self.problems: list[Text] = []
        self._unloaded = sorted((data_dir / "extensions").glob("[!._~]*.py"))

    def load(self) -> None:
        """Call each file's `register(agents)`, once, in name order."""
        while self._unloaded:
            path = self._unloaded.pop(0)
            try:
                _run(path).register(self.api)
            except (Exception, SystemExit) as error:
                logger.exception("The extension {} failed", path.name)
                cause = f"{type(error).__name__}: {error}"
                self.problems.append(Text("contract.extension_failed", file=path.name, cause=cause))
            else:
                logger.info("Loaded the extension {}", path.name)


def _run(path: Path) -> ModuleType:
    module = ModuleType(f"{PACKAGE}.extension_{path.stem}")
    module.__package__, module.__file__ = PACKAGE, str(path)
    sys.modules[module.__name__] = module  # Dataclasses and pydantic look for it there.
    exec(compile(path.read_bytes(), path, "exec"), vars(module))
    return module
