"""Where every message arrives: is it a command, a move, or none of our business?"""

import asyncio
from collections.abc import Awaitable, Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, replace
from functools import partial

from cachetools import FIFOCache

from ..db import players, posts
from ..db.database import DatabaseReader
from ..db.faults import StorageError
from ..errors import LastingRefusal
from ..log import logger
from ..messages import Text
from ..scene.actions.actor import Actor, SceneAccess
from ..scene.actions.moves import MoveActions
from ..scene.active_chats import ActiveChats
from ..scene.outbox import Outbox, notice_of
from ..scene.pictures.sight import Sight
from ..scene.ports import Chat, IncomingMessage
from ..scene.reply import storable
from ..scene.story.scenes import Scene, scene_for
from ..scene.tasks import BackgroundTasks
from ..settings import Environment, is_listed
from .backlog import MessageBacklog, MessageRateLimit
from .dispatch import CommandDispatcher
from .parsing import admits, command_line, dice_line, is_other_dice, is_whisper, parse

DECIDE_SECONDS = 10  # MaiBot gives a hook 60, and punishes every chat for one that overruns.
REMEMBERED_MESSAGES = 2000  # Against a second delivery.
VOICE_NOTE_SECONDS = 3600
ASIDES = ("//", "／／")
HINTED_SUFFIXES = (".json", ".jsonl", ".json.txt", ".png", ".charx")


