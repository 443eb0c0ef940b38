"""MaiBot as the host, through its SDK."""

import asyncio
from collections.abc import Mapping, Sequence
from typing import Any

from maibot_sdk.context import PluginContext

from ...assembler.blocks import Message
from ...log import logger
from ...messages import Text
from ...scene.ports import (
    BotPersona,
    Chat,
    ChatFile,
    Completion,
    Embeddings,
    Failure,
    IncomingMessage,
    ModelError,
    Sender,
)
from ..qq.connector import QQConnector
from ..qq.uploads import ChatUploads
from .config import BotConfig
from .pictures import PictureRenderer
from .sending import MessageSender

EMBED_SECONDS = 120

# The host replaces the provider's error with a sentence of its own, which differs by status.
_FAILURES: dict[Failure, tuple[str, ...]] = {
    # Whoever stopped waiting, the host or a relay, the model may still be writing.
    "timeout": ("超时", "timeout", "time-out", "timed out", "code: 504", "code: 524"),
    "task": ("未找到名为", "没有可用的模型"),
    "key": ("API-Key", "余额不足", "拒绝访问"),
    "rate": ("过于频繁",),
    "refused": ("参数不正确", "Not Found", "请求体过大", "帧大小", "Error code: 4"),
    "empty": ("为空", "空回复"),
    "network": ("连接异常", "Connection"),
}


class MaiBotHost:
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

    def banned_spans(self, text: str) -> list[tuple[int, int]]:
        return self.config.banned_spans(text)

    async def generate(
        self,
        messages: Sequence[Message],
        *,
        task: str,
        model: str,
        params: Mapping[str, Any],
        timeout: float,
    ) -> Completion:
        try:
            result = await self._ctx.llm.generate(
                _for_host(messages),
                task_name=task,
                model_name=model,
                temperature=params.get("temperature"),
                max_tokens=params.get("max_tokens"),
                timeout_ms=int(timeout * 1000),
            )
        except Exception as error:  # The host's RPCError cannot be imported from the SDK.
            raise ModelError(_failure(str(error))) from error
        if not result.get("success"):
            raise ModelError(_failure(str(result.get("error"))))
        return Completion(
            result["response"],
            result.get("model_name") or "",
            result.get("prompt_tokens") or 0,
            result.get("completion_tokens") or 0,
        )

    async def embed(self, texts: Sequence[str]) -> Embeddings | None:
        try:
            answer = await self._ctx.llm.embed(texts=list(texts), timeout_ms=EMBED_SECONDS * 1000)
        except Exception as error:
            logger.warning("Embedding failed: {}", error)
            return None
        results = answer.get("results") or []
        models = {result["model_name"] for result in results}
        if len(models) != 1:  # A task with several models may answer with a mix.
            return None
        return Embeddings(models.pop(), [result["embedding"] for result in results])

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


def _failure(cause: str) -> Failure:
    said = cause.lower()
    kinds = (kind for kind, signs in _FAILURES.items() if any(s.lower() in said for s in signs))
    return next(kinds, "server")


def _for_host(messages: Sequence[Message]) -> list[dict[str, Any]]:
    """The host drops names, fails on an empty message, and joins assistant messages with no gap."""
    sent: list[dict[str, Any]] = []
    for message in (message for message in messages if message["content"]):
        if sent and message["role"] == sent[-1]["role"] == "assistant":
            sent[-1]["content"] += f"\n\n{message['content']}"
        else:
            sent.append({"role": message["role"], "content": message["content"]})
    return sent
