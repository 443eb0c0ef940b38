"""Keep each chat's messages in order, and any one sender from flooding them."""

import asyncio
from collections import Counter
from collections.abc import Awaitable, Callable
from datetime import datetime, timedelta
from weakref import WeakValueDictionary

from ..errors import LastingRefusal, UserError
from ..scene.actions.rights import Right
from ..scene.ports import Chat, IncomingMessage, Sender
from ..scene.tasks import BackgroundTasks
from .parsing import parse

MAX_IN_HAND = 100  # One sender's messages that wait behind a slow one.
MESSAGES_A_MINUTE = 60
REPEATS_A_MINUTE = 5  # In a group, where QQ may punish the bot for a burst of answers.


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
        self._repeats: dict[str, Counter[str]] = {}  # By sender, since their last move.

    def count(self, sender: Sender) -> None:
        self._count(sender)
        self._repeats.pop(sender.id, None)

    def count_command(self, message: IncomingMessage, line: str) -> None:
        sender = message.sender
        asked = _asked_for(line) if message.chat.is_group and not sender.is_operator else None
        if asked is not None:
            self._turn_minute()
            repeats = self._repeats.setdefault(sender.id, Counter())
            repeats[asked] += 1
            if repeats[asked] > REPEATS_A_MINUTE:
                raise LastingRefusal("command.repeated")
        self._count(sender)

    def _count(self, sender: Sender) -> None:
        if sender.is_operator:
            return
        self._turn_minute()
        self._counts[sender.id] += 1
        if self._counts[sender.id] > MESSAGES_A_MINUTE:
            raise LastingRefusal("desk.too_fast", limit=MESSAGES_A_MINUTE)

    def _turn_minute(self) -> None:
        if abs((now := self._clock()) - self._since) >= timedelta(minutes=1):
            self._since, self._counts, self._repeats = now, Counter(), {}


def _asked_for(line: str) -> str | None:
    """The same for lines that get much the same answer. None for play, where repeats are normal."""
    try:
        row, args = parse(line)
    except UserError:
        return ""
    if row.right in (Right.PLAY, Right.REDO) and not row.admits:
        return None
    return row.path if row.path == "help" else f"{row.path} {args}"
