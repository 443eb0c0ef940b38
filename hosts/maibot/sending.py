"""Get a message past the quirks of MaiBot's sending."""

import asyncio
import time
from collections import deque
from collections.abc import Awaitable, Callable
from typing import Any

from maibot_sdk.context import PluginContext

from ...log import logger
from ...scene.ports import Chat

GAP_SECONDS = 0.002
HEAD_START_SECONDS = 0.2  # A send that takes longer no longer holds up those of other chats.
REFUSAL_SECONDS = 5  # A later failure may be the connector giving up on a message that arrives.
RETRY_SECONDS = 0.5
REMEMBERED = 5000

Send = Callable[..., Awaitable[Any]]


class MessageSender:
    """Sends one message at a time through MaiBot, and remembers the ids of ours."""

    def __init__(self, ctx: PluginContext) -> None:
        self._ctx = ctx
        self._opened: set[str] = set()
        self._starting = asyncio.Lock()
        # The host does not store our messages, and not every connector says who wrote a quoted one.
        self.sent_ids: deque[str] = deque(maxlen=REMEMBERED)

    async def send(self, chat: Chat, send: Send, content: object) -> bool:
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
