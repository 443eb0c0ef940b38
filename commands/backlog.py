"""Keep each chat's messages in order, and any one sender from flooding them."""

import asyncio
from collections import Counter
from collections.abc import Awaitable, Callable
from datetime import datetime, timedelta
from weakref import WeakValueDictionary

from ..errors import LastingRefusal
from ..scene.ports import Chat, IncomingMessage, Sender
from ..scene.tasks import BackgroundTasks

MAX_IN_HAND = 100  # One sender's messages that wait behind a slow one.
MESSAGES_A_MINUTE = 60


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


class MessageRateLimit:
    """Limits each player's commands and moves, in all chats together. Operators are exempt."""

    def __init__(self, clock: Callable[[], datetime]) -> None:
        self._clock = clock
        self._since = clock()
        self._counts: Counter[str] = Counter()

    def count(self, sender: Sender) -> None:
        if sender.is_operator:
            return
        if abs((now := self._clock()) - self._since) >= timedelta(minutes=1):
            self._since, self._counts = now, Counter()
        self._counts[sender.id] += 1
        if self._counts[sender.id] > MESSAGES_A_MINUTE:
            raise LastingRefusal("desk.too_fast", limit=MESSAGES_A_MINUTE)
