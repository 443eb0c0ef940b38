"""Who plays in a scene, and under what name."""

from dataclasses import dataclass, replace

from ...db import chats, players
from ...db.players import Player
from ...errors import UserError
from ..story.assets import AssetLoader
from ..story.players import MAX_NAME, MAX_PERSONA, name_key, plain_name, unlabelled
from ..story.scenes import all_scenes
from ..story.turns import Turn
from ..turn.schedule import TurnScheduler
from .actor import Actor
from .keepers import KeeperActions
from .rights import Rank, Right
from .standing import Standing
from .stories import StoryActions


@dataclass(frozen=True)
class SeatActions:
    """Seats players in a group's shared scene or in one of their own."""

    assets: AssetLoader
    stories: StoryActions
    scheduler: TurnScheduler
    keepers: KeeperActions

    async def join(self, actor: Actor) -> Player:
        opened = actor.require(Right.PLAY, playing=True)
        if actor.scene.solo:
            raise UserError("group.in_solo")
        async with opened.transaction() as tx:
            return await actor.take_seat(tx, join=True)

    async def leave(self, actor: Actor) -> None:
        opened = actor.require(Right.PLAY)
        async with opened.transaction() as tx:
            await players.leave(tx, actor.scene.id, actor.sender.id)
        await self.keepers.step_down(actor)
        self.scheduler.wake(opened)

    async def go_solo(self, actor: Actor) -> Turn:
        """The actor moves on to their own scene. Returns its last turn."""
        opened, shared, player_id = actor.require(Right.PLAY), actor.scene, actor.sender.id
        if not await actor.may_start():
            raise UserError("command.needs_admin")
        await self.leave(actor)
        async with opened.transaction() as tx:
            choices = replace(shared.choices, adult=False).as_stored()
            await chats.add_scene(tx, shared.chat.id, player_id, choices)
        opened.scene = next(
            s for s in await all_scenes(opened.db, shared.chat.id) if s.solo == player_id
        )
        actor.rank, actor.standing = max(actor.rank, Rank.KEEPER), Standing()
        return await self.stories.turn_on(actor)

    async def limit_starts(self, actor: Actor, admins_only: bool) -> None:
        opened = actor.require(Right.PLAY if await actor.is_admin() else Right.LIMIT_STARTS)
        async with opened.transaction() as tx:
            await chats.set_admins_only(tx, actor.scene.chat.id, admins_only)
        opened.scene = replace(opened.scene, admins_only=admins_only)

    async def rename(self, actor: Actor, typed: str, description: str | None) -> Player:
        """With None, the description stays as it is."""
        opened, chat_id, player_id = actor.require(Right.PLAY), actor.scene.chat.id, actor.sender.id
        name = plain_name(await actor.vetted(typed))
        known = await players.player(opened.db, chat_id, player_id)
        if description is None:
            player = Player(player_id, name, known.persona if known else "")
        else:
            player = Player(player_id, name, unlabelled(await actor.vetted(description)))
        if not name or len(typed) > MAX_NAME:
            raise UserError("cast.bad_name", limit=MAX_NAME)
        if len(player.persona) > MAX_PERSONA:
            raise UserError("scene.too_long", limit=MAX_PERSONA)
        setup = (await self.assets.load(actor.scene)).setup
        characters = (setup.card.name, *(name for member in setup.cast for name in member.names))
        taken = {*characters, *await players.names_of_others(opened.db, chat_id, player_id)}
        is_new = known is None or known.name != name
        if is_new and name_key(name) in map(name_key, taken):
            raise UserError("cast.name_taken", name=name)
        async with opened.transaction() as tx:
            await players.put(tx, chat_id, player)
        if is_new:
            await self.stories.greet_again(actor)
        return player
