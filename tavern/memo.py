"""A cache bounded by the size of what it holds.

`lru_cache` counts only entries. `cachetools` needs a lock between threads and then takes nearly
three times as long for a look-up, of which a build makes one for each entry and each message.
"""

from collections.abc import Hashable
from typing import Generic, TypeVar

V = TypeVar("V")

ENTRY_COST = 100  # What an entry weighs beyond its text, in characters.


class SizedCache(Generic[V]):
    """A cache that is bounded by the characters that it holds.

    It has two generations: when the young one is full, what was not used during it is let go.
    Threads may share one. A race can lose an entry, which is then computed again.
    """

    def __init__(self, max_characters: int) -> None:
        self._room = max_characters // 2
        self._used = 0
        self._young: dict[Hashable, tuple[V, int]] = {}
        self._old: dict[Hashable, tuple[V, int]] = {}

    def get(self, key: Hashable) -> V | None:
        if found := self._young.get(key):
            return found[0]
        if found := self._old.pop(key, None):
            self.put(key, *found)
            return found[0]
        return None

    def put(self, key: Hashable, value: V, characters: int) -> None:
        self._used += characters + ENTRY_COST
        if self._used > self._room:
            self._old, self._young, self._used = self._young, {}, characters
        self._young[key] = (value, characters)
