"""Write a card as a file that SillyTavern imports."""

import base64
import io
import json
import struct
import zlib
from collections.abc import Mapping
from contextlib import suppress
from typing import Any

from .card_editing import as_specified
from .card_files import PNG, png_chunks

PLAIN_SIZE = (400, 600)
PLAIN_COLOUR = "#5b6b82"
MAX_PIXELS = 25_000_000


def card_as_json(raw: Mapping[str, Any]) -> bytes:
    return json.dumps(as_specified(raw), ensure_ascii=False, indent=2).encode()


def card_as_png(raw: Mapping[str, Any], picture: bytes) -> bytes:
    """A version 3 card goes in twice, since older programs read only `chara`."""
    card = as_specified(raw)
    texts = [_text_chunk(b"chara", card | {"spec": "chara_card_v2", "spec_version": "2.0"})]
    if card["spec"] == "chara_card_v3":
        texts.append(_text_chunk(b"ccv3", card))
    *chunks, end = (chunk for _, chunk in png_chunks(_as_png(picture)))
    return b"".join((PNG, *chunks, *texts, end))


def _as_png(picture: bytes) -> bytes:
    """A plain one stands in for a picture that is missing or cannot be read."""
    if picture.startswith(PNG):
        return picture
    from PIL import Image  # Only an export needs it.

    image = Image.new("RGB", PLAIN_SIZE, PLAIN_COLOUR)
    with suppress(OSError, ValueError, Image.DecompressionBombError):
        stored = Image.open(io.BytesIO(picture))
        if stored.width * stored.height <= MAX_PIXELS:
            image = stored.convert("RGBA" if stored.has_transparency_data else "RGB")
    image.save(file := io.BytesIO(), "PNG")
    return file.getvalue()


def _text_chunk(keyword: bytes, card: Mapping[str, Any]) -> bytes:
    body = keyword + b"\0" + base64.b64encode(json.dumps(card, ensure_ascii=False).encode())
    checksum = zlib.crc32(b"tEXt" + body)
    return struct.pack(">I4s", len(body), b"tEXt") + body + struct.pack(">I", checksum)
