"""Pictures for players to send, and for cards to come in."""

import base64
import io

from PIL import Image, PngImagePlugin

from .cardfiles import as_json


def photo(size=(300, 200), form="JPEG", **options):
    Image.linear_gradient("L").resize(size).convert("RGB").save(
        file := io.BytesIO(), form, **options
    )
    return file.getvalue()


def card_with_portrait(card, size=(1200, 1800)):
    text = PngImagePlugin.PngInfo()
    text.add_text("ccv3", base64.b64encode(as_json(card)).decode())
    return photo(size, "PNG", pnginfo=text)


def opened(data):
    return Image.open(io.BytesIO(base64.b64decode(data) if isinstance(data, str) else data))
