"""Write a turn: prompt, model, reply, one transaction, and only then the chat."""

import asyncio
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING

from ..db import posts as stored_posts
from ..db.database import Transaction
from ..db.posts import Post, Status
from ..errors import UserError
from ..messages import Text
from ..preset_manager.draft import Draft
from .agents import Payer, pack, store
from .cast import Cast, cast_of
from .players import words_of
from .ports import Chat
from .preprocess import Preprocessed, preprocess
from .prompting import Ask, prepare
from .reading import as_read
from .reply import Cleaned, clean
from .scenes import Scene
from .schedule import time_notes
from .state import narrate
from .timeline.turns import NO_CARD, Details, Turn, append, head_of, history_of, parent_of

if TYPE_CHECKING:
    from .services import Services

DAY_SECONDS = 24 * 3600
PREPROCESS_TURNS = 6  # How much of the story a preprocessor is shown.


@dataclass(frozen=True)
class Job:
    """With posts, a new move. Without, another take of the last one, or more of the same take."""

    payer: Payer
    posts: Sequence[Post] = ()
    hint: str = ""
    continues: bool = False


@dataclass(frozen=True)
class _Plan:
    before: Turn  # The turn whose state and history the new one starts from.
    turn: Turn  # The new one, as far as it is known before the call.
    ask: Ask


async def write(services: "Services", chat: Chat, scene: Scene, job: Job) -> None:
    await services.agents.admit(job.payer)
    head = await head_of(services.db, scene.id)
    assert head is not None  # A scene that is on has a story.
    cast = await cast_of(services, scene, head.details.seed)
    plan = await (_new_move if job.posts else _last_move)(services, scene, cast, head, job)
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
    details = Details(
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
        "preprocessed": _preprocessed(fresh),
    }
    trace = await pack(services.db, scene.id, prepared.prompt, inputs) if keep else None
    text = await as_read(services, scene, fresh, before.state)
    async with services.lock(chat.id):
        async with services.db.transaction() as tx:
            turn = await append(tx, scene.id, _joined(head, fresh) if job.continues else fresh)
            await close_posts(tx, scene.id, job.posts, "played", turn.move_id)
            await store(tx, trace, turn.id, keep)
        services.outbox.say(chat, text)
    for problem in draft.problems:
        services.outbox.say_once(chat, problem, cause=str(problem), seconds=DAY_SECONDS)
    services.memory.catch_up(scene.id, job.payer)


async def close_posts(
    tx: Transaction,
    scene_id: int,
    posts: Sequence[Post],
    status: Status,
    move_id: int | None = None,
) -> None:
    """Also drops the failed input whose place these posts have taken."""
    speakers = {post.player_id for post in posts}
    closed = {post.message_id for post in posts}
    replaced = [
        post
        for post in await stored_posts.unanswered(tx, scene_id)
        if post.status == "failed" and post.player_id in speakers and post.message_id not in closed
    ]
    await stored_posts.mark(tx, scene_id, replaced, "dropped")
    await stored_posts.mark(tx, scene_id, posts, status, move_id)


async def _new_move(services: "Services", scene: Scene, cast: Cast, head: Turn, job: Job) -> _Plan:
    words = words_of(job.posts, named=scene.is_shared)
    turn = Turn(parent_id=head.id, depth=head.depth + 1)
    wanted = scene.choices.auto_preprocess or any(post.preprocess for post in job.posts)
    if not (scene.choices.template and wanted):
        return _Plan(head, turn, Ask(words))
    result = await _preprocess_once(services, scene, cast, head, job, words)
    turn = turn.but(input=words, preprocessed=result.model_dump_json())
    return _Plan(head, turn, _preprocessed_ask(result, words))


async def _preprocess_once(
    services: "Services", scene: Scene, cast: Cast, head: Turn, job: Job, words: str
) -> Preprocessed:
    """The result waits with the posts, so that the retry of a failed turn does not pay again."""
    asked = f"{head.id} {len(job.posts)} "
    if (kept := job.posts[-1].preprocessed).startswith(asked):
        return Preprocessed.model_validate_json(kept.removeprefix(asked))
    recent = await history_of(services.db, scene.id, head.depth + 1 - PREPROCESS_TURNS, head.depth)
    lines = [line for _, line in recent]
    result = await preprocess(services, scene, job.payer, words, lines, cast.setup)
    async with services.db.transaction() as tx:
        kept = asked + result.model_dump_json()
        await stored_posts.set_preprocessed(tx, scene.id, job.posts[-1], kept)
    return result


async def _last_move(services: "Services", scene: Scene, cast: Cast, head: Turn, job: Job) -> _Plan:
    go_on = Text("narrator.go_on").render(services.language)
    if job.continues:
        return _Plan(head, head.revised(), Ask(go_on, are_stored=True))
    # An opening that has not been written yet fills its empty take.
    turn = head.but(id=0, revises_id=None, take=None if head.reply else head.take)
    if result := _preprocessed(head):
        ask = _preprocessed_ask(result, head.input)
    else:
        ask = Ask(head.input or head.cue or go_on, are_stored=True)
    return _Plan(await parent_of(services.db, head), turn, ask)


def _preprocessed_ask(result: Preprocessed, words: str) -> Ask:
    return Ask(result.apply(words), query=f"{result.query}\n{words}".strip())


def _preprocessed(turn: Turn) -> Preprocessed | None:
    return Preprocessed.model_validate_json(turn.preprocessed) if turn.preprocessed else None


def _reply(draft: Draft, story: str) -> tuple[str, Cleaned]:
    stored, displayed = draft.reply(story)
    cleaned = clean(displayed, stored if stored.strip() else story)
    if not cleaned.text:
        raise UserError("scene.no_story")
    return stored if stored.strip() else cleaned.text, cleaned


def _joined(head: Turn, more: Turn) -> Turn:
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
