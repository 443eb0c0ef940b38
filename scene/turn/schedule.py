"""Decide when each scene's next turn starts. One turn at a time; scenes run side by side."""

import asyncio
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from typing import TYPE_CHECKING

from ...db import players, posts
from ...db.posts import Post, Status
from ...errors import UserError
from ...log import logger
from ...messages import Text
from ..agents import LimitReached
from ..outbox import notice_of
from ..ports import Chat
from ..story.scenes import Scene, scene_by_id
from ..tasks import BackgroundTasks
from .plan import TurnJob, job_for
from .run import run_turn

if TYPE_CHECKING:
    from ..services import Services


@dataclass
class _Stage:
    """A scene that is writing, or waiting for its round to fill."""

    chat: Chat
    task: asyncio.Task[None] = field(init=False)
    stirred: asyncio.Event = field(default_factory=asyncio.Event)
    next_job: TurnJob | None = None
    round_ends: float | None = None
    writing: bool = False


class TurnScheduler:
    """Call it while holding the chat's lock."""

    def __init__(self, services: "Services") -> None:
        self._services = services
        self._stages: dict[int, _Stage] = {}
        self._tasks = BackgroundTasks()

    def is_writing(self, scene: Scene) -> bool:
        stage = self._stages.get(scene.id)
        return stage is not None and (stage.writing or stage.next_job is not None)

    def require_idle(self, scene: Scene) -> None:
        if self.is_writing(scene):
            raise UserError("scene.busy")

    def stir(self, chat: Chat, scene: Scene) -> None:
        """Look again at the posts that wait, and at who is waited for."""
        if scene.id not in self._stages:
            stage = self._stages[scene.id] = _Stage(chat)
            stage.task = self._tasks.start(self._run(scene.id, stage))
        self._stages[scene.id].stirred.set()

    def start(self, chat: Chat, scene: Scene, job: TurnJob) -> None:
        self.require_idle(scene)
        self.stir(chat, scene)
        self._stages[scene.id].next_job = job

    async def overtake(
        self, scene: Scene, status: Status = "dropped", only: Sequence[Post] = ()
    ) -> None:
        """Give up the turn being written. Posts with no answer, or `only` those, get `status`."""
        if stage := self._stages.pop(scene.id, None):
            stage.task.cancel()
        async with self._services.db.transaction() as tx:
            await posts.mark(tx, scene.id, only or await posts.unanswered(tx, scene.id), status)

    async def awaited(self, scene: Scene, waiting: Sequence[Post]) -> list[players.Player]:
        """The players whom a round with these posts still waits for."""
        if not scene.is_shared:
            return []
        services = self._services
        since = services.now().timestamp() - services.settings.play.active_minutes * 60
        posted = {post.player_id for post in waiting}
        return [
            seat.player
            for seat in await players.seats(services.db, scene.id)
            if seat.joined and seat.active_at > since and seat.player.id not in posted
        ]

    async def settle(self) -> None:
        await self._tasks.settle()

    async def close(self) -> None:
        await self._tasks.cancel()

    async def _run(self, scene_id: int, stage: _Stage) -> None:
        services = self._services
        try:
            while stage.stirred.is_set():
                # Under the lock, a command sees the turn either not begun or as being written.
                async with services.lock(stage.chat.id):
                    stage.stirred.clear()
                    scene = await scene_by_id(services.db, scene_id)
                    if scene is None or not scene.is_on:
                        return
                    was_asked = stage.next_job is not None
                    job = stage.next_job or await self._due_job(scene, stage)
                    stage.writing, stage.next_job = job is not None, None
                if job:
                    await self._perform(scene, stage, job, was_asked=was_asked)
                elif stage.round_ends:
                    with suppress(TimeoutError):
                        async with asyncio.timeout_at(stage.round_ends):
                            await stage.stirred.wait()
                    stage.stirred.set()
        except Exception as error:
            services.outbox.say(stage.chat, notice_of(error))
        finally:
            if self._stages.get(scene_id) is stage:
                del self._stages[scene_id]

    async def _due_job(self, scene: Scene, stage: _Stage) -> TurnJob | None:
        """None if no post waits, or if the round stays open until `stage.round_ends`."""
        db = self._services.db
        waiting = await posts.waiting(db, scene.id)
        if not waiting:
            stage.round_ends = None
            return None
        if awaited := await self.awaited(scene, waiting):
            now = asyncio.get_running_loop().time()
            stage.round_ends = stage.round_ends or now + self._services.settings.play.round_seconds
            if now < stage.round_ends:
                return None
            async with db.transaction() as tx:
                await players.stop_waiting_for(tx, scene.id, [player.id for player in awaited])
        return job_for(scene, waiting)

    async def _perform(self, scene: Scene, stage: _Stage, job: TurnJob, *, was_asked: bool) -> None:
        """A command that asked for the job always gets an answer, even if a move has had it."""
        services, chat = self._services, stage.chat
        stage.round_ends = None
        slow = asyncio.get_running_loop().call_later(
            services.settings.play.slow_seconds, services.outbox.say, chat, Text("scene.slow")
        )
        try:
            await run_turn(services, chat, scene, job)
        except LimitReached as limit:
            # One player's limit does not hold up the rest of the round.
            own = [post for post in job.posts if limit.limit.endswith(f":{post.player_id}")]
            async with services.lock(chat.id), services.db.transaction() as tx:
                await posts.close(tx, scene.id, own or job.posts, "failed")
            services.outbox.say_once(
                chat, limit.text, cause=limit.limit, seconds=limit.seconds, anyway=was_asked
            )
        except Exception as error:
            await self._fail(scene, chat, job, error)
        finally:
            slow.cancel()
            stage.writing = False
        stage.stirred.set()

    async def _fail(self, scene: Scene, chat: Chat, job: TurnJob, error: Exception) -> None:
        """Leave the posts for `retry`, unless one of their players has posted again meanwhile.

        That post was not meant to take the place of these, so they are all answered together.
        """
        services = self._services
        tried = {post.message_id for post in job.posts}
        speakers = {post.player_id for post in job.posts}
        async with services.lock(chat.id):
            async with services.db.transaction() as tx:
                since = [p for p in await posts.waiting(tx, scene.id) if p.message_id not in tried]
                if any(post.player_id in speakers for post in since):
                    await posts.mark(tx, scene.id, job.posts, "waiting")
                    logger.warning("A turn joins the next: {}", notice_of(error).render("en"))
                    return
                await posts.close(tx, scene.id, job.posts, "failed")
            services.outbox.say(chat, notice_of(error))
