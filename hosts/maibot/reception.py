"""Ask QQ what was really typed, when a message in a scene could also be a face or a card."""

import asyncio
from collections.abc import Awaitable, Callable, Mapping
from contextlib import suppress
from typing import Any
from weakref import WeakValueDictionary

import regex

from ...scene.ports import IncomingMessage
from .incoming import MessageReader

ASK_SECONDS = 2  # The chat's later messages wait meanwhile.

_DOUBTFUL = regex.compile(r"\[|\p{Extended_Pictographic}\ufe0f?$")


class MessageReception:
    """Reads each chat's messages in their order. Only a doubtful one costs a question."""

    def __init__(
        self,
        reader: MessageReader,
        original: Callable[[str], Awaitable[Mapping[str, Any] | None]],
        is_playing: Callable[[str], bool],
    ) -> None:
        self._reader = reader
        self._original = original
        self._is_playing = is_playing
        self._queues: WeakValueDictionary[str, asyncio.Lock] = WeakValueDictionary()

    async def read(self, message: Mapping[str, Any]) -> IncomingMessage:
        incoming, asking = self._reader.read(message), None
        if _is_doubtful(message) and self._is_playing(incoming.chat.id):
            asking = asyncio.create_task(self._typed(message))  # Now, so that waits do not add up.
        async with self._queues.setdefault(incoming.chat.id, asyncio.Lock()):
            typed = await asking if asking else None
        return incoming if typed is None else self._reader.read(message, typed)

    def has_picture_in_scene(self, message: Mapping[str, Any]) -> bool:
        has_picture = any(segment["type"] == "image" for segment in message["raw_message"])
        return has_picture and self._is_playing(self._reader.read(message).chat.id)

    async def _typed(self, message: Mapping[str, Any]) -> list[str] | None:
        """None if QQ does not say, or answers with another message: ids differ by account."""
        original: Mapping[str, Any] = {}
        with suppress(TimeoutError):
            async with asyncio.timeout(ASK_SECONDS):
                original = await self._original(str(message["message_id"])) or {}
        user = str(message["message_info"]["user_info"]["user_id"])
        segments = original.get("message")
        if not (segments and isinstance(segments, list)):
            return None
        typed = [s["data"].get("text") for s in segments if s.get("type") == "text"]
        is_same = str(original.get("user_id", user)) == user and {*typed} <= {*_texts(message)}
        return typed if is_same else None


def _texts(message: Mapping[str, Any]) -> list[str]:
    return [segment["data"] for segment in message["raw_message"] if segment["type"] == "text"]


def _is_doubtful(message: Mapping[str, Any]) -> bool:
    """A connector can also be set to write a face as an emoji. Only OneBot's ids are numbers."""
    return str(message["message_id"]).lstrip("-").isdigit() and any(
        _DOUBTFUL.match(text) for text in _texts(message)
    )
