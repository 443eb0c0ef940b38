"""Write a turn: prompt, model, reply, one transaction, and only then the chat."""

import asyncio
from dataclasses import replace
from typing import TYPE_CHECKING

from ...db import posts
from ...errors import UserError
from ...messages import Text
from ...preset_manager.draft import PromptDraft
from ..agents import pack_trace, store_trace
from ..ports import Chat
from ..reply import CleanedReply, clean, escape_markers
from ..story.assets import cast_of
from ..story.scenes import Scene
from ..story.turns import NO_CARD, Turn, TurnSnapshot, append, head_of
from .day_plan import time_notes
from .narrate import narrate
from .plan import TurnJob, plan_for, preprocessed_of
from .prompt import prepare
from .render import render_turn

if TYPE_CHECKING:
    from ..services import Services

DAY_SECONDS = 24 * 3600


async def run_turn(services: "Services", chat: Chat, scene: Scene, job: TurnJob) -> None:
    await services.agents.admit(job.payer)
    head = await head_of(services.db, scene.id)
    assert head is not None  # A scene that is on has a story.
    cast = await cast_of(services, scene, head.details.seed)
    plan = await plan_for(services, scene, cast, head, job)
    before = plan.before
    notes = await time_notes(services, scene, cast, before, job.payer)
    if job.hint:
        notes.append(Text("narrator.hint", hint=job.hint))
    prepared = await prepare(services, scene, cast, before, replace(plan.ask, notes=notes))
    draft = prepared.draft
    told = await narrate(
        services,
        scene,
        prepared.prompt,
        prepared.params,
        job.payer,
        before.state,
        prepared.mode,
        draft.prefill,
        move=plan.ask.words,
    )
    reply, cleaned = await asyncio.to_thread(_reply, draft, told.story)
    details = TurnSnapshot(
        state=told.state,
        variables=dict(draft.variables),
        global_variables=dict(draft.global_variables),
        digest=cast.digest,
        timers=dict(draft.timers),
        versions=cast.versions,
        seed=head.details.seed,
        card=cast.card.id if cast.card else NO_CARD,
        panels=cleaned.panels,
        rolls=told.rolls,
        outside_tools=told.outside_tools,
        model=told.model,
    )
    words = plan.turn.input or (draft.input if job.posts else "")
    fresh = plan.turn.but(
        input=words,
        reply=reply,
        shown=cleaned.text,
        lines=before.lines + bool(words) + 1,
        window_start=prepared.window_start,
        details=details,
        at=services.now().timestamp(),
    )
    keep = services.settings.prompt.trace_turns
    inputs = {
        "seed": prepared.seed,
        "model": told.model,
        "input": plan.ask.words,
        "params": prepared.params,
        "preprocessed": preprocessed_of(fresh),
    }
    trace = await pack_trace(services.db, scene.id, prepared.prompt, inputs) if keep else None
    text = await render_turn(services, scene, fresh, before.state)
    async with services.lock(chat.id):
        async with services.db.transaction() as tx:
            turn = await append(tx, scene.id, _continued(head, fresh) if job.continues else fresh)
            await posts.close(tx, scene.id, job.posts, "played", turn.move_id)
            await store_trace(tx, trace, turn.id, keep)
        services.outbox.say(chat, text)
    for problem in draft.problems:
        services.outbox.say_once(chat, problem, cause=str(problem), seconds=DAY_SECONDS)
    services.memory.catch_up(scene.id, job.payer)


def _reply(draft: PromptDraft, story: str) -> tuple[str, CleanedReply]:
    stored, displayed = draft.reply(story)
    cleaned = clean(displayed, stored if stored.strip() else story)
    if not cleaned.text:
        raise UserError("scene.no_story")
    return escape_markers(stored if stored.strip() else cleaned.text), cleaned


def _continued(head: Turn, more: Turn) -> Turn:
    earlier, later = head.details, more.details
    both = {
        "panels": later.panels or earlier.panels,
        "rolls": [*earlier.rolls, *later.rolls],
        "outside_tools": [*earlier.outside_tools, *later.outside_tools],
    }
    return more.but(
        reply=f"{head.reply}\n\n{more.reply}",
        shown=f"{head.shown}\n\n{more.shown}",
        lines=head.lines,
        details=later.model_copy(update=both),
    )
