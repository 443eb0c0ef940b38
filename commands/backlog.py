"""The messages in hand. Each chat's are handled in the order of their arrival."""

import asyncio
from collections import Counter
from collections.abc import Awaitable, Callable

from ..scene.ports import IncomingMessage, Sender
from ..scene.tasks import BackgroundTasks
from .pace import TooFast

MAX_IN_HAND = 100  # One sender's messages that wait behind a slow one.

Handle = Callable[[], Awaitable[bool]]


class MessageBacklog:
    def __init__(self, tasks: BackgroundTasks) -> None:
        self._tasks = tasks
        self._in_hand: Counter[str] = Counter()
        self._last_task: dict[str, asyncio.Task[bool]] = {}

    def __contains__(self, chat_id: str) -> bool:
        return chat_id in self._last_task

    def require_room(self, sender: Sender) -> None:
        if self._in_hand[sender.id] >= MAX_IN_HAND:
            raise TooFast("desk.crowded", limit=MAX_IN_HAND)

    def add(self, message: IncomingMessage, handle: Handle) -> asyncio.Task[bool]:
        self._in_hand[message.sender.id] += 1
        task = self._tasks.start(self._after(self._last_task.get(message.chat.id), message, handle))
        self._last_task[message.chat.id] = task
        return task

    async def _after(
        self, previous: asyncio.Task[bool] | None, message: IncomingMessage, handle: Handle
    ) -> bool:
        try:
            if previous:
                await asyncio.wait([previous])
            return await handle()
        finally:
            self._in_hand -= Counter([message.sender.id])
            if self._last_task.get(message.chat.id) is asyncio.current_task():
                del self._last_task[message.chat.id]
