"""Small steps at the story's end: take one back, pick another take, revise the last turn."""

from ...db import turns
from ...errors import UserError
from ..services import Services
from ..story.scenes import Scene
from ..story.state import StoryState
from ..story.turns import Turn, append, head_of, turn_by_id


async def last_turn(services: Services, scene: Scene) -> Turn:
    head = await head_of(services.db, scene.id)
    if head is None:
        raise UserError("scene.is_off")
    return head


async def step_to(services: Services, scene: Scene, turn_id: int) -> Turn:
    services.director.require_idle(scene)
    async with services.db.transaction() as tx:
        await turns.point_at(tx, scene.id, turn_id)
    return await turn_by_id(services.db, turn_id)


async def revise(services: Services, scene: Scene, revision: Turn) -> Turn:
    """Put `Turn.revised` of the last turn in its place. `undo` brings the old one back."""
    services.director.require_idle(scene)
    async with services.db.transaction() as tx:
        return await append(tx, scene.id, revision)


async def revise_state(services: Services, scene: Scene, head: Turn, state: StoryState) -> Turn:
    details = head.details.model_copy(update={"state": state})
    return await revise(services, scene, head.revised(details=details))
