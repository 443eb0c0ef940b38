"""Have the host draw HTML as an image that fits a phone."""

import asyncio
import time
from collections.abc import Callable
from pathlib import Path
from string import Template

from maibot_sdk.context import PluginContext

from ...log import logger
from ...messages import Text

WIDTH = 420
MAX_HEIGHT = 7000
SCALE = 2
MAX_HTML_CHARS = 500_000
WAIT_SECONDS = 6  # The chat's later messages wait this long at most.
CHECK_SECONDS = 28
REST_SECONDS = (15, 60, 300, 1800)  # After each failure in a row. The first is often a cold start.

_PAGE = Template(Path(__file__).with_name("picture.html").read_text("utf-8"))
# Inline and important, so that no style sheet in a panel can move or stretch the page.
_FRAME = "".join(
    f"{rule}!important;"
    for rule in (
        *("display:block", "position:static", "box-sizing:border-box", "margin:0", "padding:0"),
        *("width:auto", "min-width:0", "max-width:none", "height:auto", "min-height:0"),
        *("transform:none", "scale:none", "zoom:1", "visibility:visible", "border:0"),
    )
)


class PictureRenderer:
    """Has MaiBot's browser draw pictures, and leaves it alone for a while after it fails."""

    def __init__(self, ctx: PluginContext, clock: Callable[[], float] = time.monotonic) -> None:
        self._ctx = ctx
        self._clock = clock
        self._failures = 0
        self._rests_until = 0.0

    async def draw(self, html: str) -> str | None:
        """A PNG in base64, or None where text must go instead. `html` is cleaned or escaped."""
        if self._clock() < self._rests_until or len(html) > MAX_HTML_CHARS:
            return None
        return await self._render(html, WAIT_SECONDS)

    async def check(self) -> tuple[bool, Text]:
        if not (spring := await self._render("春", CHECK_SECONDS)):
            return False, Text("doctor.cannot_draw")
        if spring == await self._render("秋", CHECK_SECONDS):  # Both are the same empty box.
            return False, Text("doctor.no_font")
        return True, Text("doctor.draws")

    async def _render(self, html: str, seconds: float) -> str | None:
        page = _PAGE.substitute(content=html, frame=_FRAME, width=WIDTH, height=MAX_HEIGHT)
        try:
            async with asyncio.timeout(seconds):
                image = await self._ctx.render.html2png(
                    page,
                    selector="#sc-page",
                    viewport={"width": WIDTH, "height": 600},
                    device_scale_factor=SCALE,
                    allow_network=False,
                )
        except Exception as error:  # The host's RPCError cannot be imported from the SDK.
            image = {"error": repr(error)}
        if not image.get("image_base64"):
            logger.warning("Drawing failed: {}", image.get("error"))
            self._rest()
            return None
        self._failures, self._rests_until = 0, 0
        is_whole = image["height"] < MAX_HEIGHT * SCALE
        return str(image["image_base64"]) if is_whole else None

    def _rest(self) -> None:
        if self._clock() >= self._rests_until:  # Several that fail together count as one.
            seconds = REST_SECONDS[min(self._failures, len(REST_SECONDS) - 1)]
            self._failures, self._rests_until = self._failures + 1, self._clock() + seconds
