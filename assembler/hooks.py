"""Let other code change the blocks before assembly, or the messages after it."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field
from typing import TypeVar

from pydantic import TypeAdapter

from .blocks import AssemblyRules, Block, Message
from .budget import cost
from .sources import copy

BeforeHook = Callable[[str, list[Block]], Sequence[Block]]  # Each gets the agent's name first.
AfterHook = Callable[[str, list[Message]], Sequence[Message]]
OnFailure = Callable[[str, Exception], None]
Item = TypeVar("Item")

_BLOCKS = TypeAdapter(list[Block])
_MESSAGES = TypeAdapter(list[Message])


def checked_blocks(blocks: Iterable[Block]) -> list[Block]:
    """Blocks from other code, with every field's type checked, so a fault shows where it is."""
    return _BLOCKS.validate_json(_BLOCKS.dump_json(list(blocks), warnings="error"))


@dataclass
class ExtensionHooks:
    """By name, in running order. Each works on a copy, so one that fails leaves no mark."""

    before: dict[str, BeforeHook] = field(default_factory=dict)
    after: dict[str, AfterHook] = field(default_factory=dict)

    def run_before(self, agent: str, blocks: list[Block], failed: OnFailure) -> list[Block]:
        def run(hook: BeforeHook, blocks: list[Block]) -> list[Block]:
            return checked_blocks(hook(agent, [copy(block) for block in blocks]))

        return _chain(self.before, run, blocks, failed)

    def run_after(
        self, agent: str, messages: list[Message], rules: AssemblyRules, failed: OnFailure
    ) -> list[Message]:
        def run(hook: AfterHook, messages: list[Message]) -> list[Message]:
            changed = _MESSAGES.validate_python(hook(agent, [each.copy() for each in messages]))
            if not all(message["content"] for message in changed):
                raise ValueError("a message is empty, which providers refuse")
            tokens = sum(cost(each["content"], each.get("name", ""), rules) for each in changed)
            if tokens > rules.context_tokens - rules.reply_tokens:
                raise ValueError(f"its {tokens} tokens pass the budget; add blocks before assembly")
            return changed

        return _chain(self.after, run, messages, failed)


Hook = TypeVar("Hook")


def _chain(
    hooks: dict[str, Hook],
    run: Callable[[Hook, list[Item]], list[Item]],
    items: list[Item],
    failed: OnFailure,
) -> list[Item]:
    for name, hook in list(hooks.items()):
        try:
            if not (changed := run(hook, items)):
                raise ValueError("the hook left nothing to send")
            items = changed
        except Exception as error:
            failed(name, error)
    return items
