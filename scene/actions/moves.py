"""Make a move, withdraw one, or start the round that waits."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from ...db import players, post_pictures, posts
from ...db.posts import Post
from ...errors import LastingRefusal, UserError
from ...messages import Text
from ..menus.forms import resolve_menu_input
from ..menus.suggestions import MoveOffers
from ..turn.plan import job_for
from ..turn.schedule import TurnScheduler
from .actor import Actor
from .rights import Right

QUOTED_CHARS = 20


@dataclass(frozen=True)
class MoveActions:
    """Accepts what players say to a scene."""

    scheduler: TurnScheduler
    offers: MoveOffers

    async def post(
        self,
        actor: Actor,
        message_id: str,
        text: str,
        *,
        preprocess: bool = False,
        secret: str = "",
        pictures: Sequence[post_pictures.PostPicture] = (),
    ) -> Text | None:
        """Store a move and let its turn come. Returns what its player must be told, if anything."""
        opened, sender, env = actor.require(Right.PLAY, playing=True), actor.sender, actor.env
        db, scene, limit = opened.db, opened.scene, env.settings.limits.waiting_posts
        if await posts.is_known(db, scene.id, message_id):
            return None
        text, now = await actor.vetted(text), env.now().timestamp()
        unanswered = await posts.unanswered(db, scene.id)
        own = [post for post in unanswered if post.player_id == sender.id]
        if sum(post.status == "waiting" for post in own) >= limit:
            self.scheduler.wake(opened)
            raise LastingRefusal("scene.queue_full", limit=limit)
        move: str | Text = text
        if not (secret or pictures):  # Neither answers a menu or a form.
            move = await resolve_menu_input(opened, self.offers, sender.id, text, now, env.language)
        # A move that failed is answered with this one, unless it would make this one fail too.
        failed = [post for post in unanswered if post.status == "failed"]
        oldest = own[: max(0, len(own) - limit + 1)]
        left_out = [p for p in own if p in failed and (p.is_refused or p in oldest)]
        if self.scheduler.is_writing(scene):  # It may be their retry.
            left_out = []
        async with opened.transaction() as tx:
            name = (await actor.take_seat(tx)).name
            post = Post(message_id, sender.id, name, sender.is_operator, text, now, preprocess)
            if not isinstance(move, str):  # No move yet, but it must be known if delivered again.
                await posts.add(tx, scene.id, replace(post, status="dropped"))
                return move
            await posts.add(tx, scene.id, replace(post, text=move, secret=secret))
            await post_pictures.add(tx, scene.id, pictures)
            if failed:
                await posts.mark(tx, scene.id, left_out, "dropped")
                await posts.mark(tx, scene.id, [p for p in failed if not p.is_refused], "waiting")
        self.offers.drop(scene.id, sender.id)
        await self.scheduler.take_in(opened, post)
        if not left_out:
            return None
        key = "scene.refused_left_out" if left_out[-1].is_refused else "scene.old_left_out"
        return Text(key, words=" / ".join(post.text[:QUOTED_CHARS] for post in left_out))

    async def acknowledge(self, actor: Actor, message_id: str) -> None:
        await self.scheduler.acknowledge(actor.require(Right.LOOK), message_id)

    async def withdraw(self, actor: Actor, post: Post) -> Text | None:
        """For a message that was recalled. One that has been answered stays, and that is said."""
        opened = actor.require(Right.LOOK)
        if post.status == "played":
            return Text("scene.recalled_late")
        await self.scheduler.withdraw(opened, post)
        return None

    def send_owed_reply(self, actor: Actor) -> None:
        """A command that got through is a sign that the chat may take messages again."""
        self.scheduler.wake(actor.require(Right.LOOK), only_if_owing=True)

    async def start_round(self, actor: Actor) -> None:
        opened, scene = actor.require(Right.PLAY, playing=True), actor.scene
        if not (waiting := await posts.waiting(opened.db, scene.id)):
            raise UserError("group.nobody_posted")
        seated = {seat.player.id for seat in await players.seats(opened.db, scene.id)}
        if actor.sender.id not in seated and not actor.may(Right.OVERRULE):
            raise UserError("group.onlooker")
        self.scheduler.start(opened, job_for(scene, waiting))
