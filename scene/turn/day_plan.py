"""The character's day, which a story follows by the real clock while `schedule` is on."""

from typing import TYPE_CHECKING

from ...db import chats
from ...errors import UserError
from ...log import logger
from ...messages import Text
from ..agents import Payer
from ..reply import clean
from ..story.assets import SceneAssets
from ..story.scenes import Scene
from ..story.turns import Turn

if TYPE_CHECKING:
    from ..services import Services

AWAY_HOURS = 3
MAX_PLAN_CHARS = 600


async def time_notes(
    services: "Services", scene: Scene, cast: SceneAssets, before: Turn, payer: Payer
) -> list[Text]:
    """For an opening, or a move after hours away: the time, and what the character has planned."""
    now = services.now()
    hours = int(now.timestamp() - before.at) // 3600
    is_opening = before.depth < 0
    if not scene.choices.schedule or not (is_opening or hours >= AWAY_HOURS):
        return []
    notes = [Text("narrator.clock", time=now.strftime("%Y-%m-%d %H:%M"))]
    if not is_opening:
        notes.append(Text("narrator.away", hours=hours))
    try:
        notes.append(Text("narrator.day_plan", plan=await day_plan(services, scene, cast, payer)))
    except UserError as error:
        logger.warning("No day plan could be written: {}", error)
    return notes


async def written_plan(services: "Services", scene: Scene, cast: SceneAssets) -> str | None:
    today = services.now().date().isoformat()
    return await chats.day_plan(services.db, scene.id, today, cast.setup.card.name)


async def day_plan(services: "Services", scene: Scene, cast: SceneAssets, payer: Payer) -> str:
    """Today's plan, written when it is first needed."""
    if plan := await written_plan(services, scene, cast):
        return plan
    card, today = cast.setup.card, services.now().date()
    character = "\n".join(
        filter(None, (card.name, card.description, card.personality, card.scenario))
    )
    character = character.replace("{{char}}", card.name).replace("{{user}}", cast.setup.user)
    inputs = {"character": character, "date": today.strftime("%Y-%m-%d %A")}
    plan = clean((await services.agents.ask("scheduler", inputs, payer)).text).text[:MAX_PLAN_CHARS]
    async with services.db.transaction() as tx:
        await chats.set_day_plan(tx, scene.id, today.isoformat(), card.name, plan)
    return plan
