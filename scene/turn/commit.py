"""Store a reply with all that it changed, in one transaction, and only then send it."""

import asyncio
from dataclasses import dataclass, replace

from ...db import players, posts, tool_uses, traces, turns, unsent
from ...db.database import DatabaseReader
from ...errors import UserError
from ...messages import Text
from ...settings import Environment
from ...tavern.javascript.runtime import cause_of
from ..agents.traces import pack_trace
from ..outbox import Outbox
from ..story.opening import SceneOpener
from ..story.text import StoryTextReader
from ..story.turns import Turn, append_turn
from ..story.whispers import latest, told_in
from .delivery import ReplyDelivery
from .narrate import Narration
from .plan import TurnPlan
from .prompt import NarratorPrompt
from .render import render_turn
from .whispering import newly_told

DAY_SECONDS = 24 * 3600


@dataclass(frozen=True)
class TurnCommitter:
    """Turns a narration into a stored turn, and sends it to the chat."""

    db: DatabaseReader
    opener: SceneOpener
    outbox: Outbox
    delivery: ReplyDelivery
    env: Environment

    async def commit(self, plan: TurnPlan, request: NarratorPrompt, told: Narration) -> None:
        scene, job = plan.scene, plan.job
        reader = StoryTextReader(plan.assets.setup, request.draft.after, request.draft.problems)
        turn = self._before_text(plan, request, told)
        turn = await asyncio.to_thread(reader.read_reply, turn, told.story, told.trailers, told.cut)
        if turn.shown == plan.turn.shown and not plan.turn.snapshot.cut:
            raise UserError("scene.no_story")
        turn = await self._with_whispers(plan, turn, told)
        whispers = await newly_told(self.db, turn)
        keep = self.env.settings.prompt.trace_turns
        details = {
            "seed": request.seed,
            "model": told.model,
            "input": plan.ask.words,
            "params": request.params,
            "preprocessed": plan.ask.move,
        }
        trace = await pack_trace(self.db, scene.id, request.prompt, details) if keep else None
        text = await render_turn(self.db, scene, turn, self.env.language, plan.before)
        async with self.opener.open(scene) as opened:
            async with opened.transaction() as tx:
                for post in job.posts:  # A restore may have taken them, and the story, away.
                    await posts.add(tx, scene.id, post)
                if is_in_place := await turns.head_id(tx, scene.id) == plan.head_id:
                    turn = await append_turn(tx, scene.id, turn)
                    await turns.set_preprocessed(tx, turn.move_id, turn.preprocessed)
                    await posts.mark(tx, scene.id, job.posts, "played", turn.move_id)
                    await tool_uses.clear(tx, scene.id)
                    await unsent.put(tx, scene.id, turn.id, text)
                    if trace:
                        await traces.add(tx, scene.id, turn.id, trace)
                    await traces.prune(tx, scene.id, keep)
            if is_in_place:
                self.delivery.send(opened.scene, turn.id, text, whispers)
            else:
                self.outbox.say(opened.scene.chat, Text("scene.restored"))
        for problem in (*plan.assets.problems, *reader.problems):
            self.outbox.say_once(scene.chat, problem, cause=cause_of(problem), seconds=DAY_SECONDS)

    async def _with_whispers(self, plan: TurnPlan, turn: Turn, told: Narration) -> Turn:
        whispers = turn.snapshot.whispers
        if plan.scene.is_shared and any(trailer.whispers for trailer in told.trailers):
            seated = [seat.player for seat in await players.seats(self.db, plan.scene.id)]
            whispers += tuple(await asyncio.to_thread(told_in, told.trailers, seated, turn.depth))
        return replace(turn, snapshot=replace(turn.snapshot, whispers=latest(*whispers)))

    def _before_text(self, plan: TurnPlan, request: NarratorPrompt, told: Narration) -> Turn:
        turn, before, draft = plan.turn, plan.before, request.draft
        snapshot = replace(
            turn.snapshot,
            state=before.state,
            variables=draft.variables,
            global_variables=draft.global_variables,
            card_variables=draft.after.card_variables,
            digest=plan.assets.digest,
            story_variables=before.snapshot.story_variables,
            timers=draft.timers,
            seed=plan.assets.setup.seed,
            cards=plan.scene.choices.cards,
            rolls=(*turn.snapshot.rolls, *told.rolls),
            outside_tools=(*turn.snapshot.outside_tools, *told.outside_tools),
            model=told.model,
            style=plan.assets.style,
        )
        words = turn.input if turn.move_id else turn.input or draft.input
        return replace(
            turn,
            input=words,
            lines=turn.lines or before.lines + bool(words) + 1,
            window_start=request.window_start,
            snapshot=snapshot,
            at=self.env.now().timestamp(),
        )
