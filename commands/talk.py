"""What becomes of a message in a scene that is no command: a move, a roll or a recall."""

from dataclasses import dataclass

from ..db import posts
from ..db.database import DatabaseReader
from ..messages import Text
from ..scene.actions.actor import Actor
from ..scene.actions.moves import MoveActions
from ..scene.outbox import Outbox
from ..scene.pictures.sight import Sight
from ..scene.ports import IncomingMessage
from ..scene.reply import storable
from ..scene.story.scenes import Scene
from .addressing import Addressing
from .backlog import MessageRateLimit
from .dispatch import CommandDispatcher
from .parsing import command_line, dice_line, is_other_dice, parse

VOICE_NOTE_SECONDS = 3600


@dataclass(frozen=True)
class TalkHandler:
    """Turns a player's words into an action, as a command's handler does."""

    db: DatabaseReader
    addressing: Addressing
    rate: MessageRateLimit
    dispatcher: CommandDispatcher
    moves: MoveActions
    sight: Sight
    outbox: Outbox

    async def play(self, actor: Actor, message: IncomingMessage) -> None:
        chat, move_id = message.chat, message.id
        text = message.text.removeprefix(self.addressing.prefix_of(message)).strip()
        if line := dice_line(message.text) or dice_line(text):
            self.rate.count(message.sender)
            self.outbox.say(chat, await self.dispatcher.run(actor, message, *parse(line)))
            return
        if is_other_dice(text):
            self.outbox.say_once(chat, Text("dice.not_ours"))
            return
        # In a group, a picture with no word and no mention is only chat.
        has_picture = message.has_picture and (bool(text) or self.addressing.is_addressed(message))
        if message.has_voice and not text:
            self.outbox.say_once(chat, Text("scene.deaf"), seconds=VOICE_NOTE_SECONDS)
        elif message.to_bot and message.quoted_id and not (text or has_picture):
            move_id, text = await self._quoted_move(actor.scene, message)
        if text or has_picture:
            self.rate.count(message.sender)
        if pictures := await self.sight.take(actor.scene, message) if has_picture else []:
            text = f"{text} {self.sight.mark}".lstrip()
        if text:
            said = await self.moves.post(actor, move_id, text, pictures=pictures)
            if said and said.key == "scene.old_left_out":  # So would each further move.
                self.outbox.say_once(chat, said)
            else:
                self.outbox.say(chat, said)
            await self.moves.acknowledge(actor, move_id)

    async def _quoted_move(self, scene: Scene, message: IncomingMessage) -> tuple[str, str]:
        """The id and words of the line that a bare mention points at, if it may be played."""
        line = message.own_quote
        text = storable(line.text).strip() if line else ""
        is_command = text.startswith(("/", "／")) or command_line(text) is not None
        if not line or is_command or dice_line(text) or is_other_dice(text):
            if line or message.to_other:  # Else it is a sticker in answer to the bot.
                self.outbox.say_once(message.chat, Text("scene.quote_own"))
        elif await posts.is_known(self.db, scene.id, line.id):
            self.outbox.say_once(message.chat, Text("scene.quote_known"))
        else:
            return line.id, text
        return "", ""

    async def withdraw(self, actor: Actor, notice: IncomingMessage) -> bool:
        """Whether what was recalled is a move."""
        post = await posts.standing(self.db, actor.scene.id, notice.recalled_id)
        if post and (said := await self.moves.withdraw(actor, post)):
            self.outbox.say_once(notice.chat, said, seconds=60)
        return post is not None
