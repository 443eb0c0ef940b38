"""The tools of one turn, and honest dice: the program rolls them, and the table sees each."""

import asyncio
import re
from collections.abc import Awaitable, Callable, Sequence
from dataclasses import dataclass, field
from random import Random, SystemRandom

from ...messages import Language, Text
from ...unicode import folded
from ..ports import ToolPort
from ..reply import ToolCall, clean, escape_markers, storable
from ..story.state import as_json, as_text

ROLL = "roll"
DESCRIBE = "describe_tool"  # Offered by `ToolPort` beside the tools that it lists.

MAX_CALLS_A_ROUND = 5
MAX_PARAMETER_CHARS = 8_000
MAX_RESULT_CHARS = 4_000
MAX_TURN_RESULT_CHARS = 10_000
TURN_TIMEOUTS = 2  # All the calls of a turn together get this many times one call's timeout.
MAX_REASON_CHARS = 30

MAX_DICE = 100
MAX_SIDES = 1_000
MAX_FORMULA_CHARS = 40

_TERM = r"(?:[0-9]*d[0-9]+|[0-9]+)"
_FORMULA = re.compile(rf"{_TERM}(?:[+-]{_TERM})*")


@dataclass
class TurnTools:
    """Runs the dice and tools that one turn asks for, within its limits of time and size."""

    port: ToolPort
    language: Language
    before_acting: Callable[[str], Awaitable[None]]
    seconds_left: float
    chars_left: int = MAX_TURN_RESULT_CHARS
    rolls: list[str] = field(default_factory=list)
    outside: list[str] = field(default_factory=list)  # The tools that may have acted on the world.

    async def results(self, calls: Sequence[ToolCall], max_chars: int) -> str:
        """Run them in order. The answer is JSON, in which nothing can pass for a trailer."""
        self.chars_left = min(self.chars_left, max_chars)
        results = [
            {"action": call.action[:100], "result": await self._result(call)}
            for call in calls[:MAX_CALLS_A_ROUND]
        ]
        if len(calls) > MAX_CALLS_A_ROUND:
            results.append({"result": self._say("tools.too_many", limit=MAX_CALLS_A_ROUND)})
        return escape_markers(as_json({"tool_results": results}))

    async def _result(self, call: ToolCall) -> str:
        if call.action == ROLL:
            return self._roll(call)
        listed = [tool.name for tool in await self.port.available()]
        if call.action not in (*listed, DESCRIBE):
            return self._say("tools.not_listed", tools=[ROLL, *listed])
        if len(as_json(call.parameters)) > MAX_PARAMETER_CHARS:
            return self._say("tools.long_parameters", limit=MAX_PARAMETER_CHARS)
        if self.seconds_left <= 0 or self.chars_left <= 0:
            return self._say("tools.spent")
        if call.action not in (DESCRIBE, *self.outside):
            await self.before_acting(call.action)
            self.outside.append(call.action)
        result = storable(await self._timed(call))
        room = min(MAX_RESULT_CHARS, self.chars_left)
        self.chars_left -= min(room, len(result))
        return result if len(result) <= room else result[:room] + self._say("tools.cut")

    async def _timed(self, call: ToolCall) -> str:
        loop = asyncio.get_running_loop()
        deadline = loop.time() + self.seconds_left
        try:
            async with asyncio.timeout_at(deadline):
                result = await self.port.call(call.action, call.parameters)
        except TimeoutError:
            self.seconds_left = 0
            return self._say("tools.failed", cause=Text("tools.cause_timeout"))
        self.seconds_left = deadline - loop.time()
        return result

    def _roll(self, call: ToolCall) -> str:
        # The formula is whichever parameter is one: models name it as they please.
        for value in (call.parameters.get("dice"), *call.parameters.values()):
            if rolled := roll(as_text(value), SystemRandom()):
                reason = " ".join(clean(as_text(call.parameters.get("reason") or "")).text.split())
                self.rolls.append(f"{reason[:MAX_REASON_CHARS]} {rolled}".strip())
                return rolled
        return self._say("tools.bad_dice", dice=MAX_DICE, sides=MAX_SIDES)

    def _say(self, key: str, **values: object) -> str:
        return Text(key, **values).render(self.language)


def roll(formula: str, chance: Random) -> str | None:
    """`2d6+3` gives `2d6+3: [4, 2]+3 = 9`. None if it is no formula, or is past a limit."""
    formula = re.sub(r" ?([+-]) ?", r"\1", folded(formula)).replace("d%", "d100")
    if len(formula) > MAX_FORMULA_CHARS or not _FORMULA.fullmatch(formula) or "d" not in formula:
        return None
    total, dice, working = 0, 0, ""
    for sign, count, sides, constant in re.findall(r"([+-]?)(?:(\d*)d(\d+)|(\d+))", formula):
        if constant:
            value, shown = int(constant), constant
        else:
            dice += (count := int(count or 1))
            if not (count >= 1 and dice <= MAX_DICE and 1 <= int(sides) <= MAX_SIDES):
                return None
            faces = [chance.randint(1, int(sides)) for _ in range(count)]
            value, shown = sum(faces), str(faces)
        total += -value if sign == "-" else value
        working += sign + shown
    return f"{formula}: {working} = {total}"
