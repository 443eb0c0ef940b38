"""Take a card's picture out of the file that it came in."""

import base64
import io
import re
import zipfile
from collections.abc import Mapping
from contextlib import suppress
from typing import Any, NamedTuple

from .card_files import ARCHIVE_ERRORS, PNG, TEXT_CHUNKS, archived, is_packed, png_chunks
from .cards import card_fields
from .lenient import as_mapping, as_text
from .webp import is_webp, webp_picture

MAX_PICTURE_BYTES = 16 * 2**20

_CARD_KEYWORDS = (b"chara", b"ccv3")  # Also begins the `chara-ext-asset_` chunks.
_SIGNATURES = {
    "image/png": re.escape(PNG),
    "image/jpeg": rb"\xff\xd8\xff",
    "image/gif": rb"GIF8",
    "image/webp": rb"RIFF....WEBP",
    "image/avif": rb"....ftypavi[fs]",
}


class CardPicture(NamedTuple):
    """A card's portrait, as a file that holds no card."""

    media_type: str
    data: bytes

    @property
    def is_too_big(self) -> bool:
        return len(self.data) > MAX_PICTURE_BYTES


def card_picture(file: bytes, raw: Mapping[str, Any]) -> CardPicture | None:
    """`raw` is the card in `file`. A missing or damaged picture costs only itself."""
    data = file if file.startswith(PNG) else _icon(file, _icon_address(raw))
    data = webp_picture(file) if is_webp(file) and not data else data
    data = _without_card(data) if data.startswith(PNG) else data
    types = (name for name, start in _SIGNATURES.items() if re.match(start, data, re.DOTALL))
    return CardPicture(media_type, data) if (media_type := next(types, "")) else None


def _without_card(png: bytes) -> bytes:
    kept, kind = [PNG], b""
    for kind, chunk in png_chunks(png):
        if not (kind in TEXT_CHUNKS and chunk[8:13].lower().startswith(_CARD_KEYWORDS)):
            kept.append(chunk)
    return b"".join(kept) if kind == b"IEND" else b""


def _icon_address(raw: Mapping[str, Any]) -> str:
    listed = card_fields(raw).get("assets")
    assets = map(as_mapping, listed if isinstance(listed, list) else ())
    icons = [asset for asset in assets if asset.get("type") == "icon"]
    icons.sort(key=lambda icon: icon.get("name") != "main")
    return as_text(icons[0].get("uri")) if icons else ""


def _icon(file: bytes, address: str) -> bytes:
    """An address on the web is never fetched."""
    with suppress(*ARCHIVE_ERRORS):
        if address.startswith("data:"):
            return base64.b64decode(address.partition(",")[2])
        if is_packed(file):
            with zipfile.ZipFile(io.BytesIO(file)) as archive:
                scheme, _, path = address.partition("://")
                # The specification spells it with one "d".
                if scheme in ("embeded", "embedded") and path in archive.namelist():
                    return archived(archive, path, MAX_PICTURE_BYTES)
                # RisuAI puts the picture in front of the archive.
                return file[: min(member.header_offset for member in archive.infolist())]
    return b""
