"""Which cards and lorebooks a scene may show and play."""

from dataclasses import dataclass

from ...db import library
from ...db.database import DatabaseReader
from ...db.library import PRIVATE_KINDS, LibraryItem
from ..ports import Sender
from .scenes import Scene


@dataclass(frozen=True)
class Visibility:
    """What is open to one scene: the shared items, and those that an operator brought there."""

    scene: Scene
    open_ids: set[int]

    def is_open(self, item: LibraryItem) -> bool:
        return item.kind not in PRIVATE_KINDS or item.id in self.open_ids

    def plays(self, item: LibraryItem) -> bool:
        return self.is_open(item) and not (item.is_adult and self.scene.hides_adult)

    def shows(self, item: LibraryItem, sender: Sender) -> bool:
        """Whether an answer may name it unasked. All of a group read what an operator is told."""
        return self.plays(item) or (sender.is_operator and not self.scene.chat.is_group)


async def visibility_in(db: DatabaseReader, scene: Scene) -> Visibility:
    return Visibility(scene, await library.open_to(db, scene.chat.id))
