"""The tools of one turn, within its limits."""

import asyncio
from collections.abc import Awaitable, Callable, Sequence
from random import Random

from ...messages import Language, Text
from ..ports import ToolPort
from ..reply import ToolCall, clean, escape_markers, storable
from ..story.state import as_json, as_text
from .dice import MAX_DICE, MAX_SIDES, roll

ROLL = "roll"
DESCRIBE = "describe_tool"  # Offered by `ToolPort` beside the tools that it lists.

MAX_CALLS_A_ROUND = 5
MAX_PARAMETER_CHARS = 8_000
MAX_RESULT_CHARS = 4_000
MAX_TURN_RESULT_CHARS = 10_000
TURN_TIMEOUTS = 2  # All the calls of a turn together get this many times one call's timeout.
MAX_REASON_CHARS = 30


class TurnTools:
    """Runs the dice and tools that one turn asks for, within its limits of time and size."""

    def __init__(
        self,
        tools: ToolPort,
        call_seconds: float,
        chance: Random,
        language: Language,
        before_acting: Callable[[str], Awaitable[None]],
    ) -> None:
        self.rolls: list[str] = []
        self.outside: list[str] = []  # The tools that may have acted on the world.
        self._tools = tools
        self._before_acting = before_acting
        self._chance = chance
        self._language = language
        self._seconds_left = TURN_TIMEOUTS * call_seconds
        self._chars_left = MAX_TURN_RESULT_CHARS

    async def results(self, calls: Sequence[ToolCall], max_chars: int) -> str:
        """Run them in order. The answer is JSON, in which nothing can pass for a trailer."""
        self._chars_left = min(self._chars_left, max_chars)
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
        listed = [tool.name for tool in await self._tools.available()]
        if call.action not in (*listed, DESCRIBE):
            return self._say("tools.not_listed", tools=[ROLL, *listed])
        if len(as_json(call.parameters)) > MAX_PARAMETER_CHARS:
            return self._say("tools.long_parameters", limit=MAX_PARAMETER_CHARS)
        if self._seconds_left <= 0 or self._chars_left <= 0:
            return self._say("tools.spent")
        if call.action not in (DESCRIBE, *self.outside):
            await self._before_acting(call.action)
            self.outside.append(call.action)
        result = storable(await self._timed(call))
        room = min(MAX_RESULT_CHARS, self._chars_left)
        self._chars_left -= min(room, len(result))
        return result if len(result) <= room else result[:room] + self._say("tools.cut")

    async def _timed(self, call: ToolCall) -> str:
        loop = asyncio.get_running_loop()
        deadline = loop.time() + self._seconds_left
        try:
            async with asyncio.timeout_at(deadline):
                result = await self._tools.call(call.action, call.parameters)
        except TimeoutError:
            self._seconds_left = 0
            return self._say("tools.failed", cause=Text("tools.cause_timeout"))
        self._seconds_left = deadline - loop.time()
        return result

    def _roll(self, call: ToolCall) -> str:
        # The formula is whichever parameter is one: models name it as they please.
        for value in (call.parameters.get("dice"), *call.parameters.values()):
            if rolled := roll(as_text(value), self._chance):
                reason = " ".join(clean(as_text(call.parameters.get("reason") or "")).text.split())
                self.rolls.append(f"{reason[:MAX_REASON_CHARS]} {rolled}".strip())
                return rolled
        return self._say("tools.bad_dice", dice=MAX_DICE, sides=MAX_SIDES)

    def _say(self, key: str, **values: object) -> str:
        return Text(key, **values).render(self._language)
