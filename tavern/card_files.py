"""Take a card's JSON out of the file that it came in: JSON, a PNG or a CHARX archive."""

import base64
import io
import struct
import zipfile
import zlib
from typing import Any

from ..errors import UserError
from .cards import is_card
from .files import MAX_FILE_BYTES, check_size, read_json

MAX_UNPACKED_BYTES = MAX_FILE_BYTES
MAX_CHUNKS = 100_000

_UNREADABLE = ("files.empty", "files.encoding", "files.broken_json")
_PNG = b"\x89PNG\r\n\x1a\n"
_ZIP = b"PK\x03\x04"
_OTHER_PICTURES = (b"\xff\xd8\xff", b"GIF8", b"RIFF")


def card_json(data: bytes) -> dict[str, Any]:
    """The card in a JSON, PNG or CHARX file."""
    try:
        raw = read_json(_unpack(data) if is_packed(data) else data)
    except UserError as error:
        # Nobody can mend the JSON inside a picture or an archive.
        if is_packed(data) and error.text.key in _UNREADABLE:
            raise UserError("cards.damaged_card") from None
        raise
    if not isinstance(raw, dict) or not is_card(raw):
        raise UserError("cards.not_a_card")
    return raw


def is_packed(data: bytes) -> bool:
    return data.startswith((_PNG, _ZIP, *_OTHER_PICTURES))


def _unpack(data: bytes) -> bytes:
    check_size(len(data))
    if data.startswith(_PNG):
        return _from_png(data)
    # RisuAI appends the archive to a JPEG.
    if data.startswith(_ZIP) or (_ZIP in data and b"card.json" in data):
        return _from_charx(data)
    raise UserError("cards.no_card_in_picture")


def _from_png(data: bytes) -> bytes:
    """Pillow would decode every pixel to reach a late chunk, and its text limit is global."""
    chunks: dict[bytes, tuple[bytes, bytes]] = {}
    at, kind = len(_PNG), b""
    for _ in range(MAX_CHUNKS):
        if kind == b"IEND" or at + 8 > len(data):
            break
        length, kind = struct.unpack_from(">I4s", data, at)
        start, at = at + 8, at + 12 + length
        if kind in (b"tEXt", b"zTXt", b"iTXt") and at <= len(data):
            keyword, _, body = data[start : start + length].partition(b"\0")
            chunks.setdefault(keyword.lower(), (kind, body))
    chunk = chunks.get(b"ccv3") or chunks.get(b"chara")
    if chunk is None:
        raise UserError("cards.no_card_in_picture" if kind == b"IEND" else "cards.damaged_picture")
    try:
        text = _chunk_text(*chunk)
        return text if text.startswith(b"{") else base64.b64decode(text + b"==")
    except (ValueError, zlib.error):
        raise UserError("cards.damaged_picture") from None


def _chunk_text(kind: bytes, body: bytes) -> bytes:
    if kind == b"zTXt":
        return _inflate(body[1:])
    if kind == b"iTXt":
        _language, _translated_keyword, text = body[2:].split(b"\0", 2)
        return _inflate(text) if body[0] else text
    return body


def _inflate(packed: bytes) -> bytes:
    inflater = zlib.decompressobj()
    text = _within_limit(inflater.decompress(packed, MAX_UNPACKED_BYTES + 1))
    if not inflater.eof:
        raise UserError("cards.damaged_picture")
    return text


def _from_charx(data: bytes) -> bytes:
    try:
        with zipfile.ZipFile(io.BytesIO(data)) as archive:
            if "card.json" not in archive.namelist():
                raise UserError("cards.no_card_in_archive")
            # zipfile cannot bound what the other methods unpack to, and CHARX does not use them.
            method = archive.getinfo("card.json").compress_type
            if method not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
                raise UserError("cards.damaged_archive")
            with archive.open("card.json") as file:
                return _within_limit(file.read(MAX_UNPACKED_BYTES + 1))
    except (zipfile.BadZipFile, zlib.error, EOFError, RuntimeError, ValueError, OverflowError):
        raise UserError("cards.damaged_archive") from None


def _within_limit(unpacked: bytes) -> bytes:
    if len(unpacked) > MAX_UNPACKED_BYTES:
        raise UserError("cards.unpacks_too_big", limit=MAX_UNPACKED_BYTES // 2**20)
    return unpacked
