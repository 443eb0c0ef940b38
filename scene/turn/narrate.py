"""Get a reply told: the story call, its trailer, and the rounds of tools that it asks for."""

import asyncio
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial

from ...assembler.blocks import Message
from ...assembler.budget import cost
from ...db import tool_uses
from ...errors import UserError
from ...log import logger
from ...messages import Text
from ...settings import Environment
from ..agents.agents import Agents
from ..agents.calls import PICTURE_TOKENS
from ..agents.prompts import AssembledPrompt
from ..ports import Completion, ToolPort
from ..reply import MARKER, Trailer, clean, split_reply
from ..reply.sequels import rejoined
from ..reply.speakers import speaker_label, without_players_lines
from ..reply.trailer import SplitReply
from ..story.assets import SceneAssets
from ..story.opening import SceneOpener
from ..story.scenes import Scene
from ..story.state import StoryState, as_json, state_after
from .finishing import request_to_finish, unfinished
from .plan import TurnPlan
from .prompt import NarratorPrompt
from .protocol import current, protocol
from .rolls import NarratorDice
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
    cut: str  # If it ended at the limit: the story and the unfinished rest, as they were written.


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
        prompt, mode, pictures = request.prompt, request.mode, plan.ask.pictures
        note_use = partial(self._note_use, scene)
        dice = NarratorDice(self.opener, plan, language)
        tools = TurnTools(self.tools, dice, language, note_use, TURN_TIMEOUTS * limits.call_seconds)
        parts: list[str] = []
        trailers: list[Trailer] = []
        exchange: list[Message] = []  # What the model asked of the tools, and their results.
        model, cut, may_finish = "", "", True
        names, earlier = _players_names(plan.assets), plan.turn.snapshot.cut
        cast = [name for member in plan.assets.setup.cast for name in member.names]
        for rounds_left in range(limits.rounds, -1, -1):
            try:
                messages = await self.agents.followed_by(prompt, exchange, len(pictures))
                reply = await self.agents.call(
                    "narrator",
                    messages,
                    payer,
                    params=request.params,
                    model=scene.choices.model,
                    pictures=pictures,
                )
            except UserError:
                if not (parts or tools.outside):
                    raise
                # What the tools did cannot be taken back, so the turn has to be kept.
                parts.append(Text("state.only_tools").render(language))
                cut = ""
                break
            model, prefill = reply.model, "" if reply.lacks_prefill else request.draft.prefill
            if earlier and not exchange:
                text = await asyncio.to_thread(rejoined, earlier.text, reply.text, prefill)
                reply, prefill = replace(reply, text=text), ""
            split, rest = await asyncio.to_thread(_read, reply, prefill, names, cast)
            if rest and may_finish:
                may_finish = False
                if whole := await self._finish(plan, request, exchange, reply, rest):
                    split, rest = await asyncio.to_thread(_read, whole, "", names, cast)
            cut = rest and "\n\n".join([*parts, rest])
            if split.story not in parts and (await asyncio.to_thread(clean, split.story)).text:
                parts.append(split.story)
            if mode == "off" or (mode == "planner" and not parts):
                break
            trailer = split.trailer
            if mode == "planner":
                state = state_after(plan.before.state, trailers)
                trailer = await self._ask_planner(plan, state, move, split.story)
            trailers.append(trailer)
            if not (trailer.tools and rounds_left):
                break
            said = split.story + (_written(trailer) if mode == "inline" else "")
            exchange.append(Message(role="assistant", content=said or "…"))
            room = _room_for_results(prompt, exchange, len(pictures))
            move = await tools.results(trailer.tools, room)
            sequel = Text("protocol.go_on" if rounds_left > 1 else "protocol.finish", results=move)
            exchange.append(Message(role="user", content=sequel.render(language)))
        if not parts and not tools.outside:
            raise UserError("judging.only_thinking" if cut else "state.no_story")
        story = dice.without_copied_rolls("\n\n".join(parts))
        story = story or Text("state.only_tools").render(language)
        return Narration(story, trailers, model, dice.lines, tools.outside, cut)

    async def _finish(
        self,
        plan: TurnPlan,
        request: NarratorPrompt,
        exchange: Sequence[Message],
        reply: Completion,
        rest: str,
    ) -> Completion | None:
        """A cut reply joined to one more call's. If that fails, the first part is still a story."""
        ask = request_to_finish(reply.text).render(self.env.language)
        sequel = [Message(role="assistant", content=reply.text), Message(role="user", content=ask)]
        try:
            messages = await self.agents.followed_by(request.prompt, [*exchange, *sequel])
            more = await self.agents.call(
                "narrator",
                messages[:-1] if messages[-1]["role"] == "assistant" else messages,  # No prefill.
                plan.job.payer,
                params=request.params,
                model=plan.scene.choices.model,
            )
        except UserError as error:
            logger.warning("A reply that was cut off stays so: {}", error)
            return None
        return replace(more, text=await asyncio.to_thread(rejoined, rest, more.text))

    async def _note_use(self, scene: Scene, tool: str) -> None:
        """The turn may yet be cancelled or lost, and a retry must know what it would repeat."""
        async with self.opener.open(scene) as opened, opened.transaction() as tx:
            await tool_uses.add(tx, scene.id, tool)

    async def _ask_planner(
        self, plan: TurnPlan, state: StoryState, move: str, story: str
    ) -> Trailer:
        language = self.env.language
        rules = protocol(await self.tools.available(), language)
        if cast := plan.assets.setup.cast:
            rules += "\n" + Text("cast.rule_variables", first=cast[0].name).render(language)
        inputs = {
            "protocol": rules,
            "state": current(state, self.env.now()),
            "move": Text("protocol.move", text=move).render(language) if move else "",
            "story": Text("protocol.story", text=story).render(language),
        }
        try:
            reply = await self.agents.ask("planner", inputs, plan.job.payer)
        except UserError as error:
            logger.warning("The planner gave no trailer, so the state stays as it was: {}", error)
            return Trailer()
        return (await asyncio.to_thread(split_reply, reply.text)).trailer


