"""Where every message arrives: is it a command, a move, or none of our business?"""

import asyncio
from collections.abc import Callable
from dataclasses import replace
from datetime import UTC, datetime
from functools import partial
from pathlib import Path

from cachetools import FIFOCache

from ..db.database import Database, StorageError
from ..log import logger
from ..messages import Text
from ..scene.actions.moves import QueueFull, post
from ..scene.active_chats import ActiveChats
from ..scene.outbox import Outbox, notice_of
from ..scene.ports import Chat, Host, IncomingMessage, ToolPort
from ..scene.reply import storable
from ..scene.services import Services
from ..scene.story.scenes import Scene, scene_for
from ..scene.tasks import BackgroundTasks
from ..settings import Settings
from .access import is_allowed
from .addressing import (
    is_addressed,
    is_aside,
    is_for_another_plugin,
    is_joined_players_move,
    prefix_of,
)
from .backlog import MessageBacklog
from .dispatch import CommandDispatcher
from .pace import MessageRateLimit, TooFast
from .parsing import command_line

DECIDE_SECONDS = 10  # MaiBot gives a hook 60, and punishes every chat for one that overruns.
STORE_GRACE_SECONDS = 0.3  # These two and the tool servers' stop fit the 1.5 s of an unload.
SEND_GRACE_SECONDS = 0.6
REMEMBERED_MESSAGES = 2000  # Against a second delivery.
HINTED_SUFFIXES = (".json", ".jsonl", ".json.txt", ".png", ".charx")


class Desk:
    def __init__(
        self,
        settings: Callable[[], Settings],
        host: Host,
        tools: ToolPort,
        data_dir: Path,
        clock: Callable[[], datetime] = lambda: datetime.now(UTC),
    ) -> None:
        self._settings = settings
        self._data_dir = data_dir
        self._outbox = Outbox(settings, host)
        self._build = partial(
            Services, settings, host=host, tools=tools, outbox=self._outbox, clock=clock
        )
        self._services: Services | None = None
        self._opening = asyncio.Lock()
        self._roster = ActiveChats(data_dir)
        self._tasks = BackgroundTasks()
        self._starting: asyncio.Task[None] | None = None
        self._is_closed = False
        self._pace = MessageRateLimit(clock)
        self._backlog = MessageBacklog(self._tasks)
        self._dispatcher = CommandDispatcher(self._roster)
        self._seen: FIFOCache[tuple[str, str], bool] = FIFOCache(REMEMBERED_MESSAGES)

    async def open(self) -> Services:
        """Raises `UserError` while the database cannot be opened; the next call tries again."""
        async with self._opening:
            if self._services and self._services.db.was_replaced:
                await self._close_services()
            if self._services is None:
                services = self._build(await Database.open(self._data_dir))
                self._services = services
                await self._roster.refresh(services.db)
                await services.memory.resume()
            return self._services

    def open_soon(self) -> None:
        """Open in the background, as a migration may take a while. Messages wait for it."""

        async def open_or_log() -> None:
            try:
                await self.open()
            except StorageError as error:
                logger.error("{}", error.text.render(self._settings().plugin.language))

        self._starting = self._tasks.start(open_or_log())

    async def settle(self) -> None:
        """Wait until all that has arrived is answered."""
        await self._tasks.settle()
        if self._services:
            await self._services.settle()
        await self._outbox.tasks.settle()

    async def close(self) -> None:
        """Messages in hand get a moment to be stored, and stored replies a moment to be sent."""
        self._is_closed = True
        await self._tasks.cancel(STORE_GRACE_SECONDS)
        await asyncio.gather(self._close_services(), self._outbox.tasks.cancel(SEND_GRACE_SECONDS))
        await self._outbox.tasks.cancel()

    async def _close_services(self) -> None:
        services, self._services = self._services, None
        if services:
            await services.close()

    async def receive(self, message: IncomingMessage) -> bool:
        """Whether the message is ours. It only decides and stores: answers come later."""
        if self._starting and not self._starting.done():
            await asyncio.wait([self._starting], timeout=DECIDE_SECONDS)
        message = _storable(message)
        chat, line = message.chat, command_line(message.text)
        if self._is_closed or not self._settings().plugin.enabled:
            return False
        if line is None and self._may_be_for_import(message):
            self._outbox.say_once(chat, Text("scene.file_hint"), seconds=10)
            return True
        is_idle = chat.id not in self._roster and chat.id not in self._backlog
        if line is None and (is_idle or is_for_another_plugin(message)):
            return False
        if not is_allowed(self._settings(), message):
            if line is not None:
                self._outbox.say_once(chat, Text("command.not_allowed"))
            return line is not None
        if line is not None and self._is_repeat(message):
            return True
        try:
            self._backlog.require_room(message.sender)
            if line is not None:
                self._pace.count(message.sender)
        except TooFast as refusal:
            self._explain(chat, refusal, once=True)
            return line is not None or is_addressed(self._settings(), message)
        task = self._backlog.add(message, partial(self._handle, message, line))
        if line is None:
            await asyncio.wait([task], timeout=DECIDE_SECONDS)
        return task.result() if task.done() and not task.cancelled() else True

    async def _handle(self, message: IncomingMessage, line: str | None) -> bool:
        chat = message.chat
        # All that can be told if the database fails before it has said who has joined.
        is_ours = line is not None or is_addressed(self._settings(), message)
        try:
            services = await self.open()
            async with services.lock(chat.id):
                scene = await scene_for(services.db, chat, message.sender.id)
                if line is not None:
                    await self._dispatcher.run(services, scene, message, line)
                elif is_ours := scene.is_on and (
                    is_ours or await is_joined_players_move(services.db, scene, message)
                ):
                    await self._talk(services, scene, message)
        except Exception as error:
            self._explain(chat, error, once=line is None)
        return is_ours

    def _explain(self, chat: Chat, error: Exception, *, once: bool) -> None:
        if once and isinstance(error, QueueFull | StorageError | TooFast):
            self._outbox.say_once(chat, notice_of(error), seconds=60)
        else:
            self._outbox.say(chat, notice_of(error))

    async def _talk(self, services: Services, scene: Scene, message: IncomingMessage) -> None:
        if is_aside(message):
            return
        text = message.text.removeprefix(prefix_of(self._settings(), message)).strip()
        if message.has_picture and (text or message.to_bot or not scene.is_group):
            self._outbox.say_once(message.chat, Text("scene.blind"))
        if text:
            self._pace.count(message.sender)
            await post(services, scene, message, text)

    def _may_be_for_import(self, message: IncomingMessage) -> bool:
        is_heeded = not message.chat.is_group or message.chat.id in self._roster
        looks_ours = message.file_name.lower().endswith(HINTED_SUFFIXES)
        return looks_ours and message.sender.is_operator and is_heeded

    def _is_repeat(self, message: IncomingMessage) -> bool:
        key = (message.chat.id, message.id)
        repeat = key in self._seen
        self._seen[key] = True
        return repeat


def _storable(message: IncomingMessage) -> IncomingMessage:
    chat = replace(message.chat, name=storable(message.chat.name))
    return replace(message, chat=chat, text=storable(message.text).strip())
