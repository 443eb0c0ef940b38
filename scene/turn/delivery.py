"""A paid reply arrives: it is owed to its chat until it is sent, and no more is paid meanwhile."""

import asyncio
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Literal

from ...db import unsent
from ...db.database import Database
from ...messages import Text
from ...settings import Environment
from ..outbox import Outbox
from ..story.scenes import Scene
from ..story.turns import turn_by_id
from ..story.whispers import Whisper
from .whispering import newly_told, send_whispers

ROOM_CHARS = 200_000  # More than a turn stores.

# "sent" is a reply that was late and has just arrived. A "void" one has left the story unseen.
DeliveryState = Literal["clear", "sent", "owed", "void"]


@dataclass
class ReplyDelivery:
    """Sends each stored reply, and keeps what the chat refuses until it takes messages again."""

    db: Database
    outbox: Outbox
    env: Environment
    _sending: dict[int, asyncio.Task[bool]] = field(default_factory=dict)

    def send(self, scene: Scene, turn_id: int, text: str, whispers: Sequence[Whisper]) -> None:
        """`text` is stored as unsent already. Cancelling the turn does not cut this short."""
        attempt = self._attempt(scene, turn_id, text, whispers)
        self._sending[scene.id] = self.outbox.tasks.start(attempt)

    async def flush(self, scene: Scene) -> DeliveryState:
        """Wait for the reply on its way, or else try again to send the one that is owed."""
        state: DeliveryState = "clear"
        if scene.id not in self._sending:
            if not (row := await unsent.of_scene(self.db, scene.id)):
                return "clear"
            if not row["on_path"]:
                return "void"
            turn = await turn_by_id(self.db, row["turn_id"])
            self.send(scene, turn.id, row["text"], await newly_told(self.db, turn))
            state = "sent"
        await asyncio.wait([sending := self._sending[scene.id]])
        del self._sending[scene.id]
        return state if sending.result() else "owed"

    async def write_off(self, scene: Scene) -> bool:
        """Give up a reply that will not be sent, once the chat has shown that it takes others."""
        notice = Text("scene.reply_given_up").render(self.env.language)
        if await self.outbox.deliver(scene.chat, notice):
            return False
        async with self.db.transaction() as tx:
            await unsent.drop(tx, scene.id)
        return True

    async def require_room(self, scene: Scene) -> None:
        """Raises `StorageError` unless a reply could be stored now."""
        async with self.db.transaction() as tx:
            await unsent.put(tx, scene.id, 0, " " * ROOM_CHARS)
        async with self.db.transaction() as tx:
            await unsent.drop(tx, scene.id)

    async def _attempt(
        self, scene: Scene, turn_id: int, text: str, whispers: Sequence[Whisper]
    ) -> bool:
        """Whispers follow their reply. With no text left, the turn owes only those."""
        rest = text and await self.outbox.deliver(scene.chat, text)
        if rest != text and (rest or whispers):
            async with self.db.transaction() as tx:
                await unsent.put(tx, scene.id, turn_id, rest)
        if rest:
            return False
        await send_whispers(self.db, self.outbox, scene, whispers)
        async with self.db.transaction() as tx:
            await unsent.drop(tx, scene.id)
        return True
