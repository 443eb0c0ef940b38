"""Who may play, and with what rank."""

from ..db import posts
from ..errors import UserError
from ..scene.ports import IncomingMessage
from ..scene.services import Services
from ..scene.story.scenes import Scene
from ..scene.story.turns import Turn
from ..settings import Settings, is_listed
from .request import CommandRequest, Rank


def is_allowed(settings: Settings, message: IncomingMessage) -> bool:
    """An operator may always play in private, which is where a set-up is made."""
    access, chat, sender = settings.access, message.chat, message.sender
    in_chat = not access.chats or is_listed(chat.id, access.chats)
    if sender.is_operator:
        return in_chat or not chat.is_group
    return in_chat and (not access.players or is_listed(sender.id, access.players))


async def rank_of(services: Services, scene: Scene, message: IncomingMessage) -> Rank:
    if message.sender.is_operator:
        return Rank.OPERATOR
    if scene.is_on and scene.is_group:
        return Rank.KEEPER if scene.keeper == message.sender.id else Rank.PLAYER
    return Rank.KEEPER if await may_start(services, scene, message) else Rank.PLAYER


async def may_start(services: Services, scene: Scene, message: IncomingMessage) -> bool:
    if message.sender.is_operator or not scene.admins_only:
        return True
    return await services.host.is_group_admin(message.chat, message.sender)


def require_on(request: CommandRequest) -> None:
    if not request.scene.is_on:
        raise UserError("scene.is_off")


async def require_part_in(request: CommandRequest, turn: Turn) -> None:
    """A player may change only a turn that they were in; the keeper, any."""
    if request.rank < Rank.KEEPER:
        played = await posts.of_move(request.services.db, turn.move_id)
        if all(post.player_id != request.sender.id for post in played):
            raise UserError("timeline.not_yours")
