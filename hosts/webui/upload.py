"""A file from the browser. The host takes 64 KiB a call, so it comes in pieces."""

from base64 import b64decode

from ...errors import UserError
from ...tavern.files import check_size


class BrowserUpload:
    """Puts one file together at a time: a new one takes the place of one left unfinished."""

    def __init__(self) -> None:
        self._file = ("", 0)
        self._received = bytearray()

    def add(self, name: str, size: int, offset: int, data: str) -> bytes | None:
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
