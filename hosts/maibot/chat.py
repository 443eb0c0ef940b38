"""MaiBot's chats, through its SDK and the QQ connector."""

import asyncio
import time
from collections import deque
from collections.abc import Awaitable, Callable, Sequence
from typing import Any

from maibot_sdk.context import PluginContext

from ...log import logger
from ...messages import Text
from ...scene.ports import BotPersona, Chat, ChatFile, IncomingMessage, Sender
from ..qq.connector import QQConnector
from ..qq.uploads import ChatUploads
from .config import BotConfig
from .pictures import PictureRenderer

GAP_SECONDS = 0.002
HEAD_START_SECONDS = 0.2  # A send that takes longer no longer holds up those of other chats.
REFUSAL_SECONDS = 5  # A later failure may be the connector giving up on a message that arrives.
RETRY_SECONDS = 0.5
REMEMBERED = 5000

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

    async def send_text(self, chat: Chat, text: str) -> bool:
        return await self._send(chat, self._ctx.send.text, text)

    async def send_forward(self, chat: Chat, parts: Sequence[str]) -> bool:
        speaker = {"nickname": self.persona.name, "user_id": chat.address["account_id"]}
        nodes = [{**speaker, "segments": [{"type": "text", "content": part}]} for part in parts]
        return await self._send(chat, self._ctx.send.forward, nodes)

    async def send_picture(self, chat: Chat, html: str) -> bool:
        image = await self._pictures.draw(html)
        return image is not None and await self._send(chat, self._ctx.send.image, image)

    async def send_file(self, chat: Chat, file: ChatFile) -> bool:
        return await self._connector.send_file(chat, file)

    async def fetch_file(self, message: IncomingMessage, name: str) -> ChatFile | None:
        return await self.uploads.fetch(message, name)

    async def is_group_admin(self, chat: Chat, sender: Sender) -> bool:
        return await self._connector.is_group_admin(chat, sender)

    async def check(self) -> list[tuple[bool, Text]]:
        connected, drawing = await asyncio.gather(
            self._connector.is_connected(), self._pictures.check()
        )
        thrifty = not self.config.extracts_facts
        return [
            (connected, Text("doctor.connector" if connected else "doctor.no_connector")),
            drawing,
            (thrifty, Text("doctor.no_hidden_call" if thrifty else "doctor.hidden_call")),
        ]

    async def _send(self, chat: Chat, send: Send, content: object) -> bool:
        """A refusal is tried once more. A timeout is not, since the message could come twice."""
        try:
            sent, seconds = await self._attempt(chat, send, content)
            if not sent and seconds < REFUSAL_SECONDS:
                await asyncio.sleep(RETRY_SECONDS)
                sent, _ = await self._attempt(chat, send, content)
        except Exception as error:  # The host's RPCError cannot be imported from the SDK.
            logger.warning("Sending to {} failed: {}", chat.id, error)
            return False
        return sent

    async def _attempt(self, chat: Chat, send: Send, content: object) -> tuple[bool, float]:
        address = dict(chat.address)
        stream_id = address.pop("stream_id")
        # Our hook stops a message before the host has made a stream for its chat.
        if stream_id not in self._opened:
            await self._ctx.chat.open_session(**address)
            self._opened.add(stream_id)
        # The host names a message by the millisecond it starts in, and loses one of two so named.
        async with self._starting:
            began = time.monotonic()
            sending = asyncio.ensure_future(
                send(content, stream_id, storage_message=False, return_details=True)
            )
            await asyncio.wait([sending], timeout=HEAD_START_SECONDS)
            await asyncio.sleep(GAP_SECONDS)
        result = await sending
        if result["message_id"]:
            self.sent_ids.append(result["message_id"])
        if not result["sent"]:
            self._opened.discard(stream_id)
        return result["sent"], time.monotonic() - began
