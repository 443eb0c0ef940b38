"""What a running bot does for its file unasked: shrink it, fold in the log, keep backups."""

import asyncio
import os
import shutil
from contextlib import suppress
from datetime import datetime, timedelta
from pathlib import Path

from ..errors import UserError
from ..log import logger
from ..messages import Text
from ..settings import Environment
from . import passages
from .backup import DRAFT_PREFIX, FOLDER, back_up, new_file
from .database import Database

BACKUP_DAYS = 7  # How long an automatic backup, or the copy from before a migration, lasts.
BACKUPS_KEPT = 3
SPARE_BYTES = 200 * 2**20  # What a backup must leave free for play.
TICK_SECONDS = 15

_DAY, _RETRY = timedelta(days=1), timedelta(hours=1)
_AUTOMATIC = "auto-%Y%m%d-%H%M%z.db"


class Upkeep:
    """Backs up daily while there is play. `problem` is why the last try failed, if it did."""

    def __init__(self, db: Database, env: Environment) -> None:
        self.problem: Text | None = None
        self._db = db
        self._env = env
        self._folder = db.path.parent / FOLDER
        self._copying = asyncio.Lock()
        self._failed_at: datetime | None = None

    async def run(self) -> None:
        while True:
            await asyncio.sleep(TICK_SECONDS)
            try:
                await self.tick()
            except Exception:
                logger.exception("The database's upkeep failed")

    async def tick(self) -> None:
        now = self._env.now()
        if not self._db.is_connected or self._db.was_replaced:
            return
        with suppress(UserError):  # Before the backup, which may be waiting for this very room.
            await self._db.shrink()
            await passages.clear_away(self._db)
            await self._db.shrink()
        if self._failed_at and abs(now - self._failed_at) < _RETRY:
            return
        try:
            await self._db.fold_log_if_idle()
            if await self._is_due(now):
                await self._back_up(self._folder / now.strftime(_AUTOMATIC))
            await asyncio.to_thread(self._expire, now)
            self.problem = None
        except UserError as error:
            self._failed_at, self.problem = now, error.text
            logger.warning("No backup was made: {}", error.text.render("en"))

    async def back_up_now(self) -> Path:
        """One that the owner asked for, and which is therefore never deleted."""
        return await self._back_up(None)

    def age_of_newest(self) -> timedelta | None:
        """It reads the disk: use a thread."""
        times = [made.timestamp() for made, _ in self._automatic()]
        times += [path.stat().st_mtime for path in self._folder.glob("scene-*.db")]
        return (
            timedelta(seconds=max(0, self._env.now().timestamp() - max(times))) if times else None
        )

    async def _is_due(self, now: datetime) -> bool:
        """Without play the newest is still renewed, so that it can go in time and leave one."""
        played = await self._db.column("SELECT at FROM turn ORDER BY id DESC LIMIT 1")
        if not (made := await asyncio.to_thread(self._automatic)):
            return bool(played)
        newest = made[0][0]
        has_news = bool(played) and played[0] > newest.timestamp()
        return now - newest >= (1 if has_news else BACKUP_DAYS) * _DAY

    async def _back_up(self, target: Path | None) -> Path:
        async with self._copying:
            now, settings = self._env.now(), self._env.settings
            target = target or new_file(self._folder, "scene", now)
            try:
                await asyncio.to_thread(self._check_room)
                was_mended = await asyncio.to_thread(back_up, self._db.path, target, settings)
                os.utime(target, (now.timestamp(), now.timestamp()))
            except OSError as error:
                raise UserError("backup.failed", cause=error.strerror) from error
        if was_mended:
            await self._db.mend()
        return target

    def _check_room(self) -> None:
        size = sum(path.stat().st_size for path in self._db.path.parent.glob("scene.db*"))
        if shutil.disk_usage(self._db.path.parent).free < size + SPARE_BYTES:
            raise UserError("backup.no_room", needed=(size + SPARE_BYTES) // 2**20 + 1)

    def _automatic(self) -> list[tuple[datetime, Path]]:
        """The newest first. One dated far ahead, by a clock that was wrong, is not counted."""
        found = []
        for path in self._folder.glob("auto-*.db"):
            with suppress(ValueError):
                found.append((datetime.strptime(path.name, _AUTOMATIC), path))
        horizon = self._env.now() + _DAY
        return sorted((each for each in found if each[0] < horizon), reverse=True)

    def _expire(self, now: datetime) -> None:
        """Nothing goes unless a newer, checked backup is there."""
        if not (made := self._automatic()):
            return
        limit = now - BACKUP_DAYS * _DAY
        for place, (when, path) in enumerate(made[1:], 1):
            if place >= BACKUPS_KEPT or when <= limit:
                with suppress(OSError):  # On Windows, while a program has it open.
                    path.unlink()
        for path in self._db.path.parent.glob("scene.v*.bak"):
            with suppress(OSError):
                if path.stat().st_mtime <= min(limit, made[0][0]).timestamp():
                    path.unlink()
        for path in self._folder.glob(f"{DRAFT_PREFIX}*"):  # A kill left it.
            with suppress(OSError):
                if path.stat().st_mtime < (now - _DAY).timestamp() and not self._copying.locked():
                    shutil.rmtree(path)
