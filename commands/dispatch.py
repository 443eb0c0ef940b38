"""Run a typed command, and send its answer."""

from cachetools import LRUCache

from ..db import players
from ..scene.players import without_labels_of
from ..scene.ports import Incoming
from ..scene.roster import Roster
from ..scene.scenes import Scene
from ..scene.services import Services
from .access import rank_of
from .parsing import parse
from .request import Recent, Request

REMEMBERED_SENDERS = 2000


class Dispatcher:
    def __init__(self, roster: Roster) -> None:
        self._roster = roster
        self._recent: LRUCache[tuple[str, str], Recent] = LRUCache(REMEMBERED_SENDERS)

    async def run(self, services: Services, scene: Scene, message: Incoming, line: str) -> None:
        command, args = parse(line)
        if scene.is_shared and "【" in args:
            names = await players.names_of_others(services.db, scene.chat_id, message.sender.id)
            args = without_labels_of(names, args)
        recent = self._recent.setdefault((message.chat.id, message.sender.id), Recent())
        rank = await rank_of(services, scene, message)
        request = Request(services, message, scene, rank, args, recent)
        request.require(command.rank)
        asked = recent.confirming
        try:
            services.outbox.say(message.chat, await command.run(request))
        finally:
            if recent.confirming == asked:
                recent.confirming = ""  # A question stands for one command only.
            await self._roster.refresh(services.db)
