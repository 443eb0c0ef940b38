"""Where every message arrives: is it a command, a move, or none of our business?"""

import asyncio
from collections import OrderedDict
from collections.abc import Callable
from datetime import UTC, datetime
from functools import partial
from pathlib import Path
from typing import Any

from ..db import chats, players
from ..db.database import Database, StorageError
from ..log import logger
from ..messages import Text
from ..scene.outbox import Outbox, notice_of
from ..scene.ports import Chat, Host, Incoming, Tools
from ..scene.posting import QueueFull, post
from ..scene.roster import Roster
from ..scene.scenes import Scene, scene_for
from ..scene.services import Services
from ..scene.tasks import Tasks
from ..settings import Settings
from .access import is_allowed, rank_of
from .parsing import command_line, parse
from .request import Recent, Request

DECIDE_SECONDS = 10  # MaiBot gives a hook 60, and punishes every chat for one that overruns.
REMEMBERED = 2000  # Messages, against a second delivery; and senders' last lists.


class Desk:
    def __init__(
        self,
        settings: Callable[[], Settings],
        host: Host,
        tools: Tools,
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
        self._roster = Roster(data_dir)
        self._tasks = Tasks()
        self._last_task: dict[str, asyncio.Task[bool]] = {}
        self._seen: OrderedDict[tuple[str, str], bool] = OrderedDict()
        self._recent: OrderedDict[tuple[str, str], Recent] = OrderedDict()

    async def open(self) -> Services:
        """Raises `UserError` while the database cannot be opened; the next call tries again."""
        async with self._opening:
            if self._services is None:
                services = self._services = self._build(await Database.open(self._data_dir))
                self._roster.update(await chats.playing(services.db))
                await services.memory.resume()
            return self._services

    async def settle(self) -> None:
        """Wait until all that has arrived is answered."""
        await self._tasks.settle()
        if self._services:
            await self._services.settle()
        await self._outbox.tasks.settle()

    async def close(self) -> None:
        await self._tasks.cancel()
        await self._outbox.tasks.cancel()
        if self._services:
            await self._services.close()

    async def receive(self, message: Incoming) -> bool:
        """Whether the message is ours. It only decides and stores: answers come later."""
        chat, line = message.chat, command_line(message.text)
        is_idle = chat.id not in self._roster and chat.id not in self._last_task
        if not self._settings().plugin.enabled or (line is None and is_idle):
            return False
        if not is_allowed(self._settings(), message):
            if line is not None:
                self._outbox.say_once(chat, Text("command.not_allowed"))
            return line is not None
        if line is not None and self._is_repeat(message):
            return True
        task = self._tasks.start(self._in_turn(message, line, self._last_task.get(chat.id)))
        self._last_task[chat.id] = task
        if line is None:
            await asyncio.wait([task], timeout=DECIDE_SECONDS)
        return task.result() if task.done() and not task.cancelled() else True

    async def _in_turn(
        self, message: Incoming, line: str | None, previous: asyncio.Task[bool] | None
    ) -> bool:
        """Handle a chat's messages in the order of their arrival."""
        chat = message.chat
        try:
            if previous:
                await asyncio.wait([previous])
            services = await self.open()
            async with services.lock(chat.id):
                scene = await scene_for(services.db, chat, message.sender.id)
                if line is None:
                    return await self._talk(services, scene, message)
                await self._command(services, scene, message, line)
        except Exception as error:
            self._explain(chat, error, once=line is None)
        finally:
            if self._last_task.get(chat.id) is asyncio.current_task():
                del self._last_task[chat.id]
        return line is not None or not chat.is_group or message.to_bot or self._services is not None

    def _explain(self, chat: Chat, error: Exception, *, once: bool) -> None:
        if isinstance(error, StorageError):
            logger.error("{}", error)
        if once and isinstance(error, QueueFull | StorageError):
            self._outbox.say_once(chat, error.text, seconds=60)
        else:
            self._outbox.say(chat, notice_of(error))

    async def _command(
        self, services: Services, scene: Scene, message: Incoming, line: str
    ) -> None:
        command, args = parse(line)
        key = (message.chat.id, message.sender.id)
        recent = self._recent[key] = self._recent.pop(key, Recent())
        _forget_oldest(self._recent)
        rank = await rank_of(services, scene, message)
        request = Request(services, message, scene, rank, args, recent)
        request.require(command.rank)
        asked = recent.confirming
        try:
            self._outbox.say(message.chat, await command.run(request))
        finally:
            if recent.confirming == asked:
                recent.confirming = ""  # A question stands for one command only.
            self._roster.update(await chats.playing(services.db))

    async def _talk(self, services: Services, scene: Scene, message: Incoming) -> bool:
        text, prefix = message.text, services.settings.play.prefix
        is_aside = text.startswith(("//", "／／"))
        if not scene.is_on or (text.startswith(("/", "／")) and not is_aside):
            return False
        prefixed = scene.is_group and bool(prefix) and text.startswith(prefix)
        if not (prefixed or await _is_for_scene(services, scene, message)):
            return False
        text = text.removeprefix(prefix).strip() if prefixed else text
        if message.has_picture and not is_aside and (text or message.to_bot or not scene.is_group):
            self._outbox.say_once(message.chat, Text("scene.blind"))
        if message.has_file and message.sender.is_operator:
            self._outbox.say_once(message.chat, Text("scene.file_hint"), seconds=10)
        if text and not is_aside:
            await post(services, scene, message, text)
        return True

    def _is_repeat(self, message: Incoming) -> bool:
        key = (message.chat.id, message.id)
        repeat = key in self._seen
        self._seen[key] = True
        _forget_oldest(self._seen)
        return repeat


async def _is_for_scene(services: Services, scene: Scene, message: Incoming) -> bool:
    if message.to_bot or not scene.is_group:
        return True
    if message.to_other:
        return False
    seats = await players.seats(services.db, scene.id)
    return any(seat.joined and seat.player.id == message.sender.id for seat in seats)


def _forget_oldest(remembered: OrderedDict[Any, Any]) -> None:
    if len(remembered) > REMEMBERED:
        remembered.popitem(last=False)
