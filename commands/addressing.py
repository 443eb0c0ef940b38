"""Who may play at all, and whom a message that is not our command is meant for."""

from ..db import players
from ..db.database import DatabaseReader
from ..scene.ports import IncomingMessage
from ..scene.story.scenes import Scene
from ..settings import Settings, is_listed

ASIDES = ("//", "／／")


def is_allowed(settings: Settings, message: IncomingMessage) -> bool:
    """An operator may always play in private, which is where a set-up is made."""
    access, chat, sender = settings.access, message.chat, message.sender
    in_chat = not access.chats or is_listed(chat.id, access.chats)
    if sender.is_operator:
        return in_chat or not chat.is_group
    return in_chat and (not access.players or is_listed(sender.id, access.players))


def is_aside(message: IncomingMessage) -> bool:
    return message.text.startswith(ASIDES)


def is_for_another_plugin(message: IncomingMessage) -> bool:
    return message.text.startswith(("/", "／")) and not is_aside(message)


def prefix_of(settings: Settings, message: IncomingMessage) -> str:
    """The prefix for moves in a group, if the message has it."""
    prefix = settings.play.prefix
    return prefix if message.chat.is_group and message.text.startswith(prefix) else ""


def is_addressed(settings: Settings, message: IncomingMessage) -> bool:
    return message.to_bot or not message.chat.is_group or bool(prefix_of(settings, message))


async def is_move(
    db: DatabaseReader, settings: Settings, scene: Scene, message: IncomingMessage
) -> bool:
    """A player who has joined need not address the bot."""
    if is_addressed(settings, message):
        return scene.is_on
    if message.to_other or not scene.is_on:
        return False
    seats = await players.seats(db, scene.id)
    return any(seat.joined and seat.player.id == message.sender.id for seat in seats)
