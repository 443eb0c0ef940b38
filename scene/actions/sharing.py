"""Who may handle an item, and how choosing one opens it to a chat or a scene."""

from ...db import item_owners, library
from ...db.library import PRIVATE_KINDS, LibraryItem
from ...errors import UserError
from ..ports import Sender
from ..story.sharing import visibility_in
from .actor import Actor
from .rights import Right


def is_in_charge(sender: Sender, item: LibraryItem) -> bool:
    """Others play what is shared, so it is out of its owner's hands until that is taken back."""
    return sender.is_operator or (item.owner == sender.id and not item.is_shared)


def require_charge(sender: Sender, item: LibraryItem) -> None:
    if not is_in_charge(sender, item):
        raise UserError("friends.is_shared" if item.owner == sender.id else "friends.not_yours")


async def bring_in(actor: Actor, item: LibraryItem) -> None:
    """Comes before the item is chosen, and refuses one that this scene may not play."""
    opened, scene, sender = actor.require(Right.SET_UP), actor.scene, actor.sender
    if not (await visibility_in(opened.db, scene)).knows(item, sender):
        raise UserError("friends.not_here")
    if item.is_adult and scene.hides_adult:
        raise UserError("sharing.adult_refused")
    if item.owner and (sender.is_operator or item.owner == sender.id):
        async with opened.transaction() as tx:
            await item_owners.lend(tx, item.id, scene.id)
    elif item.kind in PRIVATE_KINDS and sender.is_operator:
        async with opened.transaction() as tx:
            await library.grant(tx, [item.id], scene.chat.id)
