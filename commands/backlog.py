"""The messages in hand. Each chat's are handled in the order of their arrival."""

import asyncio
from collections.abc import Awaitable, Callable
from weakref import WeakValueDictionary

from ..errors import LastingRefusal
from ..scene.ports import Chat, IncomingMessage
from ..scene.tasks import BackgroundTasks

MAX_IN_HAND = 100  # One sender's messages that wait behind a slow one.


class MessageBacklog:
    """Queues each chat's messages, and knows what is still in each queue."""

    def __init__(self, tasks: BackgroundTasks) -> None:
        self._tasks = tasks
        self._in_hand: dict[asyncio.Task[bool], tuple[IncomingMessage, bool]] = {}
        self._queues: WeakValueDictionary[str, asyncio.Lock] = WeakValueDictionary()

    def waiting(self, chat: Chat) -> set[bool]:
        """For each of the chat's messages, whether it is a command that may let moves in."""
        return {admits for message, admits in self._in_hand.values() if message.chat.id == chat.id}

    def add(
        self, message: IncomingMessage, handle: Callable[[], Awaitable[bool]], admits: bool = False
    ) -> asyncio.Task[bool]:
        senders = [other.sender.id for other, _ in self._in_hand.values()]
        if senders.count(message.sender.id) >= MAX_IN_HAND:
            raise LastingRefusal("desk.crowded", limit=MAX_IN_HAND)

        async def in_turn() -> bool:
            async with self._queues.setdefault(message.chat.id, asyncio.Lock()):
                return await handle()

        task = self._tasks.start(in_turn())
        self._in_hand[task] = message, admits
        task.add_done_callback(self._in_hand.pop)
        return task
