"""The host gives a page's call 10 seconds, so a long import goes on between calls."""

import asyncio
from collections.abc import Awaitable, Callable
from typing import Any

from ...errors import UserError
from ...messages import Text
from ...scene.tasks import BackgroundTasks

PATIENCE_SECONDS = 2

PageImport = Callable[[Callable[[int, int], None]], Awaitable[dict[str, Any]]]


class SlowImport:
    """One import. While an answer has `progress`, the page asks again."""

    def __init__(self, tasks: BackgroundTasks, work: PageImport) -> None:
        self._done, self._total = 0, 1
        self._task = tasks.start(self._run(work))

    async def answer(self) -> dict[str, Any]:
        await asyncio.wait([self._task], timeout=PATIENCE_SECONDS)
        if not self._task.done():
            return {"progress": Text("importing.zip_progress", done=self._done, total=self._total)}
        if isinstance(result := self._task.result(), UserError):
            raise result
        return result

    async def _run(self, work: PageImport) -> dict[str, Any] | UserError:
        try:
            return await work(self._note)
        except UserError as error:  # For the page, and not for the log.
            return error

    def _note(self, done: int, total: int) -> None:
        self._done, self._total = done, total
