"""The character's day, which a story follows by the real clock while `schedule` is on."""

from dataclasses import dataclass

from ...db import chats
from ...db.database import DatabaseReader
from ...errors import UserError
from ...log import logger
from ...messages import Text
from ...preset_manager.inputs import PromptSetup
from ...settings import Environment
from ..agents import Payer
from ..agents.agents import Agents
from ..reply import clean
from ..story.assets import SceneAssets
from ..story.opening import SceneOpener
from ..story.scenes import Scene
from ..story.turns import Turn

AWAY_HOURS = 3
MAX_PLAN_CHARS = 600


@dataclass(frozen=True)
class DayPlanner:
    """Has the character's plan for today written, once, when it is first needed."""

    db: DatabaseReader
    opener: SceneOpener
    agents: Agents
    env: Environment

    async def notes(
        self, scene: Scene, assets: SceneAssets, before: Turn, payer: Payer
    ) -> list[Text]:
        """For an opening, or a move after hours away: the time, and the character's plan."""
        now = self.env.now()
        hours = int(now.timestamp() - before.at) // 3600
        is_opening = before.depth < 0
        if not scene.choices.schedule or not (is_opening or hours >= AWAY_HOURS):
            return []
        notes = [Text("narrator.clock", time=now.strftime("%Y-%m-%d %H:%M"))]
        if not is_opening:
            notes.append(Text("narrator.away", hours=hours))
        try:
            plan = await self.today(scene, assets.setup, payer, is_admitted=True)
            notes.append(Text("narrator.day_plan", plan=plan))
        except UserError as error:
            logger.warning("No day plan could be written: {}", error)
        return notes

    async def today(
        self, scene: Scene, setup: PromptSetup, payer: Payer, *, is_admitted: bool = False
    ) -> str:
        card, today = setup.card, self.env.now().date()
        if plan := await chats.day_plan(self.db, scene.id, today.isoformat(), card.name):
            return plan
        if not is_admitted:
            await self.agents.admit(payer)
        parts = filter(None, (card.name, card.description, card.personality, card.scenario))
        character = "\n".join(parts).replace("{{char}}", setup.char).replace("{{user}}", setup.user)
        inputs = {"character": character, "date": today.strftime("%Y-%m-%d %A")}
        plan = clean((await self.agents.ask("scheduler", inputs, payer)).text).text[:MAX_PLAN_CHARS]
        async with self.opener.open(scene) as opened, opened.transaction() as tx:
            await chats.set_day_plan(tx, scene.id, today.isoformat(), card.name, plan)
        return plan
