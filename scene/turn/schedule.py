"""Decide when each scene's next turn starts."""

import asyncio
from collections import Counter
from collections.abc import Awaitable, Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass, field

from ...db import players, posts, tool_uses, unsent
from ...db.database import DatabaseReader
from ...db.players import Player
from ...db.posts import Post, Status
from ...errors import UserError
from ...log import logger
from ...messages import Text
from ...settings import Environment
from ..agents.calls import CallFailed
from ..agents.spending import LimitReached
from ..outbox import Outbox, notice_of
from ..story.opening import OpenScene, SceneOpener
from ..story.scenes import Scene, scene_by_id
from ..tasks import BackgroundTasks
from .delivery import ReplyDelivery
from .plan import TurnJob, job_for

RESEND_SECONDS = (2, 3600)  # The least and the most between two tries of a refused reply.
THOUGHT_SECONDS = 20  # A player's post this soon after their last goes on with the same thought.
MAX_RESTARTS = 2  # Of one turn, for later posts. A call that is given up is still paid for.


@dataclass
class _Loop:
    """The task of a scene that is writing, or waiting for its round to fill."""

    task: asyncio.Task[None] = field(init=False)
    woken: asyncio.Event = field(default_factory=asyncio.Event)
    next_job: TurnJob | None = None
    round_ends: float | None = None
    job: TurnJob | None = None  # The one being written.
    restarts: int = 0  # Of that turn.
    round: int = 0
    acknowledged_round: int = -1  # The last in which a line said that a post was taken.

    @property
    def job_in_hand(self) -> TurnJob | None:
        """The job that is about to start, or else the one being written."""
        return self.next_job or self.job


