"""Send to chats: in order, in as few messages as QQ allows, less the host's banned words."""

import asyncio
import time
from collections.abc import Awaitable, Callable, Sequence
from dataclasses import dataclass, field
from html import unescape
from weakref import WeakValueDictionary

import nh3

from ..db.faults import StorageError
from ..errors import UserError
from ..library.importing.names import export_name
from ..log import logger
from ..messages import Language, Text, render
from ..settings import Environment
from .answer_html import list_sheet
from .exports import KEPT_DAYS, ExportFolder
from .ports import Chat, ChatFile, ChatPort
from .reply import split_message, without_pings
from .reply.links import without_links
from .reply.markers import WithTrueRolls, escape_rolls
from .tasks import BackgroundTasks

QUIET_SECONDS = 300
SHORT_MESSAGE_CHARS = 300  # What is tried when a longer message is refused.


@dataclass(frozen=True)
class PictureAnswer:
    """HTML to send as an image, with the text that goes if that cannot be done."""

    html: str
    text: "Answer"


class OneLineAnswer(str):
    """A line for a program to read, which is cut only where the chat refuses it whole."""


Answer = Text | str | PictureAnswer | Sequence[Text | str] | None  # A sequence is lines.


def written(answer: Answer, language: Language) -> str:
    if isinstance(answer, PictureAnswer):
        return written(answer.text, language)
    lines = [answer] if isinstance(answer, Text | str) else answer or []
    exact = WithTrueRolls | OneLineAnswer  # Any other may quote a player or the model.
    return "\n".join(
        line if isinstance(line, exact) else escape_rolls(render(line, language)) for line in lines
    )


def notice_of(error: Exception) -> Text:
    """What to tell the chat about a failure. One that only the owner can mend is logged too."""
    if isinstance(error, StorageError):
        logger.error("{}", error)
    if isinstance(error, UserError):
        return error.text
    logger.opt(exception=error).error("Unexpected failure")
    return Text("scene.unexpected")


@dataclass
class Outbox:
    """Sends every answer and reply, each chat's in order."""

    env: Environment
    host: ChatPort
    background: BackgroundTasks
    exports: ExportFolder
    tasks: BackgroundTasks = field(default_factory=BackgroundTasks)  # Those that send.
    _locks: WeakValueDictionary[str, asyncio.Lock] = field(default_factory=WeakValueDictionary)
    _quiet_until: dict[tuple[str, str], float] = field(default_factory=dict)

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

    def say_later(self, chat: Chat, work: Awaitable[Answer]) -> None:
        """For slow work, which must not hold up the chat's other messages."""

        async def answer() -> None:
            try:
                self.say(chat, await work)
            except Exception as error:
                self.say(chat, notice_of(error))

        self.background.start(answer())

    def show(self, chat: Chat, image: Callable[[], Awaitable[bytes]]) -> None:
        """Send an image, if there is one, before all that is said later. Nothing depends on it."""

        async def send() -> None:
            async with self._lock_of(chat):
                try:
                    if data := await image():
                        await self.host.send_image(chat, data)
                except Exception as error:
                    logger.warning("An image for {} was not sent: {}", chat.id, error)

        if self.env.settings.play.pictures:
            self.tasks.start(send())

    async def hand_over(self, chat: Chat, file: ChatFile) -> Text:
        """Send a file to the chat, or where that cannot be done leave it in the data folder."""
        name = export_name(file.name)
        async with self._lock_of(chat):
            if await self.host.send_file(chat, ChatFile(name, file.data)):
                return Text("command.file_sent", name=name)
        name = await self.exports.leave(name, file.data, self.env.now())
        said = Text("command.file_left", name=name)
        if self.host.reads_any_path:
            said = Text("command.file_at", path=self.exports.path / name)
        return Text("stories.file_expires", said=said, days=KEPT_DAYS)

    def _lock_of(self, chat: Chat) -> asyncio.Lock:
        return self._locks.setdefault(chat.id, asyncio.Lock())

    async def deliver(self, chat: Chat, text: str) -> str:
        """Send a text now, after those before it. Returns what the chat refused."""
        async with self._lock_of(chat):
            rest = await self._send_text(chat, allowed := self._allowed(chat, text))
        return text if rest == allowed else rest

    def _allowed(self, chat: Chat, text: str) -> str:
        """A group gets no links, whatever part of a reply or of the state holds them."""
        mark = Text("state.link").render(self.env.language)
        return without_links(text, mark) if chat.is_group else text

    async def _send(self, chat: Chat, answer: Answer) -> None:
        async with self._lock_of(chat):
            if self.env.settings.play.pictures and await self._send_picture(chat, answer):
                return
            limit = len(answer) if isinstance(answer, OneLineAnswer) else 0
            text = self._allowed(chat, written(answer, self.env.language))
            if await self._send_text(chat, text, limit and len(text)):
                await self.host.send_text(chat, Text("scene.send_failed").render(self.env.language))

    async def _send_text(self, chat: Chat, text: str, limit: int = 0) -> str:
        """Returns what was refused. A send that timed out may have arrived, and is not repeated."""
        play, clean = self.env.settings.play, without_pings(text)
        clean = _masked(clean, await self.host.banned_spans(clean))
        parts = split_message(clean, limit or play.message_chars)
        if (
            len(parts) > play.forward_after
            and await self.host.send_forward(chat, parts) is not False
        ):
            return ""
        start = 0
        for part in parts:
            start = clean.index(part, start)
            if await self.host.send_text(chat, part) is False:
                if len(part) > SHORT_MESSAGE_CHARS:
                    return await self._send_text(chat, text[start:], SHORT_MESSAGE_CHARS)
                logger.error("A message to {} was refused", chat.id)
                return text[start:]
            start += len(part)
        return ""

    async def _send_picture(self, chat: Chat, answer: Answer) -> bool:
        if isinstance(answer, PictureAnswer):
            html = answer.html
            words = html and unescape(await asyncio.to_thread(nh3.clean, html, tags=set()))
        elif isinstance(answer, list):
            html, words = list_sheet(answer, self.env.language)
        else:
            return False
        if not html or self._allowed(chat, words) != words or await self.host.banned_spans(words):
            return False
        return await self.host.send_picture(chat, html)


def _masked(text: str, spans: list[tuple[int, int]]) -> str:
    characters = list(text)
    for start, end in spans:
        characters[start:end] = "*" * (end - start)
    return "".join(characters)
