"""The tools of one turn."""

import asyncio
from collections.abc import Awaitable, Callable, Sequence
from dataclasses import dataclass, field

from ...messages import Language, Text
from ..ports import ToolPort
from ..reply import ToolCall, storable
from ..reply.markers import escape_rolls, escape_trailers
from ..story.state import as_json
from .rolls import NarratorDice

ROLL = "roll"
DESCRIBE = "describe_tool"  # Offered by `ToolPort` beside the tools that it lists.

MAX_CALLS_A_ROUND = 5
MAX_PARAMETER_CHARS = 8_000
MAX_RESULT_CHARS = 4_000
MAX_TURN_RESULT_CHARS = 10_000
TURN_TIMEOUTS = 2  # All the calls of a turn together get this many times one call's timeout.


@dataclass
class TurnTools:
    """Runs the dice and tools that one turn asks for, within its limits of time and size."""

    port: ToolPort
    dice: NarratorDice
    language: Language
    before_acting: Callable[[str], Awaitable[None]]
    seconds_left: float
    chars_left: int = MAX_TURN_RESULT_CHARS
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
        return escape_trailers(as_json({"tool_results": results}))

    async def _result(self, call: ToolCall) -> str:
        if call.action == ROLL:
            return await self.dice.result(call)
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
        result = escape_rolls(storable(await self._timed(call)))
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

    def _say(self, key: str, **values: object) -> str:
        return Text(key, **values).render(self.language)
