"""The long-lived parts, which every turn and command is handed."""

import asyncio
from collections.abc import Callable, Coroutine
from datetime import datetime
from pathlib import Path
from typing import Any
from weakref import WeakValueDictionary

from ..db.database import Database
from ..library.library import Library
from ..messages import Language
from ..settings import Settings
from .agents import Agents, load_extensions
from .memory import StoryMemory
from .outbox import Outbox
from .ports import Host, ToolPort
from .tasks import BackgroundTasks
from .turn.schedule import TurnScheduler


class Services:
    def __init__(
        self,
        settings: Callable[[], Settings],
        db: Database,
        host: Host,
        tools: ToolPort,
        outbox: Outbox,
        clock: Callable[[], datetime],
    ) -> None:
        self._settings = settings
        self._clock = clock
        self._locks: WeakValueDictionary[str, asyncio.Lock] = WeakValueDictionary()
        self._background = BackgroundTasks()
        self.db = db
        self.data_dir: Path = db.path.parent
        self.host = host
        self.tools = tools
        self.outbox = outbox
        self.shelf = Library(db, self.now)
        self.agents = Agents(settings, db, host, self.data_dir, self.now)
        self.extension_problems = load_extensions(self.data_dir, self.agents)
        self.memory = StoryMemory(self)
        self.director = TurnScheduler(self)

    @property
    def settings(self) -> Settings:
        return self._settings()

    @property
    def language(self) -> Language:
        return self.settings.plugin.language

    def now(self) -> datetime:
        return self._clock().astimezone(self.settings.play.zone)

    def lock(self, chat_id: str) -> asyncio.Lock:
        """Held by a command, and by a turn while it is stored, so neither sees half the other."""
        return self._locks.setdefault(chat_id, asyncio.Lock())

    def spawn(self, work: Coroutine[Any, Any, object]) -> asyncio.Task[object]:
        """Run in the background until done or closed. A failure is logged."""
        return self._background.start(work)

    async def settle(self) -> None:
        """Wait for all turns and all that was spawned."""
        await self.director.settle()
        await self._background.settle()

    async def close(self) -> None:
        await self.director.close()
        await self._background.cancel()
        await asyncio.gather(self.tools.close(), self.db.close())
