"""The folder where a file waits for the owner when its chat cannot take it."""

import asyncio
import os
from contextlib import suppress
from dataclasses import dataclass, field
from datetime import datetime, timedelta
from hashlib import blake2s
from itertools import chain, count, starmap
from pathlib import Path
from threading import Lock

from ..db.faults import unwritable
from ..errors import UserError
from ..library.importing.names import EXPORT_PREFIX

LEDGER = "exports.list"  # Beside the folder: a stamp for each file that was left in it.
KEPT_DAYS = 30
FULL_BYTES = 500 * 2**20


def story_prefix(scene_id: int, story_id: int | None = None) -> str:
    """How the names of a scene's exports begin, or of one story's."""
    return f"story{scene_id}-{story_id}-" if story_id else f"story{scene_id}-"


@dataclass(frozen=True)
class ExportFolder:
    """A file stays for as long as was promised. When there is no room, the new one is refused.

    Only files that are as they were left expire or are replaced: any other is the owner's.
    """

    path: Path
    _lock: Lock = field(default_factory=Lock)

    async def leave(self, name: str, data: bytes, now: datetime) -> str:
        """Returns the name that it got."""
        try:
            return await asyncio.to_thread(self._leave, self.path / name, data, now)
        except OSError as error:
            raise unwritable(error) from error

    async def remove(self, prefix: str) -> None:
        """Delete a story's exports. Do it before the story goes: then a refusal can be retried."""
        for path in self.path.glob(f"{EXPORT_PREFIX}{prefix}*"):
            try:
                await asyncio.to_thread(path.unlink, missing_ok=True)
            except OSError as error:  # On Windows, while a program has it open.
                raise UserError("stories.export_in_use", name=path.name) from error

    def _leave(self, wanted: Path, data: bytes, now: datetime) -> str:
        with self._lock:
            self.path.mkdir(exist_ok=True)
            waiting = self._waiting(now)
            numbered = (wanted.with_stem(f"{wanted.stem}-{n}") for n in count(2))
            target = next(p for p in chain([wanted], numbered) if p in waiting or not p.exists())
            others = [status for path, status in waiting.items() if path != target]
            if sum(status.st_size for status in others) >= FULL_BYTES:
                raise UserError("stories.exports_full")
            draft = target.with_name(f"{target.name}.part")  # A full disk spares the earlier copy.
            try:
                draft.write_bytes(data)
                os.utime(draft, (now.timestamp(), now.timestamp()))
                draft.replace(target)
            finally:
                draft.unlink(missing_ok=True)
            waiting[target] = target.stat()
            self.path.with_name(LEDGER).write_bytes(b"\n".join(starmap(_stamp, waiting.items())))
        return target.name

    def _waiting(self, now: datetime) -> dict[Path, os.stat_result]:
        """The files that were left here, once those whose time is up are deleted."""
        ledger, oldest = self.path.with_name(LEDGER), now - timedelta(days=KEPT_DAYS)
        stamps, waiting = set(ledger.read_bytes().split() if ledger.exists() else ()), {}
        for path in self.path.glob(f"{EXPORT_PREFIX}*"):
            with suppress(OSError):  # On Windows, while a program has it open.
                if _stamp(path, status := path.stat()) in stamps:
                    waiting[path] = status
                    if status.st_mtime < oldest.timestamp():
                        path.unlink()
                        del waiting[path]
        return waiting


def _stamp(path: Path, status: os.stat_result) -> bytes:
    facts = ascii((path.name, status.st_size, int(status.st_mtime)))
    return blake2s(facts.encode(), digest_size=8).hexdigest().encode()
