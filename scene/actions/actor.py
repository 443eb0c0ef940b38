"""Who acts on a scene. An action gets at the opened scene only by naming the right that it uses."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress
from dataclasses import dataclass, field, replace

from ...db import chats, players
from ...db.database import Transaction
from ...db.faults import StorageError
from ...db.players import Player
from ...errors import LastingRefusal, UserError
from ...settings import Environment
from ..agents import Payer
from ..ports import Chat, ChatPort, Sender
from ..reply import escape_markers
from ..story.opening import OpenScene, SceneOpener
from ..story.players import enrol
from ..story.scenes import Scene
from .rights import EDITING, OVER_THE_STORY, Rank, Right
from .standing import Standing, is_outsider, standing_of

SEEN_STEP_SECONDS = 300  # Not every word of a keeper's is worth a write.


@dataclass
class Actor:
    """A person at an opened scene, with their rank there."""

    sender: Sender
    env: Environment
    _opened: OpenScene
    _chat_port: ChatPort
    rank: Rank = Rank.PLAYER
    standing: Standing = field(default_factory=Standing)

    @property
    def scene(self) -> Scene:
        return self._opened.scene

    @property
    def payer(self) -> Payer:
        return Payer(self.scene.chat.id, (self.sender.id,), self.sender.is_operator)

    def may(self, right: Right) -> bool:
        if self.rank == Rank.OPERATOR:
            return True
        if self.standing.is_blocked or (self.standing.is_outsider and right == Right.SET_UP):
            return False
        if right == Right.BRING:
            return self.env.settings.access.player_files
        if right in EDITING and self.standing.may_edit:
            return True
        return self.rank >= right.rank and (self.standing.runs_story or right not in OVER_THE_STORY)

    def require(self, right: Right, *, playing: bool = False) -> OpenScene:
        """With `playing`, the scene must be on as well."""
        if not self.may(right):
            self._refuse(right)
        if playing and not self.scene.is_on:
            raise UserError("scene.is_off")
        return self._opened

    def _refuse(self, right: Right) -> None:
        scene, standing = self.scene, self.standing
        if standing.is_blocked:
            raise LastingRefusal("group.you_are_blocked")
        if right.rank == Rank.OPERATOR or right == Right.BRING:
            if not scene.chat.is_group:  # How to become one is not for a whole group to read.
                Right.STOCK.require_of(self.sender)
            raise UserError("command.operators_only")
        if self.rank >= right.rank:
            name = standing.story_keeper_name
            key = "command.others_table" if standing.is_outsider else "command.anothers_story"
            raise UserError(key if name else "scene.is_off", name=name)
        if not (scene.is_on and scene.keeper):
            raise UserError("command.needs_admin")
        is_closed = right in EDITING and not scene.players_edit
        key = "command.needs_opening" if is_closed else "command.needs_keeper"
        raise UserError(key, name=standing.keeper_name)

    async def take_rank(self) -> None:
        """Work out what they may do, from the scene as it is now."""
        scene, own, now = self.scene, self.sender.id, self.env.now().timestamp()
        self.standing = await standing_of(self._opened.db, scene, own, now)
        if self.sender.is_operator:
            self.rank, self.standing = Rank.OPERATOR, replace(self.standing, is_blocked=False)
        elif scene.is_on and scene.chat.is_group and scene.keeper:
            self.rank = Rank.KEEPER if scene.keeper == own else Rank.PLAYER
        else:
            self.rank = Rank.KEEPER if await self.may_start() else Rank.PLAYER
        if (
            self.rank == Rank.KEEPER
            and not self.standing.runs_story
            and await is_outsider(self._opened.db, scene, own, now)
        ):
            self.standing = replace(self.standing, is_outsider=not await self.is_admin())

    async def is_admin(self) -> bool:
        """An operator, or one of those who run the group."""
        chat, sender = self.scene.chat, self.sender
        return sender.is_operator or await self._chat_port.is_group_admin(chat, sender)

    async def may_start(self) -> bool:
        return not self.scene.admins_only or await self.is_admin()

    async def vetted(self, text: str) -> str:
        """Their words as the model may see them, if those are within the limits."""
        if len(text) > (limit := self.env.settings.limits.input_chars):
            raise UserError("scene.too_long", limit=limit)
        if await self._chat_port.banned_spans(text):
            raise UserError("scene.banned")
        return escape_markers(text)

    async def take_seat(self, tx: Transaction, *, join: bool = False) -> Player:
        """Count them among the scene's players, as active now."""
        now, is_own = self.env.now().timestamp(), self.scene.solo == self.sender.id
        await players.sit(tx, self.scene.id, self.sender.id, now, join=join or is_own)
        return await enrol(tx, self.scene, self.sender, self._chat_port.persona.name)


@dataclass(frozen=True)
class SceneAccess:
    """Lets a person into a scene: opens it, and works out their rank."""

    opener: SceneOpener
    chat_port: ChatPort
    env: Environment

    @asynccontextmanager
    async def enter(self, place: Scene | Chat, sender: Sender) -> AsyncIterator[Actor]:
        async with self.opener.open(place, sender.id) as opened:
            if opened.scene.is_shared and opened.scene.is_on and opened.scene.keeper == sender.id:
                await self._see_keeper(opened)
            actor = Actor(sender, self.env, opened, self.chat_port)
            await actor.take_rank()
            yield actor

    async def _see_keeper(self, opened: OpenScene) -> None:
        scene, now = opened.scene, self.env.now().timestamp()
        if abs(now - scene.keeper_seen_at) > SEEN_STEP_SECONDS:
            with suppress(StorageError):  # A full disk must not stop what only reads.
                async with opened.transaction() as tx:
                    await chats.set_keeper(tx, scene.id, scene.keeper, now)
            opened.scene = replace(scene, keeper_seen_at=now)
