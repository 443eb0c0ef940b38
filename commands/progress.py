"""Tell a chat how far a long job is."""

import time
from collections.abc import Callable
from dataclasses import dataclass

from ..messages import Text

EVERY_SECONDS = 20


@dataclass
class ProgressNotices:
    """Call it with the steps done and their total. A short job says nothing."""

    say: Callable[[Text], None]
    key: str
    long_from: int  # With this many steps, the first notice comes at once.
    clock: Callable[[], float] = time.monotonic
    _due: float | None = None

    def __call__(self, done: int, total: int) -> None:
        now = self.clock()
        if self._due is None:
            self._due = now if total >= self.long_from else now + EVERY_SECONDS
        if now >= self._due:
            self._due = now + EVERY_SECONDS
            self.say(Text(self.key if done else f"{self.key}_begun", done=done, total=total))
