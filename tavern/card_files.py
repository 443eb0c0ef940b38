"""Take a card's JSON out of the file that it came in: JSON, a PNG, a WebP or a CHARX archive."""

import base64
import io
import struct
import zipfile
import zlib
from collections.abc import Iterator
from typing import Any

from ..errors import UserError
from .cards import is_card
from .files import MAX_FILE_BYTES, check_size, read_json
from .webp import is_webp, webp_card

MAX_UNPACKED_BYTES = MAX_FILE_BYTES
MAX_CHUNKS = 100_000
PNG = b"\x89PNG\r\n\x1a\n"
ZIP = b"PK\x03\x04"
TEXT_CHUNKS = (b"tEXt", b"zTXt", b"iTXt")
ARCHIVE_ERRORS = (zipfile.BadZipFile, zlib.error, EOFError, RuntimeError, ValueError, OverflowError)

_UNREADABLE = ("files.empty", "files.encoding", "files.broken_json", "files.cut_short")
_OTHER_PICTURES = (b"\xff\xd8\xff", b"GIF8")


def card_json(data: bytes) -> dict[str, Any]:
    """The card in a JSON, PNG, WebP or CHARX file."""
    return as_card(packed_json(data) if is_packed(data) else read_json(data))


def as_card(raw: object) -> dict[str, Any]:
    if not isinstance(raw, dict) or not is_card(raw):
        raise UserError("cards.not_a_card")
    return raw


def packed_json(data: bytes) -> Any:
    """What a picture or a CHARX holds: a card, or in NovelAI's PNG a lorebook."""
    try:
        return read_json(_unpack(data))
    except UserError as error:
        # Nobody can mend the JSON inside a picture or an archive.
        if error.text.key in _UNREADABLE:
            raise UserError("cards.damaged_card") from None
        raise


def is_packed(data: bytes) -> bool:
    return data.startswith((PNG, ZIP, *_OTHER_PICTURES)) or is_webp(data)


def png_chunks(data: bytes) -> Iterator[tuple[bytes, bytes]]:
    """Each whole chunk after its kind.

    Pillow would decode every pixel to reach a late chunk, and its text limit is global.
    """
    at, kind = len(PNG), b""
    for _ in range(MAX_CHUNKS):
        if kind == b"IEND" or at + 8 > len(data):
            return
        length, kind = struct.unpack_from(">I4s", data, at)
        start, at = at, at + 12 + length
        if at <= len(data):
            yield kind, data[start:at]


def archived(archive: zipfile.ZipFile, member: str | zipfile.ZipInfo, limit: int) -> bytes:
    """At most one byte past the limit. Raises one of `ARCHIVE_ERRORS`."""
    # zipfile cannot bound what the other methods unpack to, and CHARX does not use them.
    info = archive.getinfo(member) if isinstance(member, str) else member
    if info.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
        raise zipfile.BadZipFile
    with archive.open(info) as file:
        return file.read(limit + 1)


def _unpack(data: bytes) -> bytes:
    check_size(len(data))
    if data.startswith(PNG):
        return _from_png(data)
    # RisuAI appends the archive to a JPEG.
    if data.startswith(ZIP) or (ZIP in data and b"card.json" in data):
        return _from_charx(data)
    if is_webp(data):
        return webp_card(data)
    raise UserError("files.plain_picture")


def _from_png(data: bytes) -> bytes:
    chunks: dict[bytes, tuple[bytes, bytes]] = {}
    kind = b""
    for kind, whole in png_chunks(data):
        if kind in TEXT_CHUNKS:
            keyword, _, body = whole[8:-4].partition(b"\0")
            chunks.setdefault(keyword.lower(), (kind, body))
    chunk = chunks.get(b"ccv3") or chunks.get(b"chara") or chunks.get(b"naidata")
    if chunk is None:
        raise UserError("files.plain_picture" if kind == b"IEND" else "cards.damaged_picture")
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
            return _within_limit(archived(archive, "card.json", MAX_UNPACKED_BYTES))
    except ARCHIVE_ERRORS:
        raise UserError("cards.damaged_archive") from None


def _within_limit(unpacked: bytes) -> bytes:
    if len(unpacked) > MAX_UNPACKED_BYTES:
        raise UserError("cards.unpacks_too_big", limit=MAX_UNPACKED_BYTES // 2**20)
    return unpacked
