"""Who may play, and which of their messages are meant for the scene."""

from contextlib import suppress
from dataclasses import dataclass

from ..db import players
from ..db.database import DatabaseReader
from ..db.faults import StorageError
from ..scene.ports import IncomingMessage
from ..scene.story.scenes import Scene, scene_for
from ..settings import Environment, is_listed
from .parsing import dice_line


@dataclass(frozen=True)
class Addressing:
    """Tells a move from the chat around it. It only reads."""

    db: DatabaseReader
    env: Environment

    def is_allowed(self, message: IncomingMessage, *, for_a_group: bool = False) -> bool:
        """An operator may always play in private, which is where a set-up is made."""
        access, chat, sender = self.env.settings.access, message.chat, message.sender
        in_chat = not access.chats or is_listed(chat.id, access.chats)
        in_chat |= for_a_group and not chat.is_group  # Then it is the group that must be listed.
        if sender.is_operator:
            return in_chat or not chat.is_group
        return in_chat and (not access.players or is_listed(sender.id, access.players))

    def prefix_of(self, message: IncomingMessage) -> str:
        """The prefix for moves in a group, if the message has it."""
        prefix = self.env.settings.play.prefix
        return prefix if message.chat.is_group and message.text.startswith(prefix) else ""

    def is_addressed(self, message: IncomingMessage) -> bool:
        return message.to_bot or not message.chat.is_group or bool(self.prefix_of(message))

    async def is_move(self, scene: Scene, message: IncomingMessage) -> bool:
        """A player who has joined need not address the bot."""
        if self.is_addressed(message):
            return scene.is_on
        if message.to_other or not scene.is_on:
            return False
        seats = await players.seats(self.db, scene.id)
        since = self.env.now().timestamp() - players.JOIN_SECONDS
        joined = {seat.player.id for seat in seats if seat.joined and seat.active_at > since}
        return message.sender.id in joined or bool(dice_line(message.text))

    async def seems_a_move(self, message: IncomingMessage) -> bool:
        """By the scene as it is stored, before the chat's earlier messages have been handled."""
        if message.recalled_id:
            return True
        with suppress(StorageError):
            scene = await scene_for(self.db, message.chat, message.sender.id)
            return scene is not None and await self.is_move(scene, message)
        return self.is_addressed(message)
