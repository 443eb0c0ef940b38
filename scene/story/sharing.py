"""Which items of the library a scene may show and play."""

from collections.abc import Iterable
from dataclasses import dataclass

from ...db import item_owners, library
from ...db.database import DatabaseReader
from ...db.library import PRIVATE_KINDS, LibraryItem
from ..ports import Sender
from .scenes import Scene
from .scripts import set_key


@dataclass(frozen=True)
class Visibility:
    """What is open to one scene: the shared items, and those that were brought there."""

    scene: Scene
    open_ids: set[int]
    lent_ids: set[int]  # Players' own. The others here may know of one only while it is chosen.

    def is_open(self, item: LibraryItem) -> bool:
        is_for_all = item.kind not in PRIVATE_KINDS and not item.owner
        is_lent = item.id in self.lent_ids and self._is_chosen(item)
        return is_for_all or item.id in self.open_ids or is_lent

    def plays(self, item: LibraryItem) -> bool:
        return self.is_open(item) and not (item.is_adult and self.scene.hides_adult)

    def knows(self, item: LibraryItem, sender: Sender) -> bool:
        """Whether the sender may ask for it by its whole name."""
        return self.is_open(item) or sender.is_operator or item.owner == sender.id

    def shows(self, item: LibraryItem, sender: Sender) -> bool:
        """Whether an answer may name it unasked. All of a group read what one of them is told."""
        is_own = item.owner == sender.id if item.owner else sender.is_operator
        return self.plays(item) or (is_own and not self.scene.chat.is_group)

    def shown(self, items: Iterable[LibraryItem], sender: Sender) -> list[LibraryItem]:
        """Most of a large library is open and for all ages, and needs no closer look."""
        ids = self.open_ids
        return [i for i in items if (i.id in ids and not i.is_adult) or self.shows(i, sender)]

    def _is_chosen(self, item: LibraryItem) -> bool:
        choices = self.scene.choices
        chosen = (choices.preset, *choices.cards, *choices.lorebooks)
        return item.id in chosen or choices.script_switches.get(set_key(item), False)


async def visibility_in(db: DatabaseReader, scene: Scene) -> Visibility:
    open_ids = await library.open_to(db, scene.chat.id)
    return Visibility(scene, open_ids, await item_owners.lent_to(db, scene.id))
