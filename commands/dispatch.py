"""Run a typed command."""

from collections.abc import Sequence

from cachetools import LRUCache

from ..db import players
from ..db.database import DatabaseReader
from ..messages import Text
from ..scene.actions.actor import Actor
from ..scene.actions.keepers import KeeperActions
from ..scene.agents.budget import DailyBudget
from ..scene.outbox import Answer
from ..scene.ports import IncomingMessage
from ..scene.story.players import without_labels_of
from .command import Command, CommandRequest, SenderSession, UnusableWords, commands_of
from .words import shortened

REMEMBERED_SENDERS = 2000


class CommandDispatcher:
    """Checks a command's right and its words, and calls its handler."""

    def __init__(
        self,
        db: DatabaseReader,
        budget: DailyBudget,
        keepers: KeeperActions,
        handlers: Sequence[object],
    ) -> None:
        self._db = db
        self._budget = budget
        self._keepers = keepers
        self._handlers = {row: each for each in handlers for row in commands_of(type(each))}
        self._sessions: LRUCache[tuple[str, str], SenderSession] = LRUCache(REMEMBERED_SENDERS)

    async def run(self, actor: Actor, message: IncomingMessage, row: Command, args: str) -> Answer:
        await self._budget.meet(message.chat, message.sender)
        await self._keepers.fill_absence(actor)
        actor.require(row.right)
        if actor.scene.is_shared and args:
            names = await players.names_of_others(self._db, message.chat.id, message.sender.id)
            args = without_labels_of(names, args)
        session = self._sessions.setdefault((message.chat.id, message.sender.id), SenderSession())
        asked, session.question = session.question, None  # It stands for one command only.
        request = CommandRequest(actor, message, args, session, asked)
        try:
            if args and not row.described(request.language)[0]:
                raise UnusableWords
            return await row.run(self._handlers[row], request)
        except UnusableWords:
            usage = row.usage(request.language)
            return Text("command.unusable", words=shortened(args), usage=usage)