@dataclass
class MessageRouter:
    """Takes the messages that are ours, and handles each chat's in their order."""

    open_database: Callable[[], Awaitable[None]]
    db: DatabaseReader
    active: ActiveChats
    access: SceneAccess
    dispatcher: CommandDispatcher
    moves: MoveActions
    sight: Sight
    outbox: Outbox
    env: Environment

    def __post_init__(self) -> None:
        self.tasks = BackgroundTasks()
        self._starting: asyncio.Task[None] | None = None
        self._is_closed = False
        self._rate = MessageRateLimit(self.env.now)
        self._backlog = MessageBacklog(self.tasks)
        self._seen: FIFOCache[tuple[str, str], bool] = FIFOCache(REMEMBERED_MESSAGES)
        # A recall can overtake a message that MaiBot is still transcribing.
        self._recalled: FIFOCache[tuple[str, str], bool] = FIFOCache(REMEMBERED_MESSAGES)

    def start(self) -> None:
        """Open in the background, as a migration may take a while. Messages wait for it."""

        async def open_or_log() -> None:
            try:
                await self.open_database()
            except StorageError as error:
                logger.error("{}", error.text.render(self.env.language))

        self._starting = self.tasks.start(open_or_log())

    async def close(self, grace: float) -> None:
        self._is_closed = True
        await self.tasks.cancel(grace)

    async def receive(self, message: IncomingMessage) -> bool:
        """Whether the message is ours. It only decides and stores: answers come later."""
        if self._starting and not self._starting.done():
            await asyncio.wait([self._starting], timeout=DECIDE_SECONDS)
        chat = replace(message.chat, name=storable(message.chat.name))
        message = replace(message, chat=chat, text=storable(message.text).strip())
        if self._is_closed or not self.env.settings.plugin.enabled:
            return False
        if (line := command_line(message.text)) is not None:
            self._take_command(message, line)
            return True
        if self._may_be_for_import(message):
            self.outbox.say_once(chat, Text("scene.file_hint"), seconds=10)
            return True
        if message.text.startswith(("/", "／")) and not message.text.startswith(ASIDES):
            return False  # Another plugin's command.
        if message.recalled_id:
            self._recalled[chat.id, message.recalled_id] = True
        return self._is_allowed(message) and await self._take_talk(message)

    def _take_command(self, message: IncomingMessage, line: str) -> None:
        if not self._is_allowed(message, for_a_group=is_whisper(line)):
            self.outbox.say_once(message.chat, Text("command.not_allowed"))
        elif (key := (message.chat.id, message.id)) not in self._seen:
            self._seen[key] = True
            with self._explaining(message.chat):
                self._rate.count_command(message, line)
                self._backlog.add(message, partial(self._run, message, line), admits(line))

    async def _take_talk(self, message: IncomingMessage) -> bool:
        """What is no move must not keep MaiBot waiting behind a slow command, nor be lost to it."""
        waiting = self._backlog.waiting(message.chat)
        if message.chat.id not in self.active and not any(waiting):
            return False
        with self._explaining(message.chat):
            task = self._backlog.add(message, partial(self._talk, message))
            if not waiting or any(waiting) or await self._seems_a_move(message):
                await asyncio.wait([task], timeout=DECIDE_SECONDS)
            if task.done():
                return task.cancelled() or task.result()
            return await self._seems_a_move(message) or not task.cancel()
        return self._is_addressed(message)

    async def _run(self, message: IncomingMessage, line: str) -> bool:
        with self._explaining(message.chat, once=False):
            row, args = parse(line)
            await self.open_database()
            async with self.access.enter(message.chat, message.sender) as actor:
                self.outbox.say(message.chat, await self.dispatcher.run(actor, message, row, args))
                self.moves.send_owed_reply(actor)
        return True

    async def _talk(self, message: IncomingMessage) -> bool:
        chat = message.chat
        # If the database fails, we only know whether the bot was addressed.
        is_ours = self._is_addressed(message)
        with self._explaining(chat):
            await self.open_database()
            async with self.access.enter(chat, message.sender) as actor:
                is_ours = await self._is_move(actor.scene, message)
                if message.recalled_id:
                    return await self._withdraw(actor, message) or is_ours
                is_recalled = (chat.id, message.id) in self._recalled
                if is_ours and not (is_recalled or message.text.startswith(ASIDES)):
                    await self._play(actor, message)
        return is_ours

    async def _play(self, actor: Actor, message: IncomingMessage) -> None:
        chat, move_id = message.chat, message.id
        text = message.text.removeprefix(self._prefix_of(message)).strip()
        if line := dice_line(message.text) or dice_line(text):
            self._rate.count(message.sender)
            self.outbox.say(chat, await self.dispatcher.run(actor, message, *parse(line)))
            return
        if is_other_dice(text):
            self.outbox.say_once(chat, Text("dice.not_ours"))
            return
        # In a group, a picture with no word and no mention is only chat.
        has_picture = message.has_picture and (bool(text) or self._is_addressed(message))
        if message.has_voice and not text:
            self.outbox.say_once(chat, Text("scene.deaf"), seconds=VOICE_NOTE_SECONDS)
        elif message.to_bot and message.quoted_id and not (text or has_picture):
            move_id, text = await self._quoted_move(actor.scene, message)
        if text or has_picture:
            self._rate.count(message.sender)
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

    async def _withdraw(self, actor: Actor, notice: IncomingMessage) -> bool:
        """Whether what was recalled is a move."""
        post = await posts.standing(self.db, actor.scene.id, notice.recalled_id)
        if post and (said := await self.moves.withdraw(actor, post)):
            self.outbox.say_once(notice.chat, said, seconds=60)
        return post is not None

    async def _seems_a_move(self, message: IncomingMessage) -> bool:
        """By the scene as it is stored, before the chat's earlier messages have been handled."""
        if message.recalled_id:
            return True
        with suppress(StorageError):
            scene = await scene_for(self.db, message.chat, message.sender.id)
            return scene is not None and await self._is_move(scene, message)
        return self._is_addressed(message)

    @contextmanager
    def _explaining(self, chat: Chat, *, once: bool = True) -> Iterator[None]:
        try:
            yield
        except Exception as error:
            if once and isinstance(error, LastingRefusal | StorageError):
                self.outbox.say_once(chat, notice_of(error), seconds=60)
            else:
                self.outbox.say(chat, notice_of(error))

    def _is_allowed(self, message: IncomingMessage, *, for_a_group: bool = False) -> bool:
        """An operator may always play in private, which is where a set-up is made."""
        access, chat, sender = self.env.settings.access, message.chat, message.sender
        in_chat = not access.chats or is_listed(chat.id, access.chats)
        in_chat |= for_a_group and not chat.is_group  # Then it is the group that must be listed.
        if sender.is_operator:
            return in_chat or not chat.is_group
        return in_chat and (not access.players or is_listed(sender.id, access.players))

    def _prefix_of(self, message: IncomingMessage) -> str:
        """The prefix for moves in a group, if the message has it."""
        prefix = self.env.settings.play.prefix
        return prefix if message.chat.is_group and message.text.startswith(prefix) else ""

    def _is_addressed(self, message: IncomingMessage) -> bool:
        return message.to_bot or not message.chat.is_group or bool(self._prefix_of(message))

    async def _is_move(self, scene: Scene, message: IncomingMessage) -> bool:
        """A player who has joined need not address the bot."""
        if self._is_addressed(message):
            return scene.is_on
        if message.to_other or not scene.is_on:
            return False
        seats = await players.seats(self.db, scene.id)
        since = self.env.now().timestamp() - players.JOIN_SECONDS
        joined = {seat.player.id for seat in seats if seat.joined and seat.active_at > since}
        return message.sender.id in joined or bool(dice_line(message.text))

    def _may_be_for_import(self, message: IncomingMessage) -> bool:
        is_heeded = not message.chat.is_group or message.chat.id in self.active
        looks_ours = message.file_name.lower().endswith(HINTED_SUFFIXES)
        return looks_ours and message.sender.is_operator and is_heeded
