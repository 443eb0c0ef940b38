"""Pair a file with its import command. In QQ a file is always a message of its own."""

import time
from collections import deque
from collections.abc import Callable
from dataclasses import dataclass, replace

from ...errors import UserError
from ...library.importing import name_of
from ...scene.ports import ChatFile, IncomingMessage
from ...unicode import folded
from .connector import QQConnector, is_onebot_id

KEPT_SECONDS = 600  # From a file to the command.
AWAITED_SECONDS = 180  # From the command to a file.
MAX_KEPT = 200


@dataclass(frozen=True)
class _Kept:
    message: IncomingMessage
    until: float


class ChatUploads:
    """Remembers which messages had files, and which imports wait for one. It holds no content."""

    def __init__(self, connector: QQConnector, clock: Callable[[], float] = time.monotonic) -> None:
        self._connector = connector
        self._clock = clock
        self._files: deque[_Kept] = deque(maxlen=MAX_KEPT)
        self._commands: deque[_Kept] = deque(maxlen=MAX_KEPT)

    def notice(self, message: IncomingMessage, *, of_all: bool = False) -> IncomingMessage:
        """Remember a file. If an import was waiting for one, the message becomes that command."""
        # A new owner sends a file first, and only then learns to make themselves an operator.
        may_import = of_all or message.sender.is_operator
        if not may_import and (message.chat.is_group or not message.file_name):
            return message
        # A card sent as a photo has lost its data, and its sender needs to be told.
        is_photo = message.has_picture and not message.text and not message.chat.is_group
        commands = self._of(message, self._commands)
        if message.file_name or is_photo:
            if commands:
                self._commands.remove(commands[0])
                return replace(message, text=commands[0].message.text)
            self._files.append(_Kept(replace(message, pictures=()), self._clock() + KEPT_SECONDS))
        elif message.text:
            for command in commands:  # The sender has moved on.
                self._commands.remove(command)
        return message

    async def fetch(self, message: IncomingMessage, name: str) -> ChatFile | None:
        if message.file_name:
            return await self._file_in(message)
        if message.has_picture and not name:
            return None
        if message.quoted_id and not name and (file := await self._quoted(message)):
            return file
        kept = self._of(message, self._files)
        if name:  # A whole one: a part, or a number, may mean a file in the import folder.
            kept = [k for k in kept if k.message.file_name and _is_called(k.message, name)]
        if kept:
            newest = next((k for k in kept if k.message.file_name), kept[0])
            self._files.remove(newest)
            return await self._file_in(newest.message)
        if not name:
            self._commands.append(_Kept(message, self._clock() + AWAITED_SECONDS))
        return None

    async def _quoted(self, message: IncomingMessage) -> ChatFile | None:
        for kept in self._of(message, self._files):
            if kept.message.id == message.quoted_id:
                self._files.remove(kept)
        return await self._connector.fetch_file(message.chat, message.quoted_id)

    async def _file_in(self, message: IncomingMessage) -> ChatFile:
        if not message.file_name:
            raise UserError("cards.no_card_in_picture")
        if file := await self._connector.fetch_file(message.chat, message.id):
            return file
        raise UserError("qq.not_a_file")

    def _of(self, message: IncomingMessage, kept: deque[_Kept]) -> list[_Kept]:
        """Those of this sender in this chat, newest first."""
        now, who = self._clock(), (message.chat.id, message.sender.id)
        fresh = (k for k in reversed(kept) if k.until > now)
        return [k for k in fresh if (k.message.chat.id, k.message.sender.id) == who]


def _is_called(file: IncomingMessage, name: str) -> bool:
    """One that cannot be fetched must not hide its copy in the import folder."""
    return is_onebot_id(file.id) and folded(name_of(file.file_name)) == folded(name_of(name))
