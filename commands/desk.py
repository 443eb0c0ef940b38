"""Where every message arrives: is it a command, a move, or none of our business?"""

import asyncio
from collections import Counter, OrderedDict
from collections.abc import Callable
from dataclasses import replace
from datetime import UTC, datetime
from functools import partial
from pathlib import Path
from typing import Any

from ..db import players
from ..db.database import Database, StorageError
from ..log import logger
from ..messages import Text
from ..scene.outbox import Outbox, notice_of
from ..scene.players import without_labels_of
from ..scene.ports import Chat, Host, Incoming, Tools
from ..scene.posting import QueueFull, post
from ..scene.reply import storable
from ..scene.roster import Roster
from ..scene.scenes import Scene, scene_for
from ..scene.services import Services
from ..scene.tasks import Tasks
from ..settings import Settings
from .access import is_allowed, rank_of
from .pace import Pace, TooFast
from .parsing import command_line, parse
from .request import Recent, Request

DECIDE_SECONDS = 10  # MaiBot gives a hook 60, and punishes every chat for one that overruns.
MAX_IN_HAND = 100  # One sender's messages that wait behind a slow one.
STORE_GRACE_SECONDS = 0.3  # These two and the tool servers' stop fit the 1.5 s of an unload.
SEND_GRACE_SECONDS = 0.6
ASIDES = ("//", "／／")
REMEMBERED = 2000  # Messages, against a second delivery; and senders' last lists.
HINTED_SUFFIXES = (".json", ".jsonl", ".json.txt", ".png", ".charx")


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
        self._starting: asyncio.Task[None] | None = None
        self._is_closed = False
        self._pace = Pace(clock)
        self._in_hand: Counter[str] = Counter()
        self._last_task: dict[str, asyncio.Task[bool]] = {}
        self._seen: OrderedDict[tuple[str, str], bool] = OrderedDict()
        self._recent: OrderedDict[tuple[str, str], Recent] = OrderedDict()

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

    async def receive(self, message: Incoming) -> bool:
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
        is_idle = chat.id not in self._roster and chat.id not in self._last_task
        if line is None and (is_idle or _is_for_another_plugin(message)):
            return False
        if not is_allowed(self._settings(), message):
            if line is not None:
                self._outbox.say_once(chat, Text("command.not_allowed"))
            return line is not None
        if line is not None and self._is_repeat(message):
            return True
        try:
            task = self._enqueue(message, line)
        except TooFast as refusal:
            self._explain(chat, refusal, once=True)
            return line is not None or self._is_addressed(message)
        if line is None:
            await asyncio.wait([task], timeout=DECIDE_SECONDS)
        return task.result() if task.done() and not task.cancelled() else True

    def _enqueue(self, message: Incoming, line: str | None) -> asyncio.Task[bool]:
        chat_id, sender_id = message.chat.id, message.sender.id
        if self._in_hand[sender_id] >= MAX_IN_HAND:
            raise TooFast("desk.crowded", limit=MAX_IN_HAND)
        if line is not None:
            self._pace.count(message.sender)
        self._in_hand[sender_id] += 1
        task = self._tasks.start(self._in_turn(message, line, self._last_task.get(chat_id)))
        self._last_task[chat_id] = task
        return task

    async def _in_turn(
        self, message: Incoming, line: str | None, previous: asyncio.Task[bool] | None
    ) -> bool:
        """Handle a chat's messages in the order of their arrival."""
        chat = message.chat
        # All that can be told if the database fails before it has said who has joined.
        is_ours = line is not None or self._is_addressed(message)
        try:
            if previous:
                await asyncio.wait([previous])
            services = await self.open()
            async with services.lock(chat.id):
                scene = await scene_for(services.db, chat, message.sender.id)
                if line is not None:
                    await self._command(services, scene, message, line)
                elif is_ours := scene.is_on and (
                    is_ours or await _joined(services, scene, message)
                ):
                    await self._talk(services, scene, message)
        except Exception as error:
            self._explain(chat, error, once=line is None)
        finally:
            self._in_hand -= Counter([message.sender.id])
            if self._last_task.get(chat.id) is asyncio.current_task():
                del self._last_task[chat.id]
        return is_ours

    def _explain(self, chat: Chat, error: Exception, *, once: bool) -> None:
        if isinstance(error, StorageError):
            logger.error("{}", error)
        if once and isinstance(error, QueueFull | StorageError | TooFast):
            self._outbox.say_once(chat, error.text, seconds=60)
        else:
            self._outbox.say(chat, notice_of(error))

    async def _command(
        self, services: Services, scene: Scene, message: Incoming, line: str
    ) -> None:
        command, args = parse(line)
        if scene.is_shared and "【" in args:
            names = await players.names_of_others(services.db, scene.chat_id, message.sender.id)
            args = without_labels_of(names, args)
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
            await self._roster.refresh(services.db)

    async def _talk(self, services: Services, scene: Scene, message: Incoming) -> None:
        is_aside = message.text.startswith(ASIDES)
        text = message.text.removeprefix(self._prefix(message)).strip()
        if message.has_picture and not is_aside and (text or message.to_bot or not scene.is_group):
            self._outbox.say_once(message.chat, Text("scene.blind"))
        if text and not is_aside:
            self._pace.count(message.sender)
            await post(services, scene, message, text)

    def _prefix(self, message: Incoming) -> str:
        """The prefix for moves in a group, if the message has it."""
        prefix = self._settings().play.prefix
        return prefix if message.chat.is_group and message.text.startswith(prefix) else ""

    def _is_addressed(self, message: Incoming) -> bool:
        return message.to_bot or not message.chat.is_group or bool(self._prefix(message))

    def _may_be_for_import(self, message: Incoming) -> bool:
        is_heeded = not message.chat.is_group or message.chat.id in self._roster
        looks_ours = message.file_name.lower().endswith(HINTED_SUFFIXES)
        return looks_ours and message.sender.is_operator and is_heeded

    def _is_repeat(self, message: Incoming) -> bool:
        key = (message.chat.id, message.id)
        repeat = key in self._seen
        self._seen[key] = True
        _forget_oldest(self._seen)
        return repeat


def _storable(message: Incoming) -> Incoming:
    chat = replace(message.chat, name=storable(message.chat.name))
    return replace(message, chat=chat, text=storable(message.text).strip())


def _is_for_another_plugin(message: Incoming) -> bool:
    return message.text.startswith(("/", "／")) and not message.text.startswith(ASIDES)


async def _joined(services: Services, scene: Scene, message: Incoming) -> bool:
    if message.to_other:
        return False
    seats = await players.seats(services.db, scene.id)
    return any(seat.joined and seat.player.id == message.sender.id for seat in seats)


def _forget_oldest(remembered: OrderedDict[Any, Any]) -> None:
    if len(remembered) > REMEMBERED:
        remembered.popitem(last=False)
