"""Leave a failing model alone for a while."""

from collections.abc import Callable
from datetime import datetime

FIRST_PAUSE_SECONDS = 30
LONGEST_PAUSE_SECONDS = 900


class Backoff:
    """Says when a failing model may be tried again. The pause doubles with each failure."""

    def __init__(self, clock: Callable[[], datetime]) -> None:
        self.failures = 0
        self._clock = clock
        self._until = 0.0

    @property
    def is_waiting(self) -> bool:
        return self._clock().timestamp() < self._until

    def fail(self) -> None:
        pause = min(FIRST_PAUSE_SECONDS * 2**self.failures, LONGEST_PAUSE_SECONDS)
        self._until = self._clock().timestamp() + pause
        self.failures += 1

    def succeed(self) -> None:
        self.failures = 0
