"""The steps of a turn, in their order."""

from dataclasses import dataclass, field, replace
from functools import partial

from ...db.faults import StorageError
from ..agents import Payer
from ..agents.adapting import one_turn
from ..agents.agents import Agents
from ..agents.calls import PicturesRefused
from ..memory.memory import StoryMemory
from ..story.scenes import Scene
from ..story.turns import Turn, head_of
from .commit import TurnCommitter
from .narrate import Narration, Narrator
from .plan import NarratorInput, TurnJob, TurnPlan, TurnPlanner
from .prompt import NarratorPrompt, StoryPrompter
from .rolls import with_rolls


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
            with one_turn():
                try:
                    held = await self._write(scene, job)
                except PicturesRefused:
                    held = await self._write(scene, replace(job, shows_pictures=False))
        self._held.pop(scene.id, None)
        try:
            await self.committer.commit(*held)
        except StorageError:
            self._held[scene.id] = held
            raise
        self.memory.catch_up(scene.id, job.payer)

    async def rehearse(self, scene: Scene, payer: Payer) -> NarratorPrompt:
        """The prompt that a next move would get. Nothing is stored, and no model writes."""
        head = await head_of(self.planner.db, scene.id) or Turn()
        assets = await self.planner.assets.load(scene, head.snapshot.seed)
        turn, move = Turn(parent_id=head.id, depth=head.depth + 1), NarratorInput("…", True)
        return await self.prompter.prepare(
            TurnPlan(scene, TurnJob(payer), head.id, head, turn, assets, move)
        )

    async def _write(
        self, scene: Scene, job: TurnJob
    ) -> tuple[TurnPlan, NarratorPrompt, Narration]:
        return await self.agents.fitted(partial(self._tell, await self.planner.plan(scene, job)))

    async def _tell(self, plan: TurnPlan) -> tuple[TurnPlan, NarratorPrompt, Narration]:
        plan = await with_rolls(self.planner.db, plan)
        request = await self.prompter.prepare(plan)
        return plan, request, await self.narrator.narrate(plan, request)
