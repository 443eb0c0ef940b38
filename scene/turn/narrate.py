"""Get a reply told: the story call, its trailer, and the rounds of tools that it asks for."""

import asyncio
from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial

from ...assembler.blocks import Message
from ...assembler.budget import cost
from ...db import tool_uses
from ...errors import UserError
from ...log import logger
from ...messages import Text
from ...settings import Environment
from ..agents import Payer
from ..agents.agents import Agents
from ..agents.prompts import AssembledPrompt
from ..ports import ToolPort
from ..reply import MARKER, Trailer, clean, split_reply
from ..story.opening import SceneOpener
from ..story.scenes import Scene
from ..story.state import StoryState, as_json, state_after
from .plan import TurnPlan
from .prompt import NarratorPrompt
from .protocol import current, protocol
from .tools import TURN_TIMEOUTS, TurnTools

RESULTS_FRAME_TOKENS = 300  # The JSON and the instruction around a round's results.


@dataclass(frozen=True)
class Narration:
    """What the model wrote for one turn, over all its rounds of tools."""

    story: str
    trailers: list[Trailer]
    model: str
    rolls: list[str]
    outside_tools: list[str]


@dataclass(frozen=True)
class Narrator:
    """Calls the story's model, and runs the tools that it asks for."""

    agents: Agents
    tools: ToolPort
    opener: SceneOpener
    env: Environment

    async def narrate(self, plan: TurnPlan, request: NarratorPrompt) -> Narration:
        """Raises `UserError` if there is no story."""
        limits, language = self.env.settings.tools, self.env.language
        scene, payer, move = plan.scene, plan.job.payer, plan.ask.words
        prompt, mode = request.prompt, request.mode
        note_use = partial(self._note_use, scene)
        tools = TurnTools(self.tools, language, note_use, TURN_TIMEOUTS * limits.call_seconds)
        parts: list[str] = []
        trailers: list[Trailer] = []
        exchange: list[Message] = []  # What the model asked of the tools, and their results.
        model = ""
        for rounds_left in range(limits.rounds, -1, -1):
            try:
                messages = await self.agents.followed_by(prompt, exchange)
                reply = await self.agents.call(
                    "narrator", messages, payer, params=request.params, model=scene.choices.model
                )
            except UserError:
                if not (parts or tools.outside):
                    raise
                # What the tools did cannot be taken back, so the turn has to be kept.
                parts.append(Text("state.only_tools").render(language))
                break
            model = reply.model
            prefill = "" if reply.lacks_prefill else request.draft.prefill
            split = await asyncio.to_thread(split_reply, reply.text, prefill)
            if split.story not in parts and (await asyncio.to_thread(clean, split.story)).text:
                parts.append(split.story)
            if mode == "off" or (mode == "planner" and not parts):
                break
            trailer = split.trailer
            if mode == "planner":
                state = state_after(plan.before.state, trailers)
                trailer = await self._ask_planner(payer, state, move, split.story)
            trailers.append(trailer)
            if not (trailer.tools and rounds_left):
                break
            said = split.story + (_written(trailer) if mode == "inline" else "")
            exchange.append(Message(role="assistant", content=said or "…"))
            move = await tools.results(trailer.tools, _room_for_results(prompt, exchange))
            sequel = Text("protocol.go_on" if rounds_left > 1 else "protocol.finish", results=move)
            exchange.append(Message(role="user", content=sequel.render(language)))
        if not parts and not tools.outside:
            raise UserError("state.no_story")
        story = "\n\n".join(parts) or Text("state.only_tools").render(language)
        return Narration(story, trailers, model, tools.rolls, tools.outside)

    async def _note_use(self, scene: Scene, tool: str) -> None:
        """The turn may yet be cancelled or lost, and a retry must know what it would repeat."""
        async with self.opener.open(scene) as opened, opened.transaction() as tx:
            await tool_uses.add(tx, scene.id, tool)

    async def _ask_planner(self, payer: Payer, state: StoryState, move: str, story: str) -> Trailer:
        language = self.env.language
        inputs = {
            "protocol": protocol(await self.tools.available(), language),
            "state": current(state, self.env.now()),
            "move": Text("protocol.move", text=move).render(language) if move else "",
            "story": Text("protocol.story", text=story).render(language),
        }
        try:
            reply = await self.agents.ask("planner", inputs, payer)
        except UserError as error:
            logger.warning("The planner gave no trailer, so the state stays as it was: {}", error)
            return Trailer()
        return (await asyncio.to_thread(split_reply, reply.text)).trailer


def _written(trailer: Trailer) -> str:
    """As the model should have written it, so that it does not learn from its own slips."""
    calls = [{"action": call.action, "parameters": call.parameters} for call in trailer.tools]
    return f"\n{MARKER}{as_json({'new_variables': trailer.variables, 'mcp_tools': calls})}{MARKER}"


def _room_for_results(prompt: AssembledPrompt, exchange: Sequence[Message]) -> int:
    """In characters, each of which is at most a token."""
    used = sum(cost(message["content"], "", prompt.rules) for message in exchange)
    return int((prompt.spare_tokens - used) / prompt.rules.token_scale) - RESULTS_FRAME_TOKENS
