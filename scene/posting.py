"""Accept what a player says to a scene."""

from typing import TYPE_CHECKING

from ..db import players, posts
from ..db.players import Player
from ..db.posts import Post
from ..errors import UserError
from ..messages import Text
from .players import enrol
from .ports import Incoming, Sender
from .reply import defuse
from .scenes import Scene
from .state import answer
from .timeline.turns import head_of

if TYPE_CHECKING:
    from .services import Services


class QueueFull(UserError):
    """Each further message would earn the same refusal."""


async def post(
    services: "Services", scene: Scene, message: Incoming, text: str, *, preprocess: bool = False
) -> None:
    """Store a move and let its turn come. Call it while holding the chat's lock."""
    db, limits, sender = services.db, services.settings.limits, message.sender
    if await posts.is_known(db, scene.id, message.id):
        return
    if len(text) > limits.input_chars:
        raise UserError("scene.too_long", limit=limits.input_chars)
    waiting = [p.player_id for p in await posts.unanswered(db, scene.id) if p.status == "waiting"]
    if waiting.count(sender.id) >= limits.waiting_posts:
        services.director.stir(message.chat, scene)
        raise QueueFull("scene.queue_full", limit=limits.waiting_posts)
    head = await head_of(db, scene.id)
    assert head is not None  # A scene that is on has a story.
    move = await answer(services, scene, head, sender.id, text)
    if isinstance(move, Text):
        services.outbox.say(message.chat, move)
        await seat(services, scene, sender)
        return
    now = services.now().timestamp()
    async with db.transaction() as tx:
        player = await enrol(tx, scene.chat_id, sender, services.host.persona.name)
        await players.sit(tx, scene.id, sender.id, now, join=False)
        accepted = Post(
            message.id, sender.id, player.name, sender.is_operator, defuse(move), now, preprocess
        )
        await posts.add(tx, scene.id, accepted)
    services.director.stir(message.chat, scene)


async def seat(services: "Services", scene: Scene, sender: Sender, *, join: bool = False) -> Player:
    """Count the sender among the scene's players, as active now."""
    async with services.db.transaction() as tx:
        await players.sit(tx, scene.id, sender.id, services.now().timestamp(), join=join)
        return await enrol(tx, scene.chat_id, sender, services.host.persona.name)
