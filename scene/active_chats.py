"""Which chats have a scene on.

Other chats' talk then costs no query. A copy is kept beside the database, so that when that cannot
be opened, the players are told why and not handed to MaiBot without a word. It is also how
`restore`, in another process, tells a running bot.
"""

import asyncio
from contextlib import suppress
from pathlib import Path

from ..db import chats
from ..db.database import DatabaseReader


class ActiveChats:
    """The ids of the chats that have a scene on."""

    def __init__(self, data_dir: Path) -> None:
        self._file = data_dir / "playing.txt"
        self._chat_ids: set[str] = set()
        self._written: set[str] = set()
        self._stamp = (0, 0)
        self._reading = asyncio.Lock()

    def __contains__(self, chat_id: str) -> bool:
        self._take_up_copy()
        return chat_id in self._chat_ids

    async def refresh(self, db: DatabaseReader, changed: str | None = None) -> None:
        """Read the `changed` chat again, or else all."""
        async with self._reading:  # Or a slow read could overwrite a later one.
            self._take_up_copy()
            if changed is None:
                chat_ids = await chats.playing(db)
            elif await chats.is_playing(db, changed):
                chat_ids = self._chat_ids | {changed}
            else:
                chat_ids = self._chat_ids - {changed}
            self._chat_ids = chat_ids
        if chat_ids != self._written:
            with suppress(OSError):  # The database reports a full disk, and the old copy stays.
                draft = self._file.with_suffix(".tmp")
                draft.write_text("\n".join(sorted(chat_ids)), "utf-8")
                draft.replace(self._file)
                self._take_up_copy()

    def _take_up_copy(self) -> None:
        with suppress(OSError):
            status = self._file.stat()
            if (stamp := (status.st_ino, status.st_mtime_ns)) != self._stamp:
                listed = self._file.read_text("utf-8", "replace").splitlines()
                self._chat_ids = self._written = set(listed)
                self._stamp = stamp
