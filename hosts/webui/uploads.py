"""Import files from the browser."""

from base64 import b64decode
from collections.abc import Callable
from dataclasses import dataclass, field

from ...commands.command import SenderSession
from ...commands.handlers.importing import ImportCommands
from ...errors import UserError
from ...scene.ports import ChatFile
from ...scene.tasks import BackgroundTasks
from ...tavern.files import check_size
from .calls import Shown, changes
from .chats import OWNER, PageChats
from .slow_imports import SlowImport


@dataclass
class UploadCalls:
    """Puts a file together, since the host takes only 64 KiB a call, and imports it.

    One at a time: a new one takes the place of one left unfinished.
    """

    chats: PageChats
    imports: ImportCommands
    background: BackgroundTasks
    _import: SlowImport | None = None
    _file: tuple[str, int] = ("", 0)
    _received: bytearray = field(default_factory=bytearray)

    @changes
    async def upload(self, name: str, size: int, offset: int, data: str, scene: int = 0) -> Shown:
        if self._import and offset == size > 0:  # The page asks how far it is.
            return await self._import.answer()
        if (whole := self._add(name, size, offset, data)) is None:
            return {}
        file, session, shown = ChatFile(name, whole), SenderSession(), await self.chats.scene(scene)

        async def take(progress: Callable[[int, int], None]) -> Shown:
            try:
                report = await self.imports.take(OWNER, shown, session, file, progress)
            except UserError as error:
                if error.text.key == "cards.no_card_in_picture":  # Its advice is about QQ.
                    raise UserError("webui.no_card_in_picture") from None
                raise
            return {**self.chats.answered(report), "preset": session.preset}

        self._import = SlowImport(self.background, take)
        return await self._import.answer()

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
