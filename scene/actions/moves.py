"""Make a move, or start the round that waits."""

from dataclasses import dataclass, replace

from ...db import players, posts
from ...db.posts import Post
from ...errors import LastingRefusal, UserError
from ...messages import Text
from ..menus.forms import resolve_menu_input
from ..turn.plan import job_for
from ..turn.schedule import TurnScheduler
from .actor import Actor
from .rights import Right


@dataclass(frozen=True)
class MoveActions:
    """Accepts what players say to a scene."""

    scheduler: TurnScheduler

    async def post(
        self, actor: Actor, message_id: str, text: str, *, preprocess: bool = False
    ) -> Text | None:
        """Store a move and let its turn come. While a form is open, returns its next question."""
        opened, sender, env = actor.require(Right.PLAY, playing=True), actor.sender, actor.env
        db, scene, limit = opened.db, opened.scene, env.settings.limits.waiting_posts
        if await posts.is_known(db, scene.id, message_id):
            return None
        text, now = await actor.vetted(text), env.now().timestamp()
        own = [post for post in await posts.unanswered(db, scene.id) if post.player_id == sender.id]
        failed = [post for post in own if post.status == "failed"]
        if len(own) - len(failed) >= limit:
            self.scheduler.wake(opened)
            raise LastingRefusal("scene.queue_full", limit=limit)
        move = await resolve_menu_input(opened, sender.id, text, now, env.language)
        async with opened.transaction() as tx:
            name = (await actor.take_seat(tx)).name
            post = Post(message_id, sender.id, name, sender.is_operator, text, now, preprocess)
            if not isinstance(move, str):  # No move yet, but it must be known if delivered again.
                await posts.add(tx, scene.id, replace(post, status="dropped"))
                return move
            await posts.add(tx, scene.id, replace(post, text=move))
            # A failed move gives way now, or a retry after a crash would send its words again.
            if failed and not self.scheduler.is_writing(scene):
                await posts.mark(tx, scene.id, failed, "dropped")
        self.scheduler.wake(opened)
        return None

    async def start_round(self, actor: Actor) -> None:
        opened, scene = actor.require(Right.PLAY, playing=True), actor.scene
        if not (waiting := await posts.waiting(opened.db, scene.id)):
            raise UserError("group.nobody_posted")
        seated = {seat.player.id for seat in await players.seats(opened.db, scene.id)}
        if actor.sender.id not in seated and not actor.may(Right.OVERRULE):
            raise UserError("group.onlooker")
        self.scheduler.start(opened, job_for(scene, waiting))
