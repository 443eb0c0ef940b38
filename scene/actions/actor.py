"""Who acts on a scene. An action gets at the opened scene only by naming the right that it uses."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from dataclasses import dataclass

from ...db import players
from ...db.database import Transaction
from ...db.players import Player
from ...errors import UserError
from ...settings import Environment
from ..agents import Payer
from ..ports import Chat, ChatPort, Sender
from ..reply import escape_markers
from ..story.opening import OpenScene, SceneOpener
from ..story.players import enrol
from ..story.scenes import Scene
from .rights import Rank, Right


@dataclass
class Actor:
    """A person at an opened scene, with their rank there."""

    sender: Sender
    env: Environment
    _opened: OpenScene
    _chat_port: ChatPort
    rank: Rank = Rank.PLAYER

    @property
    def scene(self) -> Scene:
        return self._opened.scene

    @property
    def payer(self) -> Payer:
        return Payer(self.scene.chat.id, (self.sender.id,), self.sender.is_operator)

    def may(self, right: Right) -> bool:
        return self.rank >= right.rank

    def require(self, right: Right, *, playing: bool = False) -> OpenScene:
        """With `playing`, the scene must be on as well."""
        right.require_of(self.sender, self.rank, is_on=self.scene.is_on)
        if playing and not self.scene.is_on:
            raise UserError("scene.is_off")
        return self._opened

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
            actor, scene = Actor(sender, self.env, opened, self.chat_port), opened.scene
            if sender.is_operator:
                actor.rank = Rank.OPERATOR
            elif scene.is_on and scene.chat.is_group:
                actor.rank = Rank.KEEPER if scene.keeper == sender.id else Rank.PLAYER
            elif await actor.may_start():
                actor.rank = Rank.KEEPER
            yield actor
