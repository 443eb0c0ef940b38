"""A turn that is to be written: what it answers, and where in the story it starts."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING

from ...db import posts
from ...db.posts import Post
from ...messages import Text
from ..agents import Payer
from ..story.assets import SceneAssets
from ..story.players import words_of
from ..story.scenes import Scene
from ..story.turns import Turn, history_of, parent_of
from .preprocess import PreprocessedMove, preprocess
from .prompt import NarratorInput

if TYPE_CHECKING:
    from ..services import Services

PREPROCESS_TURNS = 6  # How much of the story a preprocessor is shown.


@dataclass(frozen=True)
class TurnJob:
    """With posts, a new move. Without, another take of the last one, or more of the same take."""

    payer: Payer
    posts: Sequence[Post] = ()
    hint: str = ""
    continues: bool = False


@dataclass(frozen=True)
class TurnPlan:
    before: Turn  # The turn whose state and history the new one starts from.
    turn: Turn  # The new one, as far as it is known before the call.
    ask: NarratorInput


def job_for(scene: Scene, answered: Sequence[Post], hint: str = "") -> TurnJob:
    speakers = tuple(dict.fromkeys(post.player_id for post in answered))
    payer = Payer(scene.chat_id, speakers, all(post.is_operator for post in answered))
    return TurnJob(payer, answered, hint)


async def plan_for(
    services: "Services", scene: Scene, cast: SceneAssets, head: Turn, job: TurnJob
) -> TurnPlan:
    return await (_new_move if job.posts else _last_move)(services, scene, cast, head, job)


async def _new_move(
    services: "Services", scene: Scene, cast: SceneAssets, head: Turn, job: TurnJob
) -> TurnPlan:
    words = words_of(job.posts, named=scene.is_shared)
    turn = Turn(parent_id=head.id, depth=head.depth + 1)
    wanted = scene.choices.auto_preprocess or any(post.preprocess for post in job.posts)
    if not (scene.choices.template and wanted):
        return TurnPlan(head, turn, NarratorInput(words))
    result = await _preprocess_once(services, scene, cast, head, job, words)
    turn = turn.but(input=words, preprocessed=result.model_dump_json())
    return TurnPlan(head, turn, _preprocessed_ask(result, words))


async def _preprocess_once(
    services: "Services", scene: Scene, cast: SceneAssets, head: Turn, job: TurnJob, words: str
) -> PreprocessedMove:
    """The result waits with the posts, so that the retry of a failed turn does not pay again."""
    asked = f"{head.id} {len(job.posts)} "
    if (kept := job.posts[-1].preprocessed).startswith(asked):
        return PreprocessedMove.model_validate_json(kept.removeprefix(asked))
    recent = await history_of(services.db, scene.id, head.depth + 1 - PREPROCESS_TURNS, head.depth)
    lines = [line for _, line in recent]
    result = await preprocess(services, scene, job.payer, words, lines, cast.setup)
    async with services.db.transaction() as tx:
        kept = asked + result.model_dump_json()
        await posts.set_preprocessed(tx, scene.id, job.posts[-1], kept)
    return result


async def _last_move(
    services: "Services", scene: Scene, cast: SceneAssets, head: Turn, job: TurnJob
) -> TurnPlan:
    go_on = Text("narrator.go_on").render(services.language)
    if job.continues:
        return TurnPlan(head, head.revised(), NarratorInput(go_on, are_stored=True))
    # An opening that has not been written yet fills its empty take.
    turn = head.but(id=0, revises_id=None, take=None if head.reply else head.take)
    if result := preprocessed_of(head):
        ask = _preprocessed_ask(result, head.input)
    else:
        ask = NarratorInput(head.input or head.cue or go_on, are_stored=True)
    return TurnPlan(await parent_of(services.db, head), turn, ask)


def _preprocessed_ask(result: PreprocessedMove, words: str) -> NarratorInput:
    return NarratorInput(result.apply(words), query=f"{result.query}\n{words}".strip())


def preprocessed_of(turn: Turn) -> PreprocessedMove | None:
    return PreprocessedMove.model_validate_json(turn.preprocessed) if turn.preprocessed else None
