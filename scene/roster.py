"""Which chats have a scene on.

Other chats' talk then costs no query. A copy is kept beside the database, so that when that cannot
be opened, the players are told why and not handed to MaiBot without a word.
"""

import asyncio
from contextlib import suppress
from pathlib import Path

from ..db import chats
from ..db.database import Reader


class Roster:
    def __init__(self, data_dir: Path) -> None:
        self._file = data_dir / "playing.txt"
        self._chat_ids: set[str] = set()
        with suppress(OSError):
            self._chat_ids = set(self._file.read_text("utf-8", "replace").splitlines())
        self._written = self._chat_ids
        self._reading = asyncio.Lock()

    def __contains__(self, chat_id: str) -> bool:
        return chat_id in self._chat_ids

    async def refresh(self, db: Reader) -> None:
        async with self._reading:  # Or a slow read could overwrite a later one.
            self._chat_ids = chat_ids = await chats.playing(db)
        if chat_ids != self._written:
            with suppress(OSError):  # The database reports a full disk, and the old copy stays.
                draft = self._file.with_suffix(".tmp")
                draft.write_text("\n".join(sorted(chat_ids)), "utf-8")
                draft.replace(self._file)
                self._written = chat_ids
