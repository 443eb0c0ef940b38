"""The steps of a turn, in their order."""

from dataclasses import dataclass

from ..agents.agents import Agents
from ..memory.memory import StoryMemory
from ..story.scenes import Scene
from .commit import TurnCommitter
from .narrate import Narrator
from .plan import TurnJob, TurnPlanner
from .prompt import StoryPrompter


@dataclass(frozen=True)
class TurnRunner:
    """Takes one job from its plan to the stored and sent reply."""

    agents: Agents
    planner: TurnPlanner
    prompter: StoryPrompter
    narrator: Narrator
    committer: TurnCommitter
    memory: StoryMemory

    async def run_turn(self, scene: Scene, job: TurnJob) -> None:
        await self.agents.admit(job.payer)
        plan = await self.planner.plan(scene, job)
        request = await self.prompter.prepare(plan)
        told = await self.narrator.narrate(plan, request)
        await self.committer.commit(plan, request, told)
        self.memory.catch_up(scene.id, job.payer)
