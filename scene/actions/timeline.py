"""Take back, write again or change the story's last turn."""

import asyncio
from collections.abc import Sequence
from dataclasses import dataclass, replace

from ...db import posts, stories, tool_uses, turns
from ...db.database import DatabaseReader
from ...db.posts import Post
from ...errors import UserError
from ...preset_manager.inputs import CardVariables
from ...tavern.mvu import VariableTree
from ..story.assets import AssetLoader
from ..story.opening import OpenScene
from ..story.state import StoryState, with_variable
from ..story.text import TextOrigin, reader_between_turns, reworded
from ..story.timeline import keep_place
from ..story.turns import Turn, add_turn, append_turn, end_story_at, last_turn, turn_by_id
from ..turn.plan import TurnJob, job_for
from ..turn.schedule import TurnScheduler
from .actor import Actor
from .rights import Right


@dataclass(frozen=True)
class UndoneSteps:
    """What `undo` took back."""

    steps: int
    head: Turn | None  # Where the story ends now; None if only a waiting move was withdrawn.
    was_revision: bool
    tools: Sequence[str]  # Outside tools that those steps ran, which cannot be taken back.
    kept: str  # The save that holds the place that was left.
    cast: str = ""  # Who plays now, if that has changed.


@dataclass(frozen=True)
class TimelineActions:
    """The steps at a story's end. A player may change only a turn that they were in."""

    db: DatabaseReader
    assets: AssetLoader
    scheduler: TurnScheduler

    async def retry(self, actor: Actor, hint: str, *, confirmed: bool) -> list[str]:
        """Returns the outside tools that it would run again; then it starts only if confirmed."""
        opened, scene = actor.require(Right.REDO, playing=True), actor.scene
        hint, head = await actor.vetted(hint), await last_turn(self.db, scene.id)
        self.scheduler.require_idle(scene)
        acted = set(await tool_uses.of_scene(self.db, scene.id))
        if unanswered := await self._unanswered(actor, head):
            is_new = all(post.status == "waiting" for post in unanswered)
            if is_new and (awaited := await self.scheduler.awaited(scene, unanswered)):
                # Whoever asks for a retry then means the last reply, not to cut the others off.
                raise UserError("timeline.round_open", names=[player.name for player in awaited])
            job = job_for(scene, unanswered, hint)
        else:
            job = TurnJob(actor.payer, (), hint, await stories.is_continuing(self.db, head.id))
            if not (head.depth or head.cue or job.continues or head.snapshot.continues_id):
                raise UserError("timeline.greeting" if head.reply else "timeline.nothing_yet")
            await self._require_part_in(actor, head)
            acted.update(head.snapshot.outside_tools)
        if acted and not confirmed:
            return sorted(acted)
        self.scheduler.start(opened, job)
        return []

    async def continue_reply(self, actor: Actor, hint: str) -> None:
        opened, head = await self._own_reply(actor, Right.REDO)
        job = TurnJob(actor.payer, hint=await actor.vetted(hint), continues=True)
        async with opened.transaction() as tx:
            await stories.set_continuing(tx, head.id)
        self.scheduler.start(opened, job)

    async def swipe(self, actor: Actor, number: int | None) -> tuple[Turn, int]:
        """Go to that take, or to the next. Returns it, and how many there are."""
        opened, head = await self._own_reply(actor, Right.REDO)
        takes = await turns.takes(self.db, head.move_id)
        if number is None and len(takes) == 1:
            raise UserError("timeline.one_take")
        number = (head.take or 0) % len(takes) + 1 if number is None else number
        if not 1 <= number <= len(takes):
            raise UserError("timeline.no_take", count=len(takes))
        turn = await turn_by_id(self.db, takes[number - 1])
        async with opened.transaction() as tx:
            await end_story_at(tx, actor.scene.id, turn)
        return turn, len(takes)

    async def undo(self, actor: Actor, wanted: int) -> UndoneSteps:
        """Up to so many steps, or none if one is another's. A move with no answer is the first."""
        opened, scene = actor.require(Right.REDO, playing=True), actor.scene
        turn = head = await last_turn(self.db, scene.id)
        unanswered = await self._unanswered(actor, head)
        withdraws = bool(unanswered) or self.scheduler.is_writing(scene)
        if withdraws and not unanswered:
            if await posts.unanswered(self.db, scene.id) and not actor.may(Right.OVERRULE):
                raise UserError("timeline.not_yours")
            await self._require_part_in(actor, head)
        tools = await tool_uses.of_scene(self.db, scene.id) if withdraws else []
        left: list[Turn] = []
        while withdraws + len(left) < wanted and (previous := turn.revises_id or turn.parent_id):
            await self._require_part_in(actor, turn)
            left.append(turn)
            turn = await turn_by_id(self.db, previous)
            earlier = len(turn.snapshot.outside_tools) if left[-1].revises_id else 0
            tools += left[-1].snapshot.outside_tools[earlier:]
        if not (steps := withdraws + len(left)):
            raise UserError("timeline.at_start")
        cards = turn.snapshot.cards if any(step.revises_id for step in left) else None
        if is_recast := cards is not None and head.snapshot.cards not in (None, cards):
            actor.require(Right.SET_UP)  # It takes back `card add` or `card remove`.
        if withdraws:  # In a round, the other players' posts stay.
            own = [post for post in unanswered if post.player_id == actor.sender.id]
            await self.scheduler.cancel_turn(opened, only=own or unanswered)
            self.scheduler.wake(opened)
        async with opened.transaction() as tx:
            kept = await keep_place(tx, scene, actor.env) if len(left) > 1 else ""
            await end_story_at(tx, scene.id, turn)
            await turns.mark_undone(tx, [step.move_id for step in left if not step.revises_id])
        if is_recast:
            await opened.choose(lambda choices: replace(choices, cards=cards or ()))
        was_revision = all(step.revises_id for step in left)
        cast = (await self.assets.load(opened.scene)).setup.card.name if is_recast else ""
        ended = turn if left else None
        return UndoneSteps(steps, ended, was_revision, sorted(set(tools)), kept, cast)

    async def edit(self, actor: Actor, text: str) -> None:
        opened, head = await self._own_reply(actor, Right.REWRITE)
        whole = replace(head.revised(), snapshot=replace(head.snapshot, continues_id=None))
        turn = await self._read(actor, whole, await actor.vetted(text), "edit")
        async with opened.transaction() as tx:
            await append_turn(tx, actor.scene.id, turn)

    async def reword(self, actor: Actor, old: str, new: str) -> int:
        """Replace some words of the last reply. Returns how often they stood in it."""
        opened, head = await self._own_reply(actor, Right.REWRITE)
        text, found = reworded(head.reply, old, new := await actor.vetted(new))
        if not found:
            raise UserError("timeline.edit_not_found", words=old)
        if len(text) > len(head.reply) + (limit := actor.env.settings.limits.input_chars):
            raise UserError("scene.too_long", limit=limit)
        turn, first = await self._read(actor, head.revised(), text, "rewording"), None
        if first_id := head.snapshot.continues_id:  # A retry keeps the first part, so that too.
            first = await turn_by_id(self.db, first_id)
            text = reworded(first.reply, old, new)[0].strip() or first.reply
            first = await self._read(actor, first.revised(), text, "rewording")
        async with opened.transaction() as tx:
            if first:
                first = await add_turn(tx, actor.scene.id, replace(first, take=head.take))
                turn = replace(turn, snapshot=replace(turn.snapshot, continues_id=first.id))
            await append_turn(tx, actor.scene.id, turn)
        return found

    async def _read(self, actor: Actor, turn: Turn, text: str, origin: TextOrigin) -> Turn:
        setup = (await self.assets.load(actor.scene, turn.snapshot.seed)).setup
        reader = reader_between_turns(setup, actor.env.now())
        if not (turn := await asyncio.to_thread(reader.read, turn, text, origin)).shown:
            raise UserError("timeline.edit_what")
        return turn

    async def set_variable(self, actor: Actor, name: str, typed: str) -> StoryState:
        opened, head = await self._own_turn(actor, Right.REWRITE)
        name, typed = await actor.vetted(name), await actor.vetted(typed)
        state = with_variable(head.state, name, typed)
        turn = replace(head.revised(), snapshot=replace(head.snapshot, state=state))
        async with opened.transaction() as tx:
            await append_turn(tx, actor.scene.id, turn)
        return state

    async def card_variables(self, actor: Actor, head: Turn) -> CardVariables:
        """As the next turn will find them: with those of a book that was switched on since."""
        setup = (await self.assets.load(actor.scene, head.snapshot.seed)).setup
        return await asyncio.to_thread(reader_between_turns(setup, actor.env.now()).caught_up, head)

    async def set_path(self, actor: Actor, path: str, typed: str, card: int = 0) -> VariableTree:
        """Correct one value of a card's own variables."""
        opened, head = await self._own_turn(actor, Right.REWRITE)
        setup = (await self.assets.load(actor.scene, head.snapshot.seed)).setup
        reader, typed = reader_between_turns(setup, actor.env.now()), await actor.vetted(typed)
        path = await actor.vetted(path)
        turn = await asyncio.to_thread(reader.corrected, head, path, typed, card)
        if turn.snapshot != head.snapshot:
            async with opened.transaction() as tx:
                await append_turn(tx, actor.scene.id, turn.revised())
        kept = turn.snapshot.card_variables
        return (kept.of(card) if card else kept).tree or VariableTree({})

    async def _own_turn(self, actor: Actor, right: Right) -> tuple[OpenScene, Turn]:
        opened, head = actor.require(right, playing=True), await last_turn(self.db, actor.scene.id)
        await self._require_part_in(actor, head)
        self.scheduler.require_idle(actor.scene)
        return opened, head

    async def _own_reply(self, actor: Actor, right: Right) -> tuple[OpenScene, Turn]:
        opened, head = await self._own_turn(actor, right)
        if not head.reply:
            raise UserError("timeline.nothing_yet")
        return opened, head

    async def _require_part_in(self, actor: Actor, turn: Turn) -> None:
        played = {post.player_id for post in await posts.of_move(self.db, turn.move_id)}
        if actor.sender.id not in played and not actor.may(Right.OVERRULE):
            raise UserError("timeline.not_yours")

    async def _unanswered(self, actor: Actor, head: Turn) -> list[Post]:
        """The posts that `retry` and `undo` are about, unless the story has gone on past them."""
        own = actor.sender.id
        current = [
            post
            for post in await posts.unanswered(self.db, actor.scene.id)
            if post.status == "waiting"
            or post.failed_after >= head.move_id
            or post.player_id == own
        ]
        is_in = any(post.player_id == own for post in current)
        return current if is_in or actor.may(Right.OVERRULE) else []
