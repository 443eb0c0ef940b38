"""An operator's choice of a card or lorebook opens it to that chat."""

from ...db import library
from ...db.library import LibraryItem
from ...errors import UserError
from ..story.sharing import visibility_in
from .actor import Actor
from .rights import Right


async def bring_in(actor: Actor, item: LibraryItem) -> None:
    """Comes before the item is chosen, and refuses one that this scene may not play."""
    opened, scene = actor.require(Right.SET_UP), actor.scene
    if not actor.may(Right.STOCK) and not (await visibility_in(opened.db, scene)).is_open(item):
        raise UserError("cards.which" if item.kind == "card" else "lore.which")
    if item.is_adult and scene.hides_adult:
        raise UserError("sharing.adult_refused")
    if actor.may(Right.STOCK):
        async with opened.transaction() as tx:
            await library.grant(tx, [item.id], scene.chat.id)
