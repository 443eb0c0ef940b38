"""Background work that is kept track of, so that unloading can stop all of it."""

import asyncio
from collections.abc import Coroutine
from typing import Any, TypeVar

from ..log import logger

TIDY_SECONDS = 0.2  # For a cancelled task to record what it spent. Then it is cancelled again.

T = TypeVar("T")


class BackgroundTasks:
    """Tasks that can be waited for or stopped together. A failure is logged."""

    def __init__(self) -> None:
        self._running: set[asyncio.Task[Any]] = set()

    def start(self, work: Coroutine[Any, Any, T]) -> asyncio.Task[T]:
        task = asyncio.create_task(work)
        self._running.add(task)
        task.add_done_callback(self._finished)
        return task

    async def settle(self) -> None:
        while self._running:
            await asyncio.wait(self._running)

    async def cancel(self, grace: float = 0) -> None:
        """Stop all that has not finished in `grace` seconds, and all that it starts as it stops."""
        if grace and self._running:
            await asyncio.wait(self._running, timeout=grace)
        while self._running:
            for task in self._running:
                task.cancel()
            await asyncio.wait(self._running, timeout=TIDY_SECONDS)

    def _finished(self, task: asyncio.Task[Any]) -> None:
        self._running.discard(task)
        if not task.cancelled() and (error := task.exception()):
            logger.opt(exception=error).error("Background work failed")
