"""Have the host draw HTML as an image that fits a phone."""

import nh3
from maibot_sdk.context import PluginContext

from ..log import logger

WIDTH = 420


async def draw(ctx: PluginContext, html: str) -> str | None:
    """The image in base64; None if the host cannot draw."""
    page = f"<!doctype html><meta charset=utf-8><body>{nh3.clean(html)}</body>"
    try:
        viewport = {"width": WIDTH, "height": 200}
        image = await ctx.render.html2png(page, viewport=viewport, allow_network=False)
    except Exception as error:
        logger.warning("Drawing failed: {}", error)
        return None
    return image.get("image_base64") or None
