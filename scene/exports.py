"""The folder where a file waits for the owner when its chat cannot take it."""

import asyncio
import os
from contextlib import suppress
from dataclasses import dataclass
from datetime import datetime, timedelta
from pathlib import Path

from ..db.faults import unwritable
from ..errors import UserError

PREFIX = "scene-"  # Any other file there is the owner's own.
KEPT_DAYS = 30
FULL_BYTES = 500 * 2**20


def story_prefix(scene_id: int, story_id: int | None = None) -> str:
    """How the names of a scene's exports begin, or of one story's."""
    return f"story{scene_id}-{story_id}-" if story_id else f"story{scene_id}-"


@dataclass(frozen=True)
class ExportFolder:
    """A file stays for as long as was promised. When there is no room, the new one is refused."""

    path: Path

    async def leave(self, name: str, data: bytes, now: datetime) -> None:
        try:
            await asyncio.to_thread(self._leave, self.path / name, data, now)
        except OSError as error:
            raise unwritable(error) from error

    async def remove(self, prefix: str) -> None:
        for path in self.path.glob(f"{PREFIX}{prefix}*"):
            await asyncio.to_thread(path.unlink, missing_ok=True)

    def _leave(self, target: Path, data: bytes, now: datetime) -> None:
        self.path.mkdir(exist_ok=True)
        used, oldest = 0, (now - timedelta(days=KEPT_DAYS)).timestamp()
        for path in self.path.glob(f"{PREFIX}*"):
            with suppress(OSError):  # On Windows, while a program has it open.
                if (status := path.stat()).st_mtime < oldest:
                    path.unlink()
                elif path != target:
                    used += status.st_size
        if used >= FULL_BYTES:
            raise UserError("stories.exports_full")
        draft = target.with_name(f"{target.name}.part")  # A full disk must spare the earlier copy.
        try:
            draft.write_bytes(data)
            os.utime(draft, (now.timestamp(), now.timestamp()))
            draft.replace(target)
        finally:
            draft.unlink(missing_ok=True)
