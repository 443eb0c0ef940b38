"""A turn as players read it."""

from typing import TYPE_CHECKING

from ...db import players
from ...messages import Text
from ..menus.display import decorate
from ..story.scenes import Scene
from ..story.state import StoryState
from ..story.turns import Turn, parent_of

if TYPE_CHECKING:
    from ..services import Services


async def render_turn(
    services: "Services", scene: Scene, turn: Turn, before: StoryState | None = None
) -> str:
    language, details = services.language, turn.details
    before = before or (await parent_of(services.db, turn)).state
    text = decorate(turn.shown, before, turn.state, list(details.rolls), language)
    if details.panels:
        text += "\n\n" + Text("scene.has_panels").render(language)
    if scene.solo and (player := await players.player(services.db, scene.chat_id, scene.solo)):
        text = Text("scene.solo_reply", name=player.name).render(language) + "\n" + text
    return text
