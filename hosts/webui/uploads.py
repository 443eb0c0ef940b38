"""Import files from the browser."""

from base64 import b64decode
from collections.abc import Callable
from dataclasses import dataclass, field

from cachetools import LRUCache

from ...commands.command import SenderSession
from ...commands.handlers.importing import ImportCommands
from ...errors import UserError
from ...scene.ports import ChatFile
from ...scene.tasks import BackgroundTasks
from ...tavern.files import check_size
from .calls import Shown, changes
from .chats import OWNER, PageChats
from .slow_imports import SlowImport

_ZIP_FAILURES = ("importing.zip_failed", "importing.zip_failure", "importing.zip_more_failures")


@dataclass
class UploadCalls:
    """Puts a file together, since the host takes only 64 KiB a call, and imports it.

    One arrives at a time: a new one takes the place of one left unfinished.
    """

    chats: PageChats
    imports: ImportCommands
    background: BackgroundTasks
    _imports: LRUCache[tuple[str, int], SlowImport] = field(default_factory=lambda: LRUCache(8))
    _file: tuple[str, int] = ("", 0)
    _received: bytearray = field(default_factory=bytearray)

    @changes
    async def upload(self, name: str, size: int, offset: int, data: str, scene: int = 0) -> Shown:
        if offset == size > 0 and (name, size) in self._imports:  # The page asks how far it is.
            return await self._imports[name, size].answer()
        if (whole := self._add(name, size, offset, data)) is None:
            return {}
        file, session, shown = ChatFile(name, whole), SenderSession(), await self.chats.scene(scene)

        async def take(progress: Callable[[int, int], None]) -> Shown:
            report = await self.imports.take(OWNER, shown, session, file, progress)
            refused = [line for line in report if line.key in _ZIP_FAILURES]
            return {
                **self.chats.answered([line for line in report if line not in refused]),
                "refused": refused,
                "preset": session.preset,
            }

        self._imports[name, size] = SlowImport(self.background, take)
        return await self._imports[name, size].answer()

    def _add(self, name: str, size: int, offset: int, data: str) -> bytes | None:
        """The whole file, once this piece is its last."""
        check_size(size)
        if offset == 0:
            self._file, self._received = (name, size), bytearray()
        if (self._file, len(self._received)) != ((name, size), offset):
            raise UserError("webui.interrupted")
        self._received += b64decode(data)
        if len(self._received) < size:
            return None
        whole, self._received = bytes(self._received), bytearray()
        return whole
