"""Accept what a player says to a scene."""

import asyncio
from dataclasses import replace

from ...db import players, posts
from ...db.players import Player
from ...db.posts import Post
from ...errors import UserError
from ..menus.forms import resolve_menu_input
from ..ports import IncomingMessage, Sender
from ..reply import escape_markers
from ..services import Services
from ..story.players import enrol
from ..story.scenes import Scene
from ..story.turns import head_of


class QueueFull(UserError):
    """Each further message would earn the same refusal."""


async def post(
    services: Services,
    scene: Scene,
    message: IncomingMessage,
    text: str,
    *,
    preprocess: bool = False,
) -> None:
    """Store a move and let its turn come. Call it while holding the chat's lock."""
    db, limits, sender = services.db, services.settings.limits, message.sender
    if await posts.is_known(db, scene.id, message.id):
        return
    text = await accepted_text(services, text)
    own = [post for post in await posts.unanswered(db, scene.id) if post.player_id == sender.id]
    failed = [post for post in own if post.status == "failed"]
    if len(own) - len(failed) >= limits.waiting_posts:
        services.director.stir(message.chat, scene)
        raise QueueFull("scene.queue_full", limit=limits.waiting_posts)
    head = await head_of(db, scene.id)
    assert head is not None  # A scene that is on has a story.
    move = await resolve_menu_input(services, scene, head, sender.id, text)
    now = services.now().timestamp()
    async with db.transaction() as tx:
        player = await enrol(tx, scene, sender, services.host.persona.name)
        await players.sit(tx, scene.id, sender.id, now, join=False)
        typed = Post(message.id, sender.id, player.name, sender.is_operator, text, now, preprocess)
        # An answer to a form's question is no move yet, but must be known if delivered again.
        kept = (
            replace(typed, text=move) if isinstance(move, str) else replace(typed, status="dropped")
        )
        await posts.add(tx, scene.id, kept)
        # A failed move gives way now, or a retry after a crash would send its words again.
        if failed and kept.status == "waiting" and not services.director.is_writing(scene):
            await posts.mark(tx, scene.id, failed, "dropped")
    if isinstance(move, str):
        services.director.stir(message.chat, scene)
    else:
        services.outbox.say(message.chat, move)


async def accepted_text(services: Services, text: str) -> str:
    """A player's words as the model may see them, if they are within the limits."""
    if len(text) > (limit := services.settings.limits.input_chars):
        raise UserError("scene.too_long", limit=limit)
    if await asyncio.to_thread(services.host.banned_spans, text):  # It may be slow.
        raise UserError("scene.banned")
    return escape_markers(text)


async def seat(services: Services, scene: Scene, sender: Sender, *, join: bool = False) -> Player:
    """Count the sender among the scene's players, as active now."""
    async with services.db.transaction() as tx:
        await players.sit(tx, scene.id, sender.id, services.now().timestamp(), join=join)
        return await enrol(tx, scene, sender, services.host.persona.name)
