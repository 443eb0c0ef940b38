"""Run a group's table: who keeps it, who may sit at it, and what the players may change."""

from dataclasses import dataclass, replace

from ...db import blocks, chats, players, posts, rolls, stories
from ...db.database import DatabaseReader
from ...errors import UserError
from ...messages import Text
from ..outbox import Outbox
from ..ports import ChatPort, Sender
from ..story.opening import OpenScene
from ..story.turns import head_of
from ..turn.schedule import TurnScheduler
from .actor import Actor
from .rights import Right
from .standing import AWAY_SECONDS, is_keeper_away, name_of, story_runners


@dataclass(frozen=True)
class KeeperActions:
    """Passes the keeper's role on, and removes and blocks players."""

    db: DatabaseReader
    chat_port: ChatPort
    scheduler: TurnScheduler
    outbox: Outbox

    async def hand_over(self, actor: Actor, player_id: str) -> None:
        """The group's admins may too, and so may a story's own keeper, to have it back."""
        scene = actor.scene
        owns_story = (await story_runners(self.db, scene))[0] == actor.sender.id
        outranks = owns_story or await actor.is_admin()
        opened = actor.require(Right.PLAY if outranks else Right.MANAGE, playing=True)
        if player_id == actor.sender.id:
            async with opened.transaction() as tx:
                await actor.take_seat(tx)
        await self._require_seated(actor, player_id)
        await self._appoint(actor, player_id, with_story=outranks or actor.standing.runs_story)
        if owns_story:
            async with opened.transaction() as tx:
                await stories.give(tx, scene.id, player_id)

    async def step_down(self, actor: Actor) -> None:
        """For a keeper who has left their seat. With no player there, the role stays vacant."""
        if actor.scene.is_on and actor.scene.keeper == actor.sender.id:
            await self._pass_on(actor, await self._successor(actor), "group.keeper_left")

    async def fill_absence(self, actor: Actor) -> None:
        """Only a command needs a keeper, so the role passes on when a player next sends one."""
        scene, own, now = actor.scene, actor.sender.id, actor.env.now().timestamp()
        if not (scene.is_shared and scene.is_on) or actor.standing.is_blocked:
            return
        seats = {seat.player.id: seat for seat in await players.seats(self.db, scene.id)}
        if scene.keeper == own and not actor.standing.runs_story:
            # They turned on another's story: it is theirs to run only as one of its old players.
            since, runners = now - AWAY_SECONDS, await story_runners(self.db, scene)
            is_run = any(seats[each].active_at > since for each in runners if each in seats)
            if not is_run and await stories.played_before(self.db, scene.id, own, since):
                await self._appoint(actor, own, with_story=True)
        elif scene.keeper != own and own in seats and is_keeper_away(scene, now):
            await self._pass_on(actor, await self._successor(actor) or own, "group.keeper_away")

    async def let_players_edit(self, actor: Actor, on: bool) -> None:
        opened = actor.require(Right.OVERRULE, playing=True)
        async with opened.transaction() as tx:
            await chats.set_players_edit(tx, actor.scene.id, on)
        opened.scene = replace(opened.scene, players_edit=on)

    async def remove(self, actor: Actor, player_id: str) -> None:
        actor.require(Right.MANAGE, playing=True)
        await self._require_seated(actor, player_id)
        await self._unseat(actor, player_id)

    async def block(self, actor: Actor, player_id: str) -> None:
        opened, scene = self._managing(actor), actor.scene
        if not actor.sender.is_operator and (
            player_id == (await story_runners(self.db, scene))[0]
            or await self.chat_port.is_group_admin(scene.chat, Sender(player_id, ""))
        ):
            raise UserError("group.not_blockable")
        await self._unseat(actor, player_id)
        async with opened.transaction() as tx:
            await blocks.add(tx, scene.chat.id, player_id, _blocker(actor))

    async def unblock(self, actor: Actor, player_id: str) -> None:
        opened, scene = self._managing(actor), actor.scene
        if player_id not in await blocks.in_force(self.db, scene.chat.id, scene.keeper):
            raise UserError("group.not_blocked", name=await name_of(self.db, scene, player_id))
        if player_id in await blocks.in_force(self.db, scene.chat.id, ""):
            actor.require(Right.LIMIT_STARTS)
        async with opened.transaction() as tx:
            await blocks.lift(tx, scene.chat.id, player_id, _blocker(actor))

    def _managing(self, actor: Actor) -> OpenScene:
        return actor.require(Right.MANAGE, playing=not actor.sender.is_operator)

    async def _require_seated(self, actor: Actor, player_id: str) -> None:
        scene = actor.scene
        if all(seat.player.id != player_id for seat in await players.seats(self.db, scene.id)):
            raise UserError("group.not_seated", name=await name_of(self.db, scene, player_id))

    async def _unseat(self, actor: Actor, player_id: str) -> None:
        """Their moves and rolls that have no answer yet go with them."""
        opened, scene = self._managing(actor), actor.scene
        if player_id == actor.sender.id:
            raise UserError("group.not_oneself")
        unanswered = await posts.unanswered(self.db, scene.id)
        if theirs := [post for post in unanswered if post.player_id == player_id]:
            await self.scheduler.cancel_turn(opened, only=theirs)
        async with opened.transaction() as tx:
            await players.leave(tx, scene.id, player_id)
            if head := await head_of(tx, scene.id):
                untold = await rolls.untold(tx, head.move_id, head.snapshot.last_roll)
                await rolls.drop(tx, (each for each in untold if each.player_id == player_id))
        if scene.is_on and player_id == scene.keeper:
            await self._pass_on(actor, await self._successor(actor), "group.keeper_left")
        self.scheduler.wake(opened)

    async def _successor(self, actor: Actor) -> str:
        """Of those who still play, the one who has sat longest."""
        since = actor.env.now().timestamp() - AWAY_SECONDS
        seats = await players.seats(self.db, actor.scene.id)
        present = (seat.player.id for seat in seats if seat.active_at > since)
        return next((each for each in present if each != actor.scene.keeper), "")

    async def _pass_on(self, actor: Actor, successor: str, why: str) -> None:
        scene = actor.scene
        runs_story = scene.keeper in await story_runners(self.db, scene)
        await self._appoint(actor, successor, with_story=runs_story)
        if successor:
            name = await name_of(self.db, scene, successor)
            self.outbox.say(scene.chat, Text(why if scene.keeper else "group.keeper_is", name=name))

    async def _appoint(self, actor: Actor, keeper: str, *, with_story: bool) -> None:
        opened, scene, now = actor.require(Right.PLAY), actor.scene, actor.env.now().timestamp()
        async with opened.transaction() as tx:
            await chats.set_keeper(tx, scene.id, keeper, now)
            await blocks.hand_on(tx, scene.chat.id, scene.keeper, keeper)
            if with_story:
                await stories.set_stand_in(tx, scene.id, keeper)
        opened.scene = replace(scene, keeper=keeper, keeper_seen_at=now)
        await actor.take_rank()


def _blocker(actor: Actor) -> str:
    return "" if actor.sender.is_operator else actor.sender.id
