"""Where every message arrives: is it a command, a move, or none of our business?"""

import asyncio
from collections.abc import Awaitable, Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from functools import partial

from cachetools import FIFOCache

from ..db.database import DatabaseReader
from ..db.faults import StorageError
from ..errors import LastingRefusal
from ..log import logger
from ..messages import Text
from ..scene.actions.actor import SceneAccess
from ..scene.actions.moves import MoveActions
from ..scene.active_chats import ActiveChats
from ..scene.outbox import Outbox, notice_of
from ..scene.pictures.sight import Sight
from ..scene.ports import Chat, IncomingMessage
from ..scene.reply import storable
from ..scene.tasks import BackgroundTasks
from ..settings import Environment
from .addressing import Addressing
from .backlog import MessageBacklog, MessageRateLimit
from .dispatch import CommandDispatcher
from .parsing import admits, command_line, is_whisper, parse
from .talk import TalkHandler

DECIDE_SECONDS = 10  # MaiBot gives a hook 60, and punishes every chat for one that overruns.
REMEMBERED_MESSAGES = 2000  # Against a second delivery.
ASIDES = ("//", "／／")
HINTED_SUFFIXES = (".json", ".jsonl", ".json.txt", ".png", ".charx")


@dataclass
class MessageRouter:
    """Takes the messages that are ours, and handles each chat's in their order."""

    open_database: Callable[[], Awaitable[None]]
    db: DatabaseReader
    active: ActiveChats
    access: SceneAccess
    dispatcher: CommandDispatcher
    moves: MoveActions
    sight: Sight
    outbox: Outbox
    env: Environment

    def __post_init__(self) -> None:
        self.tasks = BackgroundTasks()
        self._starting: asyncio.Task[None] | None = None
        self._is_closed = False
        self._rate = MessageRateLimit(self.env.now)
        self._addressing = Addressing(self.db, self.env)
        self._handler = TalkHandler(
            self.db,
            self._addressing,
            self._rate,
            self.dispatcher,
            self.moves,
            self.sight,
            self.outbox,
        )
        self._backlog = MessageBacklog(self.tasks)
        self._seen: FIFOCache[tuple[str, str], bool] = FIFOCache(REMEMBERED_MESSAGES)
        # A recall can overtake a message that MaiBot is still transcribing.
        self._recalled: FIFOCache[tuple[str, str], bool] = FIFOCache(REMEMBERED_MESSAGES)

    def start(self) -> None:
        """Open in the background, as a migration may take a while. Messages wait for it."""

        async def open_or_log() -> None:
            try:
                await self.open_database()
            except StorageError as error:
                logger.error("{}", error.text.render(self.env.language))

        self._starting = self.tasks.start(open_or_log())

    async def close(self, grace: float) -> None:
        self._is_closed = True
        await self.tasks.cancel(grace)

    async def receive(self, message: IncomingMessage) -> bool:
        """Whether the message is ours. It only decides and stores: answers come later."""
        if self._starting and not self._starting.done():
            await asyncio.wait([self._starting], timeout=DECIDE_SECONDS)
        chat = replace(message.chat, name=storable(message.chat.name))
        message = replace(message, chat=chat, text=storable(message.text).strip())
        if self._is_closed or not self.env.settings.plugin.enabled:
            return False
        if (line := command_line(message.text)) is not None:
            self._take_command(message, line)
            return True
        if self._may_be_for_import(message):
            self.outbox.say_once(chat, Text("scene.file_hint"), seconds=10)
            return True
        if message.text.startswith(("/", "／")) and not message.text.startswith(ASIDES):
            return False  # Another plugin's command.
        if message.recalled_id:
            self._recalled[chat.id, message.recalled_id] = True
        return self._addressing.is_allowed(message) and await self._take_talk(message)

    def _take_command(self, message: IncomingMessage, line: str) -> None:
        if not self._addressing.is_allowed(message, for_a_group=is_whisper(line)):
            self.outbox.say_once(message.chat, Text("command.not_allowed"))
        elif (key := (message.chat.id, message.id)) not in self._seen:
            self._seen[key] = True
            with self._explaining(message.chat):
                self._rate.count_command(message, line)
                self._backlog.add(message, partial(self._run, message, line), admits(line))

    async def _take_talk(self, message: IncomingMessage) -> bool:
        """What is no move must not keep MaiBot waiting behind a slow command, nor be lost to it."""
        waiting = self._backlog.waiting(message.chat)
        if message.chat.id not in self.active and not any(waiting):
            return False
        with self._explaining(message.chat):
            task = self._backlog.add(message, partial(self._talk, message))
            if not waiting or any(waiting) or await self._addressing.seems_a_move(message):
                await asyncio.wait([task], timeout=DECIDE_SECONDS)
            if task.done():
                return task.cancelled() or task.result()
            return await self._addressing.seems_a_move(message) or not task.cancel()
        return self._addressing.is_addressed(message)

    async def _run(self, message: IncomingMessage, line: str) -> bool:
        with self._explaining(message.chat, once=False):
            row, args = parse(line)
            await self.open_database()
            async with self.access.enter(message.chat, message.sender) as actor:
                self.outbox.say(message.chat, await self.dispatcher.run(actor, message, row, args))
                self.moves.send_owed_reply(actor)
        return True

    async def _talk(self, message: IncomingMessage) -> bool:
        chat = message.chat
        # If the database fails, we only know whether the bot was addressed.
        is_ours = self._addressing.is_addressed(message)
        with self._explaining(chat):
            await self.open_database()
            async with self.access.enter(chat, message.sender) as actor:
                is_ours = await self._addressing.is_move(actor.scene, message)
                if message.recalled_id:
                    return await self._handler.withdraw(actor, message) or is_ours
                is_recalled = (chat.id, message.id) in self._recalled
                if is_ours and not (is_recalled or message.text.startswith(ASIDES)):
                    await self._handler.play(actor, message)
        return is_ours

    @contextmanager
    def _explaining(self, chat: Chat, *, once: bool = True) -> Iterator[None]:
        try:
            yield
        except Exception as error:
            if once and isinstance(error, LastingRefusal | StorageError):
                self.outbox.say_once(chat, notice_of(error), seconds=60)
            else:
                self.outbox.say(chat, notice_of(error))

    def _may_be_for_import(self, message: IncomingMessage) -> bool:
        is_heeded = not message.chat.is_group or message.chat.id in self.active
        looks_ours = message.file_name.lower().endswith(HINTED_SUFFIXES)
        return looks_ours and message.sender.is_operator and is_heeded
