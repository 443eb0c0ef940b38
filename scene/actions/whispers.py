"""Make a secret move in a group's scene."""

from dataclasses import dataclass

from ...db import players
from ...db.database import DatabaseReader
from ...errors import UserError
from ...messages import Text
from ...settings import is_listed
from ..story.scenes import Scene
from ..story.whispers import MAX_WHISPER_CHARS
from .actor import Actor
from .moves import MoveActions
from .rights import Right


@dataclass(frozen=True)
class WhisperActions:
    """Takes a player's words from their private chat into a group's round."""

    db: DatabaseReader
    moves: MoveActions

    async def is_at_table(self, actor: Actor, scene: Scene) -> bool:
        """Whether they have lately played in that group's scene, and it goes on."""
        allowed = actor.env.settings.access.chats
        if not (scene.is_shared and scene.is_on) or (
            allowed and not is_listed(scene.chat.id, allowed)
        ):
            return False
        since = actor.env.now().timestamp() - players.JOIN_SECONDS
        seats = await players.seats(self.db, scene.id)
        return any(seat.player.id == actor.sender.id and seat.active_at > since for seat in seats)

    async def whisper(self, actor: Actor, message_id: str, words: str) -> Text | None:
        """`actor` is at the group's scene. Returns what they must be told, if anything."""
        actor.require(Right.PLAY, playing=True)
        if not await self.is_at_table(actor, actor.scene):
            raise UserError("whisper.no_group")
        if len(words) > MAX_WHISPER_CHARS:
            raise UserError("scene.too_long", limit=MAX_WHISPER_CHARS)
        stand_in = Text("whisper.stand_in").render(actor.env.language)
        secret = await actor.vetted(words)
        return await self.moves.post(actor, f"whisper:{message_id}", stand_in, secret=secret)
