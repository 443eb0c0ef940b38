"""Any picture as a small JPEG that holds nothing but its pixels. Pure, and slow: use a thread."""

import io

from PIL import Image, ImageOps

SIDE_PIXELS = 1024
QUALITY = 85
MAX_DECODED_PIXELS = 25_000_000  # A larger JPEG is read at a fraction of its size.
FORMATS = ("JPEG", "PNG", "WEBP", "GIF", "BMP")  # Of the rest, some would start another program.


def shrunk(data: bytes, *, unless_plain: bool = False) -> bytes:
    """Nothing if it is damaged or huge. An animation gives its first frame."""
    try:
        image: Image.Image = Image.open(io.BytesIO(data), formats=FORMATS)
        image.draft(None, (SIDE_PIXELS, SIDE_PIXELS))
        if image.width * image.height > MAX_DECODED_PIXELS:
            return b""
        image = image.convert("RGBA")
        image.thumbnail((SIDE_PIXELS, SIDE_PIXELS))
        ImageOps.exif_transpose(image, in_place=True)
    except Exception:  # Pillow's readers raise many kinds.
        return b""
    page = Image.new("RGB", image.size, "white")  # A new image has no place, camera or card in it.
    page.paste(image, mask=image)
    if unless_plain and page.getcolors(1):
        return b""
    page.save(file := io.BytesIO(), "JPEG", quality=QUALITY)
    return file.getvalue()
