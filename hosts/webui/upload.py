"""Import from the browser. The host takes 64 KiB a call, so a file comes in pieces."""

import asyncio
from base64 import b64decode
from typing import Any

from ...commands.handlers.importing import keep_found
from ...errors import UserError
from ...library.importing import recognise
from ...library.importing.report import report_on
from ...messages import Text
from ...scene.services import Services
from ...tavern.files import check_size
from .library import NO_SCENE, as_owner


class BrowserUpload:
    """One file at a time: a new one takes the place of one that was left unfinished."""

    def __init__(self) -> None:
        self._file = ("", 0)
        self._received = bytearray()

    async def add(
        self, services: Services, name: str, size: int, offset: int, data: str
    ) -> dict[str, Any]:
        check_size(size)
        if offset == 0:
            self._file, self._received = (name, size), bytearray()
        if (self._file, len(self._received)) != ((name, size), offset):
            raise UserError("webui.interrupted")
        self._received += b64decode(data)
        if len(self._received) < size:
            return {}
        whole, self._received = bytes(self._received), bytearray()
        return await _import(services, name, whole)


async def _import(services: Services, name: str, data: bytes) -> dict[str, Any]:
    found = await asyncio.to_thread(recognise, name, data)
    if found.kind == "chatlog":
        raise UserError("webui.log_needs_chat")
    request = as_owner(services, NO_SCENE)
    await keep_found(request, found)  # Its answer names steps in a chat, which a page has not.
    report = await asyncio.to_thread(report_on, found)
    kind = Text(f"importing.{found.kind}")
    heading = Text("importing.imported", kind=kind, name=found.name, summary=report.summary)
    return {"report": [heading, *report.warnings], "preset": request.recent.preset}
