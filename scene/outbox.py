"""Send to chats: in order, in as few messages as QQ allows, less the host's banned words."""

import asyncio
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from html import unescape
from weakref import WeakValueDictionary

import nh3

from ..db.database import StorageError
from ..errors import UserError
from ..log import logger
from ..messages import Text, render
from ..settings import Settings
from .answer_html import list_sheet
from .ports import Chat, ChatFile, Host
from .reply import split_message, without_pings
from .tasks import BackgroundTasks

QUIET_SECONDS = 300


@dataclass(frozen=True)
class PictureAnswer:
    """HTML to send as an image, with the text that goes if that cannot be done."""

    html: str
    text: "Answer"


Answer = Text | str | PictureAnswer | Sequence[Text | str] | None  # A sequence is lines.


def notice_of(error: Exception) -> Text:
    """What to tell the chat about a failure. One that only the owner can mend is logged too."""
    if isinstance(error, StorageError):
        logger.error("{}", error)
    if isinstance(error, UserError):
        return error.text
    logger.opt(exception=error).error("Unexpected failure")
    return Text("scene.unexpected")


class Outbox:
    def __init__(self, settings: Callable[[], Settings], host: Host) -> None:
        self._settings = settings
        self._host = host
        self._turns: WeakValueDictionary[str, asyncio.Lock] = WeakValueDictionary()
        self._quiet_until: dict[tuple[str, str], float] = {}
        self.tasks = BackgroundTasks()

    def say(self, chat: Chat, answer: Answer) -> None:
        """Returns at once. Cancelling the caller does not cut the sending short."""
        if answer:
            self.tasks.start(self._send(chat, answer))

    def say_once(
        self,
        chat: Chat,
        text: Text,
        *,
        cause: str = "",
        seconds: float = QUIET_SECONDS,
        anyway: bool = False,
    ) -> None:
        """For a refusal that every following message would earn as well."""
        now, key = time.monotonic(), (chat.id, cause or text.key)
        self._quiet_until = {key: end for key, end in self._quiet_until.items() if end > now}
        if anyway or key not in self._quiet_until:
            self._quiet_until[key] = now + seconds
            self.say(chat, text)

    async def send_file(self, chat: Chat, file: ChatFile) -> bool:
        async with self._turn_of(chat):
            return await self._host.send_file(chat, file)

    def _turn_of(self, chat: Chat) -> asyncio.Lock:
        return self._turns.setdefault(chat.id, asyncio.Lock())

    async def _send(self, chat: Chat, answer: Answer) -> None:
        async with self._turn_of(chat):
            if self._settings().play.pictures and await self._send_picture(chat, answer):
                return
            text = without_pings(self._written(answer))
            text = _masked(text, await asyncio.to_thread(self._host.banned_spans, text))
            if not await self._send_text(chat, text):
                logger.error("A message to {} was not sent; if long, lower message_chars", chat.id)
                await self._host.send_text(chat, self._written(Text("scene.send_failed")))

    async def _send_text(self, chat: Chat, text: str) -> bool:
        play = self._settings().play
        parts = split_message(text, play.message_chars)
        if len(parts) > play.forward_after and await self._host.send_forward(chat, parts):
            return True
        for part in parts:
            if not await self._host.send_text(chat, part):
                return False
        return True

    async def _send_picture(self, chat: Chat, answer: Answer) -> bool:
        if isinstance(answer, PictureAnswer):
            html = answer.html
        elif isinstance(answer, list):
            html = list_sheet(answer, self._settings().plugin.language)
        else:
            return False
        if not html or await asyncio.to_thread(self._shows_banned_words, html):
            return False
        return await self._host.send_picture(chat, html)

    def _shows_banned_words(self, html: str) -> bool:
        return bool(self._host.banned_spans(unescape(nh3.clean(html, tags=set()))))

    def _written(self, answer: Answer) -> str:
        if isinstance(answer, PictureAnswer):
            return self._written(answer.text)
        lines = [answer] if isinstance(answer, Text | str) else answer or []
        return "\n".join(render(line, self._settings().plugin.language) for line in lines)


def _masked(text: str, spans: list[tuple[int, int]]) -> str:
    characters = list(text)
    for start, end in spans:
        characters[start:end] = "*" * (end - start)
    return "".join(characters)
