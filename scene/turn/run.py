"""The steps of a turn, in their order."""

from dataclasses import dataclass, field

from ...db.faults import StorageError
from ..agents.agents import Agents
from ..memory.memory import StoryMemory
from ..story.scenes import Scene
from .commit import TurnCommitter
from .narrate import Narration, Narrator
from .plan import TurnJob, TurnPlan, TurnPlanner
from .prompt import NarratorPrompt, StoryPrompter


@dataclass
class TurnRunner:
    """Takes one job from its plan to the stored and sent reply."""

    agents: Agents
    planner: TurnPlanner
    prompter: StoryPrompter
    narrator: Narrator
    committer: TurnCommitter
    memory: StoryMemory
    # By scene: a reply that is paid for and could not be stored. It is stored in place of a call.
    _held: dict[int, tuple[TurnPlan, NarratorPrompt, Narration]] = field(default_factory=dict)

    async def run_turn(self, scene: Scene, job: TurnJob) -> None:
        held = self._held.get(scene.id)
        if not (held and await self.planner.still_holds(held[0], job)):
            if self._held:
                await self.committer.delivery.require_room(scene)
            await self.agents.admit(job.payer)
            plan = await self.planner.plan(scene, job)
            request = await self.prompter.prepare(plan)
            held = plan, request, await self.narrator.narrate(plan, request)
        self._held.pop(scene.id, None)
        try:
            await self.committer.commit(*held)
        except StorageError:
            self._held[scene.id] = held
            raise
        self.memory.catch_up(scene.id, job.payer)
