"""Let other code change the blocks before assembly, the messages after it, or the reply."""

from collections.abc import Callable, Iterable, Sequence
from contextlib import AbstractContextManager
from dataclasses import dataclass, field
from typing import TypeVar

from pydantic import TypeAdapter

from ..unicode import whole_characters
from .blocks import AssemblyRules, Block, Message
from .budget import cost
from .sources import copy

BeforeHook = Callable[[str, list[Block]], Sequence[Block]]  # Each gets the agent's name first.
AfterHook = Callable[[str, list[Message]], Sequence[Message]]
ReplyHook = Callable[[str, str], str]
# Runs around each hook, given its name. If it swallows a failure, the hook is skipped.
Watch = Callable[[str], AbstractContextManager[None]]
Item = TypeVar("Item")

_BLOCKS = TypeAdapter(list[Block])
_MESSAGES = TypeAdapter(list[Message])


def checked_blocks(blocks: Iterable[Block]) -> list[Block]:
    """Blocks from other code, with every field's type checked, so a fault shows where it is."""
    return _BLOCKS.validate_json(_BLOCKS.dump_json(list(blocks), warnings="error"))


@dataclass
class ExtensionHooks:
    """The extensions' hooks, in running order. Each gets a copy, so a failure leaves no mark."""

    before: dict[str, BeforeHook] = field(default_factory=dict)
    after: dict[str, AfterHook] = field(default_factory=dict)
    reply: dict[str, ReplyHook] = field(default_factory=dict)

    def run_before(self, agent: str, blocks: list[Block], watch: Watch) -> list[Block]:
        def run(hook: BeforeHook, blocks: list[Block]) -> list[Block]:
            return checked_blocks(hook(agent, [copy(block) for block in blocks]))

        return _chain(self.before, run, blocks, watch)

    def run_after(
        self, agent: str, messages: list[Message], rules: AssemblyRules, watch: Watch
    ) -> list[Message]:
        def run(hook: AfterHook, messages: list[Message]) -> list[Message]:
            changed = _MESSAGES.validate_python(hook(agent, [each.copy() for each in messages]))
            if not all(message["content"] for message in changed):
                raise ValueError("a message is empty, which providers refuse")
            tokens = sum(cost(each["content"], each.get("name", ""), rules) for each in changed)
            if tokens > rules.context_tokens - rules.reply_tokens:
                raise ValueError(f"its {tokens} tokens pass the budget; add blocks before assembly")
            return changed

        return _chain(self.after, run, messages, watch)

    def run_on_reply(self, agent: str, text: str, watch: Watch) -> str:
        def run(hook: ReplyHook, text: str) -> str:
            return whole_characters(hook(agent, text)).strip()

        return _chain(self.reply, run, text, watch)


Hook = TypeVar("Hook")


def _chain(
    hooks: dict[str, Hook], run: Callable[[Hook, Item], Item], item: Item, watch: Watch
) -> Item:
    for name, hook in list(hooks.items()):
        with watch(name):
            if not (changed := run(hook, item)):
                raise ValueError("the hook left nothing")
            item = changed
    return item
