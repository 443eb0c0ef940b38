"""The port to the bot's life outside scenes. The console has none."""

import asyncio
from collections.abc import Awaitable, Sequence
from typing import Protocol, TypeVar

from ..log import logger
from .ports import Chat

HOST_SECONDS = 3

T = TypeVar("T")


class EverydayPort(Protocol):
    """The bot as it chats when no scene is on. Any of these may raise or hang."""

    async def recent_chat(self, chat: Chat, until: float) -> Sequence[tuple[str, str]]:
        """Who said what in this very chat up to that time, the oldest first."""

    async def facts(self, chat: Chat) -> Sequence[str]:
        """What the bot knows of the person in a private chat, wherever it learnt that."""

    async def tell(self, chat: Chat, text: str) -> bool:
        """Put this in the bot's mind in this chat, without making it speak. False if not."""


async def or_else(call: Awaitable[T], instead: T) -> T:
    """No story waits long for the host, or fails with it."""
    try:
        async with asyncio.timeout(HOST_SECONDS):
            return await call
    except Exception as error:  # Its text may quote what was sent.
        logger.warning("The bot's everyday chat is out of reach: {}", type(error).__name__)
        return instead
