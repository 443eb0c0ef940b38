"""Decide what fits: required blocks first, then optional ones by priority."""

from bisect import bisect_left
from collections.abc import Sequence
from dataclasses import replace
from itertools import accumulate, islice
from math import ceil

from ..errors import UserError
from .blocks import AssemblyRules, Block, CutBlock, Form, Reason, name_for
from .tokens import estimate

BLOCK_TOKENS = 4  # A message's framing, or the separator that takes its place.
MIN_TRIMMED_TOKENS = 16  # Less of a text says nothing.
STEP_GRAINS = 16
KEPT_SHARE = 0.25  # The most of a prompt that is held for the newest messages.
ELLIPSIS = "…"


def cost(content: str, name: str, rules: AssemblyRules) -> int:
    if not content or (content.isspace() and not rules.keep_blank):
        return 0
    tokens = estimate(content) + BLOCK_TOKENS + (estimate(name) if name else 0)
    return tokens if rules.token_scale == 1 else ceil(tokens * rules.token_scale)


def kept_room(blocks: Sequence[Block], rules: AssemblyRules) -> int:
    """The tokens that are held for the history's newest messages."""
    history = (b for b in reversed(blocks) if b.position == "history" and not b.required)
    tokens = sum(cost(b.content, b.name, rules) for b in islice(history, rules.kept_messages))
    return min(tokens, int((rules.context_tokens - rules.reply_tokens) * KEPT_SHARE))


class TokenBudget:
    """Fits blocks that are already in their places.

    Afterwards `blocks` and `tokens` hold what is to be sent, with 0 tokens for what is not, and
    `cuts` what was shortened or dropped, all by the index of the place.
    """

    def __init__(self, blocks: Sequence[Block], rules: AssemblyRules) -> None:
        self.blocks = list(blocks)
        self.tokens = [cost(block.content, block.name, rules) for block in blocks]
        self.cuts: dict[int, CutBlock] = {}
        self._rules = rules
        self._limit = self._room = rules.context_tokens - rules.reply_tokens
        if sum(self.tokens) > self._limit:
            self._fill(self._reserve())

    def _reserve(self) -> list[list[int]]:
        """Set aside the required blocks' tokens, and return the others, a group as one unit."""
        units: dict[str | int, list[int]] = {}
        for index, block in enumerate(self.blocks):
            units.setdefault(block.group or index, []).append(index)
        required: list[int] = []
        optional: list[list[int]] = []
        for unit in units.values():
            if any(self.blocks[index].required for index in unit):
                required += unit
            else:
                optional.append(unit)
        self._room -= self._size(required)
        if self._room < 0:
            raise self._too_big(required)
        return optional

    def _too_big(self, required: list[int]) -> UserError:
        sizes = {"context": self._rules.context_tokens, "reply": self._rules.reply_tokens}
        if self._limit <= 0:
            return UserError("assembler.no_room", **sizes)
        index = max(required, key=self.tokens.__getitem__)
        block = self.blocks[index]
        return UserError(
            "assembler.input_too_big" if block.position == "history" else "assembler.too_big",
            block=block.label or name_for(block.id) or block.id,
            tokens=self.tokens[index],
            needed=self._size(required),
            **sizes,
        )

    def _fill(self, units: list[list[int]]) -> None:
        in_history = ("history", "depth") if self._rules.stop_at_overflow else ("history",)
        history: list[list[int]] = []
        levels: dict[int, list[list[int]]] = {}
        for unit in units:
            if self.blocks[unit[0]].position in in_history:
                history.append(unit)
            else:
                levels.setdefault(self._priority(unit), []).append(unit)
        history_priority = max(map(self._priority, history), default=0)
        held = min(kept_room(self.blocks, self._rules), self._room)
        self._room -= held
        for priority in sorted({*levels, history_priority}, reverse=True):
            ended = False
            for unit in levels.get(priority, ()):
                if ended or not self._take(unit):
                    self._drop(unit, "budget" if len(unit) == 1 else "group")
                    ended = self._rules.stop_at_overflow
            if priority == history_priority:
                self._room += held
                self._fill_history(history)

    def _take(self, unit: list[int]) -> bool:
        size = self._size(unit)
        if size <= self._room:
            self._room -= size
            return True
        return len(unit) == 1 and self._degrade(unit[0])

    def _degrade(self, index: int) -> bool:
        block = self.blocks[index]
        forms: tuple[tuple[Form, str], ...] = (
            ("summary", block.summary),
            ("key_points", block.key_points),
            ("trimmed", self._trimmed(block)),
        )
        for form, text in forms:
            tokens = cost(text, block.name, self._rules)
            if 0 < tokens <= self._room:
                self.cuts[index] = CutBlock(block, form, "budget", self.tokens[index] - tokens)
                self.blocks[index], self.tokens[index] = replace(block, content=text), tokens
                self._room -= tokens
                return True
        return False

    def _trimmed(self, block: Block) -> str:
        if block.trim == "never":
            return ""

        def part(length: int) -> str:
            if block.trim == "end":
                return block.content[:length] + ELLIPSIS
            return ELLIPSIS + block.content[len(block.content) - length :]

        def overflows(length: int) -> bool:
            return cost(part(length), block.name, self._rules) > self._room

        text = part(max(0, bisect_left(range(len(block.content)), True, key=overflows) - 1))
        return text if estimate(text) >= MIN_TRIMMED_TOKENS else ""

    def _fill_history(self, units: list[list[int]]) -> None:
        before = list(accumulate(map(self._size, units), initial=0))
        excess = before[-1] - self._room
        fits = start = bisect_left(before, excess)
        if excess > 0 and self._rules.history_step:
            step = self._step()
            start = bisect_left(before, ceil(excess / step) * step)
            start = self._exchange_near(units, start, fits)
        self._room -= before[-1] - before[start]
        if units and start == len(units) and self._take(units[-1]):
            start -= 1  # Not even the newest fits whole, but a shorter form of it does.
        for number, unit in enumerate(units[:start]):
            self._drop(unit, "budget" if number < fits else "step")

    def _step(self) -> int:
        """Steps count from the oldest message, so a longer history is cut at the same place.

        For that the step must not follow every small change in the room.
        """
        grain = max(1, self._limit // STEP_GRAINS)
        room = self._room // grain * grain or self._room
        return max(1, int(room * self._rules.history_step))

    def _exchange_near(self, units: list[list[int]], start: int, earliest: int) -> int:
        """Where an exchange opens. If none fits whole, half of the last is better than nothing."""
        nearest_first = (*range(start, len(units)), *range(earliest, min(start, len(units)))[::-1])
        return next((n for n in nearest_first if self.blocks[units[n][0]].role == "user"), earliest)

    def _drop(self, unit: list[int], reason: Reason) -> None:
        for index in unit:
            self.cuts[index] = CutBlock(self.blocks[index], "dropped", reason, self.tokens[index])
            self.tokens[index] = 0

    def _size(self, unit: list[int]) -> int:
        return sum(map(self.tokens.__getitem__, unit))

    def _priority(self, unit: list[int]) -> int:
        return max(self.blocks[index].priority for index in unit)
