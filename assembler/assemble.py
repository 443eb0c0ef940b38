"""Place blocks, fit them to the budget, then merge them into messages."""

from collections.abc import Sequence

from .blocks import Assembly, AssemblyRules, Block, Message, PlacedBlock
from .budget import TokenBudget

_MERGED_ROLES = {"none": (), "system": ("system",), "same_role": ("system", "user", "assistant")}


def assemble(blocks: Sequence[Block], rules: AssemblyRules) -> Assembly:
    """Raises `UserError`, naming the largest, if the required blocks do not fit."""
    budget = TokenBudget(place(blocks), rules)
    messages, placed = _merge(budget, rules)
    cuts = [budget.cuts[index] for index in sorted(budget.cuts) if budget.cuts[index].tokens]
    return Assembly(messages, sum(budget.tokens), cuts, _unsent_history(budget), placed)


def place(blocks: Sequence[Block]) -> list[Block]:
    """Move each "depth" block into the history. With no history they go to the end."""
    placed = [block for block in blocks if block.position != "depth"]
    injected = [block for block in blocks if block.position == "depth"]
    if not injected:
        return placed
    slots = [index for index, block in enumerate(placed) if block.position == "history"]
    slots.append(slots[-1] + 1 if slots else len(placed))
    result: list[Block] = []
    done = 0
    for block in sorted(injected, key=lambda block: (-max(block.depth, 0), block.order)):
        slot = slots[max(0, len(slots) - 1 - max(block.depth, 0))]
        result += placed[done:slot]
        result.append(block)
        done = slot
    return result + placed[done:]


def last_with_text(blocks: Sequence[Block]) -> Block | None:
    """The block that ends the prompt once all are in their places."""
    return next((block for block in reversed(place(blocks)) if block.content), None)


def _unsent_history(budget: TokenBudget) -> int:
    history = [n for n, block in enumerate(budget.blocks) if block.position == "history"]
    return next((count for count, n in enumerate(history) if budget.tokens[n]), len(history))


def _merge(budget: TokenBudget, rules: AssemblyRules) -> tuple[list[Message], list[PlacedBlock]]:
    merging = _MERGED_ROLES[rules.merge]
    messages: list[Message] = []
    placed: list[PlacedBlock] = []
    runs: dict[int, list[str]] = {}
    last = -1
    open_role = None  # The role of the last message, while more may join it.
    for block, tokens in zip(budget.blocks, budget.tokens, strict=True):
        if not tokens:
            if block.never_merge and not block.content:
                open_role = None
            continue
        role = block.role
        joins = role in merging and not block.never_merge and not block.name
        if joins and role == open_role:
            runs.setdefault(last, [messages[last]["content"]]).append(block.content)
        else:
            last += 1
            messages.append({"role": role, "content": block.content})
            if block.name:
                messages[last]["name"] = block.name
            open_role = role if joins else None
        placed.append(PlacedBlock(block, tokens, last))
    for index, texts in runs.items():
        messages[index]["content"] = rules.separator.join(texts)
    return messages, placed
