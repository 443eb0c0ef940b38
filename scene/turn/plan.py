"""A turn that is to be written: what it answers, and where in the story it starts."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace

from ...db import posts, turns
from ...db.database import DatabaseReader
from ...db.posts import Post
from ...messages import Text
from ..agents import Payer
from ..pictures.sight import MovePictures, Sight
from ..story.assets import AssetLoader, SceneAssets
from ..story.cast import recast
from ..story.players import words_of
from ..story.scenes import Scene
from ..story.turns import Turn, TurnSnapshot, last_turn, parent_of, turn_by_id
from ..story.whispers import Whisper
from .acquaintance import Acquaintance
from .day_plan import DayPlanner
from .finishing import request_to_finish
from .preprocess import PreprocessedMove, Preprocessor


@dataclass(frozen=True)
class TurnJob:
    """A turn to write. With posts, a new move; else another take of the last, or more of it."""

    payer: Payer
    posts: Sequence[Post] = ()
    hint: str = ""
    continues: bool = False
    shows_pictures: bool = True  # Not once the model has refused them.


@dataclass(frozen=True)
class NarratorInput:
    """What the narrator is to answer."""

    words: str
    are_stored: bool = False  # They have been through the preset's scripts, or are our own.
    query: str = ""  # What to recall by, if not the words.
    notes: Sequence[Text] = ()  # For this call only.
    move: PreprocessedMove | None = None  # What made the words, if a template did.
    pictures: Sequence[bytes] = field(default=(), repr=False)


@dataclass(frozen=True)
class TurnPlan:
    """All that is settled about a turn before its prompt is built."""

    scene: Scene
    job: TurnJob
    head_id: int  # Where the story ends now.
    before: Turn  # The turn whose state and history the new one starts from.
    turn: Turn  # The new one, as far as it is known before the call.
    assets: SceneAssets
    ask: NarratorInput


def job_for(scene: Scene, answered: Sequence[Post], hint: str = "") -> TurnJob:
    speakers = tuple(dict.fromkeys(post.player_id for post in answered))
    operators = tuple(post.player_id for post in answered if post.is_operator)
    payer = Payer(scene.chat.id, speakers, len(operators) == len(answered), operators)
    return TurnJob(payer, answered, hint)


@dataclass(frozen=True)
class TurnPlanner:
    """Works out what a job means in the story as it stands, with the side calls that takes."""

    db: DatabaseReader
    assets: AssetLoader
    preprocessor: Preprocessor
    day_planner: DayPlanner
    acquaintance: Acquaintance
    sight: Sight

    async def plan(self, scene: Scene, job: TurnJob) -> TurnPlan:
        head = await last_turn(self.db, scene.id)
        assets = await self.assets.load(scene, head.snapshot.seed)
        before, turn = await self._place(head, job)
        before = recast(before, assets.setup)
        turn = recast(turn, assets.setup) if turn.revises_id else turn
        if scene.is_shared and not turn.revises_id:
            turn = await self._with_whispers(turn, before, job)
        seen = (
            MovePictures()
            if turn.revises_id
            else await self.sight.of_move(
                scene, job.payer, job.posts or turn.move_id, may_show=job.shows_pictures
            )
        )
        said, setup = [seen.in_post(post) for post in job.posts], assets.setup
        words = words_of(said, named=scene.is_shared) or seen.after(turn.input)
        go_on = Text("narrator.go_on").render(setup.language)
        source = said or turn
        if turn.revises_id:
            ask = NarratorInput(go_on, are_stored=True)
        elif move := await self.preprocessor.run(scene, job.payer, source, before, setup):
            turn = replace(turn, input=words, preprocessed=move.model_dump_json())
            query = f"{move.query}\n{words}".strip()
            ask = NarratorInput(move.apply(words), query=query, move=move)
        else:
            are_stored = not (job.posts or turn.preprocessed)
            ask = NarratorInput(words or turn.cue or go_on, are_stored)
        notes = await self.day_planner.notes(scene, assets, before, job.payer)
        notes += await self.acquaintance.notes(scene, head, before)
        notes += [Text("narrator.hint", hint=job.hint)] if job.hint else []
        notes += [request_to_finish(turn.snapshot.cut.text)] if turn.snapshot.cut else []
        ask = replace(ask, notes=[*notes, *seen.notes], pictures=seen.shown)
        return TurnPlan(scene, job, head.id, before, turn, assets, ask)

    async def still_holds(self, plan: TurnPlan, job: TurnJob) -> bool:
        """Whether an earlier plan answers this job, or the first of its posts."""
        earlier, now = ({post.message_id for post in each.posts} for each in (plan.job, job))
        is_same_job = earlier <= now and bool(earlier) == bool(now)
        return is_same_job and await turns.head_id(self.db, plan.scene.id) == plan.head_id

    async def _with_whispers(self, turn: Turn, before: Turn, job: TurnJob) -> Turn:
        moves = (
            Whisper(turn.depth, post.player_id, post.name, post.secret, is_move=True)
            for post in job.posts or await posts.of_move(self.db, turn.move_id)
            if post.secret
        )
        return replace(turn, snapshot=TurnSnapshot(whispers=(*before.snapshot.whispers, *moves)))

    async def _place(self, head: Turn, job: TurnJob) -> tuple[Turn, Turn]:
        """The turn to start from, and the new one with its place in the tree."""
        if job.posts:
            return head, Turn(parent_id=head.id, depth=head.depth + 1)
        if base_id := head.id if job.continues else head.snapshot.continues_id:
            base = await turn_by_id(self.db, base_id)
            snapshot = replace(base.snapshot, continues_id=base_id)
            take = head.take if job.continues else None
            return base, replace(base.revised(), take=take, snapshot=snapshot, is_hidden=False)
        move = (head.move_id, head.parent_id, head.depth, head.input, head.cue, head.preprocessed)
        # An opening that has not been written yet fills its empty take.
        return await parent_of(self.db, head), Turn(*move, take=None if head.reply else head.take)
