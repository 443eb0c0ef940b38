"""MaiBot's chats, through its SDK and the QQ connector."""

import asyncio
from collections.abc import Sequence

from maibot_sdk.context import PluginContext

from ...messages import Text
from ...scene.ports import (
    BotPersona,
    Chat,
    ChatFile,
    IncomingMessage,
    Sender,
)
from ..qq.connector import QQConnector
from ..qq.uploads import ChatUploads
from .config import BotConfig
from .pictures import PictureRenderer
from .sending import MessageSender


class MaiBotChat:
    """The chat port in MaiBot: sending, pictures, files and who runs a group."""

    reads_any_path = False

    def __init__(self, ctx: PluginContext, config: BotConfig) -> None:
        self.config = config
        self._ctx = ctx
        self._connector = QQConnector(ctx)
        self._painter = PictureRenderer(ctx)
        self.sending = MessageSender(ctx)
        self.uploads = ChatUploads(self._connector)

    @property
    def persona(self) -> BotPersona:
        return self.config.persona

    async def banned_spans(self, text: str) -> list[tuple[int, int]]:
        config = self.config  # A pattern may be slow, but most owners have none.
        return await asyncio.to_thread(config.banned_spans, text) if config.banned else []

    async def send_text(self, chat: Chat, text: str) -> bool:
        return await self.sending.send(chat, self._ctx.send.text, text)

    async def send_forward(self, chat: Chat, parts: Sequence[str]) -> bool:
        speaker = {"nickname": self.persona.name, "user_id": chat.address["account_id"]}
        nodes = [{**speaker, "segments": [{"type": "text", "content": part}]} for part in parts]
        return await self.sending.send(chat, self._ctx.send.forward, nodes)

    async def send_picture(self, chat: Chat, html: str) -> bool:
        image = await self._painter.draw(html)
        return image is not None and await self.sending.send(chat, self._ctx.send.image, image)

    async def send_file(self, chat: Chat, file: ChatFile) -> bool:
        return await self._connector.send_file(chat, file)

    async def fetch_file(self, message: IncomingMessage, name: str) -> ChatFile | None:
        return await self.uploads.fetch(message, name)

    async def is_group_admin(self, chat: Chat, sender: Sender) -> bool:
        return await self._connector.is_group_admin(chat, sender)

    async def check(self) -> list[tuple[bool, Text]]:
        connected, drawing = await asyncio.gather(
            self._connector.is_connected(), self._painter.check()
        )
        thrifty = not self.config.extracts_facts
        return [
            (connected, Text("doctor.connector" if connected else "doctor.no_connector")),
            drawing,
            (thrifty, Text("doctor.no_hidden_call" if thrifty else "doctor.hidden_call")),
        ]