def _players_names(assets: SceneAssets) -> list[str]:
    """Less any that is also a character's, whose lines are the story."""
    cards = assets.setup.cards
    cast = {*(c.name for c in cards), *(m.name for m in assets.setup.cast)}
    cast |= {item.name for item in assets.cards}
    script = "\n".join(f"{card.first_mes}\n{card.mes_example}" for card in cards)
    names = {player.name for player in assets.players} - cast
    return ["{{user}}", *(name for name in names if not speaker_label([name]).search(script))]


def _read(
    reply: Completion, prefill: str, names: Sequence[str], cast: Sequence[str]
) -> tuple[SplitReply, str]:
    """With what there is to finish. That is nothing if the story was cut short on purpose."""
    split = split_reply(reply.text, prefill)
    story = without_players_lines(split.story, names, cast)
    is_cut = reply.finish == "length" and split.story.endswith(story.rpartition("\n")[2])
    return replace(split, story=story), unfinished(reply.text, prefill) if is_cut else ""


def _written(trailer: Trailer) -> str:
    """As the model should have written it, so that it does not learn from its own slips."""
    calls = [{"action": call.action, "parameters": call.parameters} for call in trailer.tools]
    return f"\n{MARKER}{as_json({'new_variables': trailer.variables, 'mcp_tools': calls})}{MARKER}"


def _room_for_results(prompt: AssembledPrompt, exchange: Sequence[Message], pictures: int) -> int:
    """In characters, each of which is at most a token."""
    used = sum(cost(message["content"], "", prompt.rules) for message in exchange)
    used += pictures * PICTURE_TOKENS
    return int((prompt.spare_tokens - used) / prompt.rules.token_scale) - RESULTS_FRAME_TOKENS
