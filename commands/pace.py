"""How many messages one player may send the plugin in a minute."""

from collections import Counter
from collections.abc import Callable
from datetime import datetime, timedelta

from ..errors import LastingRefusal
from ..scene.ports import Sender

MESSAGES_A_MINUTE = 60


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
