"""The cap on model calls at once."""

import asyncio
from collections import Counter
from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager
from itertools import count


class CallSlots:
    """Caps the model calls in flight, so that a busy group cannot starve a quiet one.

    A free slot goes to the waiting chat that holds the fewest, then to the one served longest ago.
    """

    def __init__(self, size: Callable[[], int]) -> None:
        self._size = size
        self._held: Counter[str] = Counter()
        self._waiting: dict[asyncio.Future[None], str] = {}
        self._served: dict[str, int] = {}
        self._tickets = count(1)

    @asynccontextmanager
    async def hold(self, chat_id: str) -> AsyncIterator[None]:
        granted = asyncio.get_running_loop().create_future()
        self._waiting[granted] = chat_id
        self._grant()
        try:
            # Shielded, so that only `_grant` settles it and a cancelled wait loses no slot.
            await asyncio.shield(granted)
            yield
        finally:
            if granted.done():
                self._held -= Counter([chat_id])
            else:
                del self._waiting[granted]
            self._grant()

    def _grant(self) -> None:
        while self._waiting and self._held.total() < self._size():
            granted = min(self._waiting, key=self._claim)
            chat_id = self._waiting.pop(granted)
            self._held[chat_id] += 1
            self._served[chat_id] = next(self._tickets)
            granted.set_result(None)
        if not self._held:
            self._served.clear()

    def _claim(self, waiter: asyncio.Future[None]) -> tuple[int, int]:
        chat_id = self._waiting[waiter]
        return self._held[chat_id], self._served.get(chat_id, 0)