@dataclass(frozen=True)
class TurnScheduler:
    """Runs each scene's turns, one at a time. Scenes run side by side."""

    db: DatabaseReader
    opener: SceneOpener
    run_turn: Callable[[Scene, TurnJob], Awaitable[None]]
    delivery: ReplyDelivery
    outbox: Outbox
    env: Environment
    tasks: BackgroundTasks
    _loops: dict[int, _Loop] = field(default_factory=dict)
    # By scene, while it owes a reply: since when, and the next try.
    _resending: dict[int, tuple[float, asyncio.TimerHandle]] = field(default_factory=dict)

    def is_writing(self, scene: Scene) -> bool:
        loop = self._loops.get(scene.id)
        return loop is not None and loop.job_in_hand is not None

    def require_idle(self, scene: Scene) -> None:
        if self.is_writing(scene):
            raise UserError("scene.busy")

    def wake(self, opened: OpenScene, *, only_if_owing: bool = False) -> None:
        """Look again at the reply that is owed, the posts that wait, and who is waited for."""
        if not only_if_owing or opened.scene.id in self._resending:
            self._wake(opened.scene)

    async def resume(self) -> None:
        """Send the replies that were stored and not sent before the last stop."""
        for scene_id in await unsent.scene_ids(self.db):
            scene = await scene_by_id(self.db, scene_id)
            if self.outbox.host.serves(scene.chat):
                self._wake(scene)

    def stop(self) -> None:
        while self._resending:
            self._resending.popitem()[1][1].cancel()

    def start(self, opened: OpenScene, job: TurnJob) -> None:
        self.require_idle(opened.scene)
        self.wake(opened)
        self._loops[opened.scene.id].next_job = job

    async def cancel_turn(
        self, opened: OpenScene, status: Status = "dropped", only: Sequence[Post] = ()
    ) -> None:
        """Give up the turn being written. Posts with no answer, or `only` those, get `status`."""
        scene_id = opened.scene.id
        if loop := self._loops.pop(scene_id, None):
            loop.task.cancel()
        async with opened.transaction() as tx:
            await posts.mark(tx, scene_id, only or await posts.unanswered(tx, scene_id), status)

    async def take_in(self, opened: OpenScene, post: Post) -> None:
        """Let a new post's turn come. If it goes on with the move being answered, start again."""
        scene, loop = opened.scene, self._loops.get(opened.scene.id)
        job = loop and loop.job_in_hand
        if loop and job and job.posts and (loop.next_job or loop.restarts < MAX_RESTARTS):
            waiting = await posts.waiting(self.db, scene.id)
            if (
                post.at - job.posts[-1].at <= THOUGHT_SECONDS
                and all(each.status == "waiting" for each in job.posts)
                and all(each.player_id == post.player_id for each in waiting)  # Nobody else waits.
                and not await tool_uses.of_scene(self.db, scene.id)  # They would act twice.
            ):
                self._restart(scene, loop, job_for(scene, waiting, job.hint))
        self.wake(opened)

    async def withdraw(self, opened: OpenScene, post: Post) -> None:
        """Drop a post. A turn that was to answer it goes on at once with its other posts."""
        scene = opened.scene
        async with opened.transaction() as tx:
            await posts.mark(tx, scene.id, [post], "dropped")
        loop = self._loops.get(scene.id)
        if loop and (job := loop.job_in_hand):
            rest = [each for each in job.posts if each.message_id != post.message_id]
            if len(rest) < len(job.posts):
                if loop.restarts >= MAX_RESTARTS:  # Their other posts wait for the next round.
                    rest = [each for each in rest if each.player_id != post.player_id] or rest
                self._restart(scene, loop, job_for(scene, rest, job.hint) if rest else None)
        self.wake(opened)

    async def acknowledge(self, opened: OpenScene, message_id: str) -> None:
        """If a post waits for other players, react to it, or else say so once a round."""
        scene, loop = opened.scene, self._loops.get(opened.scene.id)
        if not (loop and scene.is_shared and self.env.settings.play.round_seconds):
            return
        job, number = loop.job_in_hand, loop.round + bool(loop.next_job)
        taken = {post.message_id for post in job.posts} if job else set()
        waiting = [p for p in await posts.waiting(self.db, scene.id) if p.message_id not in taken]

        async def react() -> None:
            if await self.outbox.host.react(scene.chat, message_id):
                return
            if self._loops.get(scene.id) is loop and loop.round <= number > loop.acknowledged_round:
                loop.acknowledged_round = number
                self.outbox.say(scene.chat, Text("scene.taken"))

        if any(p.message_id == message_id for p in waiting) and await self.awaited(scene, waiting):
            self.tasks.start(react())

    async def awaited(self, scene: Scene, waiting: Sequence[Post]) -> list[Player]:
        """The players whom a round with these posts still waits for."""
        if not scene.is_shared:
            return []
        since = self.env.now().timestamp() - self.env.settings.play.active_minutes * 60
        posted = {post.player_id for post in waiting}
        return [
            seat.player
            for seat in await players.seats(self.db, scene.id)
            if seat.joined and not seat.is_skipped
            if seat.active_at > since and seat.player.id not in posted
        ]

    def _wake(self, scene: Scene) -> None:
        if scene.id not in self._loops:
            loop = self._loops[scene.id] = _Loop()
            loop.task = self.tasks.start(self._run(scene, loop))
        self._loops[scene.id].woken.set()

    def _restart(self, scene: Scene, loop: _Loop, job: TurnJob | None) -> None:
        """Only while the scene is open, so that the old turn is not half stored."""
        loop.task.cancel()
        self._loops.pop(scene.id, None)
        self._wake(scene)
        if job:
            self._loops[scene.id].next_job = job
            self._loops[scene.id].restarts = loop.restarts + (loop.job is not None)

    async def _run(self, scene: Scene, loop: _Loop) -> None:
        try:
            while loop.woken.is_set():
                loop.woken.clear()
                if not await self._is_seen(scene, loop):
                    continue
                # So a command sees the turn either as not begun or as being written.
                async with self.opener.open(scene) as opened:
                    if not (scene := opened.scene).is_on:
                        return
                    was_asked = loop.next_job is not None
                    job = loop.next_job or await self._due_job(opened, loop)
                    loop.job, loop.next_job = job, None
                if job:
                    await self._perform(scene, loop, job, was_asked=was_asked)
                elif loop.round_ends:
                    with suppress(TimeoutError):
                        async with asyncio.timeout_at(loop.round_ends):
                            await loop.woken.wait()
                    loop.woken.set()
        except Exception as error:
            self.outbox.say(scene.chat, notice_of(error))
        finally:
            if self._loops.get(scene.id) is loop:
                del self._loops[scene.id]

    async def _is_seen(self, scene: Scene, loop: _Loop) -> bool:
        """The story does not move on, and nothing is paid, until the chat has its last reply."""
        job, clock = loop.next_job, asyncio.get_running_loop()
        state = await self.delivery.flush(scene)
        rewrites = job is not None and not job.posts and not job.continues
        if state == "sent" and job and not job.posts:
            loop.next_job = None  # Whoever asked had not seen this reply.
        if (state == "void" or (state == "owed" and rewrites)) and await self.delivery.write_off(
            scene
        ):
            state = "clear"
        since, timer = self._resending.pop(scene.id, (clock.time(), None))
        if timer:
            timer.cancel()
        if state in ("clear", "sent"):
            return True
        if timer is None or timer.when() > clock.time():  # Not at each try of our own.
            self.outbox.say_once(scene.chat, Text("scene.reply_kept"), seconds=60)
        least, most = RESEND_SECONDS
        delay = min(max((clock.time() - since) / 4, least), most)
        self._resending[scene.id] = since, clock.call_later(delay, self._wake, scene)
        loop.next_job = None
        return False

    async def _due_job(self, opened: OpenScene, loop: _Loop) -> TurnJob | None:
        """None if no post waits, or if the round stays open until `loop.round_ends`."""
        scene = opened.scene
        if not (waiting := await posts.waiting(self.db, scene.id)):
            loop.round_ends = None
            return None
        if awaited := await self.awaited(scene, waiting):
            now = asyncio.get_running_loop().time()
            loop.round_ends = loop.round_ends or now + self.env.settings.play.round_seconds
            if now < loop.round_ends:
                return None
            async with opened.transaction() as tx:
                await players.stop_waiting_for(tx, scene.id, [player.id for player in awaited])
        return job_for(scene, waiting)

    async def _perform(self, scene: Scene, loop: _Loop, job: TurnJob, *, was_asked: bool) -> None:
        """A command that asked for the job always gets an answer, even if a move has had it."""
        loop.round_ends, loop.round = None, loop.round + 1
        slow = asyncio.get_running_loop().call_later(
            self.env.settings.play.slow_seconds, self.outbox.say, scene.chat, Text("scene.slow")
        )
        try:
            await self.run_turn(scene, job)
        except LimitReached as limit:
            # One player's limit does not hold up the rest of the round.
            own = [post for post in job.posts if limit.limit.endswith(f":{post.player_id}")]
            own = own or [post for post in job.posts if not post.is_operator]
            async with self.opener.open(scene) as opened, opened.transaction() as tx:
                await posts.mark(tx, scene.id, own or job.posts, "failed")
                await players.stop_waiting_for(tx, scene.id, [post.player_id for post in own])
            self.outbox.say_once(
                scene.chat, limit.text, cause=limit.limit, seconds=limit.seconds, anyway=was_asked
            )
        except Exception as error:
            if not (_is_too_long(error) and await self._leave_out_longest(scene, loop, job)):
                await self._fail(scene, job, error)
        finally:
            slow.cancel()
            loop.job, loop.restarts = None, 0
        loop.woken.set()

    async def _leave_out_longest(self, scene: Scene, loop: _Loop, job: TurnJob) -> bool:
        """Let a round that does not fit go on, without those who wrote more than their share."""
        lengths: Counter[str] = Counter()
        for post in job.posts:
            lengths[post.player_id] += len(post.text) + len(post.secret)
        long = [p for p in job.posts if lengths[p.player_id] * len(lengths) > lengths.total()]
        if not long:
            return False
        async with self.opener.open(scene) as opened:
            async with opened.transaction() as tx:
                await posts.mark(tx, scene.id, long, "dropped")
            loop.next_job = job_for(scene, [p for p in job.posts if p not in long], job.hint)
        names = list(dict.fromkeys(post.name for post in long))
        self.outbox.say(scene.chat, Text("scene.round_too_long", names=names))
        return True

    async def _fail(self, scene: Scene, job: TurnJob, error: Exception) -> None:
        """Leave the posts for `retry` or for the next move, which may have come meanwhile."""
        tried, is_refused = {post.message_id for post in job.posts}, _blames_the_words(error)
        async with self.opener.open(scene) as opened, opened.transaction() as tx:
            goes_on = any(p.message_id not in tried for p in await posts.waiting(tx, scene.id))
            if goes_on and job.posts and not is_refused:
                await posts.mark(tx, scene.id, job.posts, "waiting")
                logger.warning("A turn joins the next: {}", notice_of(error).render("en"))
                return
            await posts.mark(tx, scene.id, job.posts, "failed", is_refused=is_refused)
        self.outbox.say(scene.chat, notice_of(error))


def _blames_the_words(error: Exception) -> bool:
    """A filter refused them, or they do not fit: any move that they joined would fail too."""
    if isinstance(error, CallFailed):
        return error.kind in ("refused", "filtered")
    return _is_too_long(error)


def _is_too_long(error: Exception) -> bool:
    keys = ("assembler.input_too_big", "assembler.input_too_big_ask")
    return isinstance(error, UserError) and error.text.key in keys
