"""A WebP card, as TavernAI and early SillyTavern wrote it: the JSON is the EXIF user comment."""

import io
import re
from contextlib import suppress

from PIL import ExifTags, Image

from ..errors import UserError

MAX_PIXELS = 4096 * 4096  # Of a picture that is kept, since that takes decoding it.

_ERRORS = (OSError, ValueError, SyntaxError, EOFError, Image.DecompressionBombError)
_CHARSET = re.compile(rb"\A(?:ASCII\0{3}|UNICODE\0|\0{8})")


def is_webp(data: bytes) -> bool:
    return data.startswith(b"RIFF") and data[8:12] == b"WEBP"


def webp_card(data: bytes) -> bytes:
    try:
        with Image.open(io.BytesIO(data), formats=["WEBP"]) as image:
            exif = image.getexif()
            comment = {**exif, **exif.get_ifd(ExifTags.IFD.Exif)}.get(ExifTags.Base.UserComment)
        written = comment.encode("latin-1") if isinstance(comment, str) else comment
        text = _CHARSET.sub(b"", written) if isinstance(written, bytes) else b""
        if text.startswith(b"123,"):  # Its bytes as a list of numbers, from the "{" on.
            return bytes(int(number[0]) for number in re.finditer(rb"\d+", text))
    except _ERRORS:
        raise UserError("files.damaged_webp") from None
    if b"{" not in text[:8]:
        raise UserError("files.plain_picture")
    return text.rstrip(b"\0") if text.startswith(b'{"') else text


def webp_picture(data: bytes) -> bytes:
    """The picture without its card; nothing if it is damaged or huge."""
    with suppress(*_ERRORS), Image.open(io.BytesIO(data), formats=["WEBP"]) as image:
        if image.width * image.height <= MAX_PIXELS:
            image.save(bare := io.BytesIO(), "WEBP", quality=90)
            return bare.getvalue()
    return b""
