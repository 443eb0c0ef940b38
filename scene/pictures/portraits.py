"""Show a card's portrait as its story starts, or as it joins one."""

import asyncio
from dataclasses import dataclass, field
from functools import partial

from cachetools import LRUCache

from ...db import library, posts
from ...db.database import DatabaseReader
from ..outbox import Outbox
from ..story.assets import AssetLoader
from ..story.scenes import Scene
from .shrinking import shrunk

REMEMBERED_SCENES = 2000


@dataclass(frozen=True)
class Portraits:
    """Sends a portrait once: not again for another greeting, or `off` and `on`, before any move."""

    db: DatabaseReader
    assets: AssetLoader
    outbox: Outbox
    _shown: LRUCache[int, tuple[int, float]] = field(
        default_factory=lambda: LRUCache(REMEMBERED_SCENES)
    )

    def show(self, scene: Scene, card_id: int = 0) -> None:
        """By default the first card's. It goes before whatever the chat is told next."""
        if scene.choices.cards:
            self.outbox.show(scene.chat, partial(self._portrait, scene, card_id))

    async def _portrait(self, scene: Scene, card_id: int) -> bytes:
        played = (await self.assets.load(scene)).cards  # Less any that is withheld here.
        if not (cards := [card for card in played if card_id in (0, card.id)]):
            return b""
        occasion = cards[0].id, await posts.last_at(self.db, scene.id)
        if self._shown.get(scene.id) == occasion:
            return b""
        self._shown[scene.id] = occasion
        _, data = await library.picture(self.db, cards[0].id) or ("", b"")
        # A card that had no picture is exported on a plain one.
        return data and await asyncio.to_thread(shrunk, data, unless_plain=True)
