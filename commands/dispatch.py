"""Run a typed command, and send its answer."""

from cachetools import LRUCache

from ..db import players
from ..scene.active_chats import ActiveChats
from ..scene.ports import IncomingMessage
from ..scene.services import Services
from ..scene.story.players import without_labels_of
from ..scene.story.scenes import Scene
from .access import rank_of
from .parsing import parse
from .request import CommandRequest, SenderSession

REMEMBERED_SENDERS = 2000


class CommandDispatcher:
    def __init__(self, roster: ActiveChats) -> None:
        self._roster = roster
        self._recent: LRUCache[tuple[str, str], SenderSession] = LRUCache(REMEMBERED_SENDERS)

    async def run(
        self, services: Services, scene: Scene, message: IncomingMessage, line: str
    ) -> None:
        command, args = parse(line)
        if scene.is_shared and "【" in args:
            names = await players.names_of_others(services.db, scene.chat_id, message.sender.id)
            args = without_labels_of(names, args)
        recent = self._recent.setdefault((message.chat.id, message.sender.id), SenderSession())
        rank = await rank_of(services, scene, message)
        request = CommandRequest(services, message, scene, rank, args, recent)
        request.require(command.rank)
        asked = recent.confirming
        try:
            services.outbox.say(message.chat, await command.run(request))
        finally:
            if recent.confirming == asked:
                recent.confirming = ""  # A question stands for one command only.
            await self._roster.refresh(services.db)
