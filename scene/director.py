"""Decide when each scene's next turn starts. One turn at a time; scenes run side by side."""

import asyncio
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from typing import TYPE_CHECKING

from ..db import players, posts
from ..db.posts import Post, Status
from ..errors import UserError
from ..messages import Text
from .agents import LimitReached, Payer
from .outbox import notice_of
from .ports import Chat
from .scenes import Scene, scene_by_id
from .tasks import Tasks
from .writing import Job, close_posts, write

if TYPE_CHECKING:
    from .services import Services


@dataclass
class _Stage:
    """A scene that is writing, or waiting for its round to fill."""

    chat: Chat
    task: asyncio.Task[None] = field(init=False)
    stirred: asyncio.Event = field(default_factory=asyncio.Event)
    next_job: Job | None = None
    round_ends: float | None = None
    writing: bool = False


class Director:
    """Call it while holding the chat's lock."""

    def __init__(self, services: "Services") -> None:
        self._services = services
        self._stages: dict[int, _Stage] = {}
        self._tasks = Tasks()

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

    def start(self, chat: Chat, scene: Scene, job: Job) -> None:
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
        try:
            while stage.stirred.is_set():
                stage.stirred.clear()
                scene = await scene_by_id(self._services.db, scene_id)
                if scene and scene.is_on and (job := await self._next_job(scene, stage)):
                    await self._perform(scene, stage, job)
        except Exception as error:
            self._services.outbox.say(stage.chat, notice_of(error))
        finally:
            if self._stages.get(scene_id) is stage:
                del self._stages[scene_id]

    async def _next_job(self, scene: Scene, stage: _Stage) -> Job | None:
        db = self._services.db
        waiting = [p for p in await posts.unanswered(db, scene.id) if p.status == "waiting"]
        awaited = await self.awaited(scene, waiting) if waiting else []
        if stage.next_job or not waiting:
            return stage.next_job
        if awaited:
            now = asyncio.get_running_loop().time()
            stage.round_ends = stage.round_ends or now + self._services.settings.play.round_seconds
            with suppress(TimeoutError):
                async with asyncio.timeout_at(stage.round_ends):
                    await stage.stirred.wait()
                return None
            async with db.transaction() as tx:
                await players.stop_waiting_for(tx, scene.id, [player.id for player in awaited])
        return stage.next_job or job_for(scene, waiting)

    async def _perform(self, scene: Scene, stage: _Stage, job: Job) -> None:
        services, chat = self._services, stage.chat
        stage.writing, stage.next_job, stage.round_ends = True, None, None
        slow = asyncio.get_running_loop().call_later(
            services.settings.play.slow_seconds, services.outbox.say, chat, Text("scene.slow")
        )
        try:
            await write(services, chat, scene, job)
        except LimitReached as limit:
            # One player's limit does not hold up the rest of the round.
            own = [post for post in job.posts if limit.limit.endswith(f":{post.player_id}")]
            await self._fail(scene, own or job.posts)
            services.outbox.say_once(chat, limit.text, cause=limit.limit, seconds=limit.seconds)
        except Exception as error:
            await self._fail(scene, job.posts)
            services.outbox.say(chat, notice_of(error))
        finally:
            slow.cancel()
            stage.writing = False
        stage.stirred.set()

    async def _fail(self, scene: Scene, failed: Sequence[Post]) -> None:
        async with self._services.db.transaction() as tx:
            await close_posts(tx, scene.id, failed, "failed")


def job_for(scene: Scene, answered: Sequence[Post], hint: str = "") -> Job:
    speakers = tuple(dict.fromkeys(post.player_id for post in answered))
    payer = Payer(scene.chat_id, speakers, all(post.is_operator for post in answered))
    return Job(payer, answered, hint)
