"""MaiBot's chats, through its SDK and the QQ connector."""

import asyncio
import time
from base64 import b64encode
from collections import deque
from collections.abc import Awaitable, Callable, Sequence
from typing import Any

from maibot_sdk.context import PluginContext

from ...log import logger
from ...messages import Text
from ...scene.ports import BotPersona, Chat, ChatFile, IncomingMessage, Sender
from ..console import CONSOLE_CHAT
from ..qq.connector import QQConnector, takes_forwards
from ..qq.uploads import ChatUploads
from .config import BotConfig
from .pictures import PictureRenderer

GAP_SECONDS = 0.002
HEAD_START_SECONDS = 0.2  # A send that takes longer no longer holds up those of other chats.
REFUSAL_SECONDS = 5  # A later failure may be the connector giving up on a message that arrives.
RETRY_SECONDS = 0.5
REMEMBERED = 5000
UNRECORDED = {"storage_message": False, "show_log": False}
# The host pays a model to search each message's summary for facts, unless it is brief small talk.
# QQ is sent only the segments, whereas MaiBot's terminal and web chat show the summary.
ON_QQ = {**UNRECORDED, "processed_plain_text": "？"}

Send = Callable[..., Awaitable[Any]]


class MaiBotChat:
    """The chat port in MaiBot: sending, pictures, files and who runs a group."""

    reads_any_path = False

    def __init__(self, ctx: PluginContext, config: BotConfig) -> None:
        self.config = config
        self._ctx = ctx
        self._connector = QQConnector(ctx)
        self._pictures = PictureRenderer(ctx)
        self.uploads = ChatUploads(self._connector)
        self._opened: set[str] = set()
        self._starting = asyncio.Lock()
        # The host does not store our messages, and not every connector says who wrote a quoted one.
        self.sent_ids: deque[str] = deque(maxlen=REMEMBERED)

    @property
    def persona(self) -> BotPersona:
        return self.config.persona

    async def banned_spans(self, text: str) -> list[tuple[int, int]]:
        config = self.config  # A pattern may be slow, but most owners have none.
        return await asyncio.to_thread(config.banned_spans, text) if config.banned else []

    def serves(self, chat: Chat) -> bool:
        return chat.id != CONSOLE_CHAT.id

    async def send_text(self, chat: Chat, text: str) -> bool | None:
        return await self._send(chat, self._ctx.send.hybrid, [_segment("text", text)])

    async def send_forward(self, chat: Chat, parts: Sequence[str]) -> bool | None:
        if not takes_forwards(chat):
            return False
        speaker = {"nickname": self.persona.name, "user_id": chat.address.get("account_id", "")}
        nodes = [{**speaker, "segments": [_segment("text", part)]} for part in parts]
        return await self._send(chat, self._ctx.send.forward, nodes)

    async def send_picture(self, chat: Chat, html: str) -> bool:
        if (image := await self._pictures.draw(html)) is None:
            return False
        return bool(await self._send(chat, self._ctx.send.hybrid, [_segment("image", image)]))

    async def send_image(self, chat: Chat, image: bytes) -> bool:
        segment = _segment("image", b64encode(image).decode())
        return bool(await self._send(chat, self._ctx.send.hybrid, [segment]))

    async def send_file(self, chat: Chat, file: ChatFile) -> bool:
        return await self._connector.send_file(chat, file)

    async def fetch_file(self, message: IncomingMessage, name: str) -> ChatFile | None:
        return await self.uploads.fetch(message, name)

    async def react(self, chat: Chat, message_id: str) -> bool:
        return await self._connector.react(chat, message_id)

    async def is_group_admin(self, chat: Chat, sender: Sender) -> bool:
        return await self._connector.is_group_admin(chat, sender)

    async def check(self) -> list[tuple[bool, Text]]:
        return list(await asyncio.gather(self._connector.check(), self._pictures.check()))

    async def _send(self, chat: Chat, send: Send, content: object) -> bool | None:
        """A refusal is tried once more. A timeout (None) is not: the message could come twice."""
        sent = await self._attempt(chat, send, content)
        if sent is False:
            await asyncio.sleep(RETRY_SECONDS)
            sent = await self._attempt(chat, send, content)
        return sent

    async def _attempt(self, chat: Chat, send: Send, content: object) -> bool | None:
        stream_id, options = "", ON_QQ if chat.id.startswith("qq:") else UNRECORDED
        try:
            if not (stream_id := await self._stream_id(chat)):
                return False
            # The host names a message by the millisecond it starts in, and loses one of two such.
            async with self._starting:
                began = time.monotonic()
                sending = asyncio.ensure_future(
                    send(content, stream_id, return_details=True, **options)
                )
                await asyncio.wait([sending], timeout=HEAD_START_SECONDS)
                await asyncio.sleep(GAP_SECONDS)
            result = await sending
        except Exception as error:  # The host's RPCError cannot be imported from the SDK.
            logger.warning("Sending to {} failed: {}", chat.id, error)
            return None if stream_id else False
        if result["message_id"]:
            self.sent_ids.append(result["message_id"])
        if result["sent"]:
            return True
        self._opened.discard(stream_id)
        return False if time.monotonic() - began < REFUSAL_SECONDS else None

    async def _stream_id(self, chat: Chat) -> str:
        """The host's name for a chat; empty if it knows none."""
        address = dict(chat.address)
        if not (stream_id := address.pop("stream_id", "")):
            return await self._found_stream_id(chat)
        # Our hook stops a message before the host has made a stream for its chat.
        if stream_id not in self._opened:
            await self._ctx.chat.open_session(**address)
            self._opened.add(stream_id)
        return stream_id

    async def _found_stream_id(self, chat: Chat) -> str:
        """For a chat not heard from since format 4, or a member who has written only in a group."""
        platform, *_, number = chat.id.split(":", 2)
        if chat.is_group:
            stream = await self._ctx.chat.get_stream_by_group_id(number, platform)
        else:
            route = {key: chat.address.get(key, "") for key in ("account_id", "scope")}
            stream = await self._ctx.chat.get_stream_by_user_id(number, platform)
            stream = stream or await self._ctx.chat.open_session(
                platform, "private", user_id=number, **route
            )
        return str((stream or {}).get("stream_id", ""))


def _segment(kind: str, content: str) -> dict[str, str]:
    return {"type": kind, "content": content}
