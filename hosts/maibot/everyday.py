"""MaiBot's own chat and its knowledge of people, through its SDK."""

import asyncio
import re
from collections.abc import Callable, Mapping
from typing import Any

from maibot_sdk.context import PluginContext

from ...scene.ports import Chat
from .config import BotConfig

MESSAGES = 30  # The host gives none older than a day.
FACTS = 5
SEARCH_SECONDS = 2  # It may wait for an embedding model, and must not cost us the other facts.

_FOUND = "你知道这些知识: "  # Then a numbered list. Any other answer says that nothing is known.
_NUMBERED = re.compile(r"^\d+\. (.+)", re.MULTILINE)
_POINT = re.compile(r"[^:]*:(.+):[\d.]+", re.DOTALL)  # Category, fact and weight.


class MaiBotEveryday:
    """The everyday port in MaiBot. A temporary session has no stream of its own, and is skipped."""

    def __init__(self, ctx: PluginContext, config: Callable[[], BotConfig]) -> None:
        self._ctx = ctx
        self._config = config

    async def recent_chat(self, chat: Chat, until: float) -> list[tuple[str, str]]:
        if not (stream_id := chat.address.get("stream_id")):
            return []
        said: list[tuple[str, str]] = []
        for message in _listed(await self._ctx.message.get_recent(stream_id, MESSAGES)):
            info = message["message_info"]
            user, extra = info["user_info"], info.get("additional_config") or {}
            # Some connectors file a temporary session's messages under the group.
            is_misfiled = chat.is_group and extra.get("napcat_message_type") == "private"
            if extra.get("maisaka_context_cleared"):  # By MaiBot's `/clear`.
                said.clear()
            elif _is_talk(message) and not is_misfiled and float(message["timestamp"]) <= until:
                name = user.get("user_cardname") or user.get("user_nickname") or ""
                said.append((name, message["processed_plain_text"]))
        return said

    async def facts(self, chat: Chat) -> list[str]:
        if not chat.address.get("stream_id"):
            return []
        person = await self._ctx.person.get_id(chat.address["platform"], chat.address["user_id"])
        if not (person and isinstance(person, str)):
            return []
        points = _listed(await self._ctx.person.get_value(person, "memory_points"))
        noted = [found[1] if (found := _POINT.fullmatch(p)) else p for p in map(str, points)]
        return list(dict.fromkeys([*await self._remembered(chat, person), *reversed(noted)]))

    async def tell(self, chat: Chat, text: str) -> bool:
        """As a note that cannot be replied to: MaiBot neither stores one nor learns from it."""
        stream_id = chat.address.get("stream_id")
        if not stream_id or (self._config().mixes_private_chats and not chat.is_group):
            return False
        segments = [{"type": "text", "content": text}]
        return bool((await self._ctx.maisaka.context.append(stream_id, segments))["success"])

    async def _remembered(self, chat: Chat, person: str) -> list[str]:
        """From long-term memory. The SDK's own method cannot keep a search to a chat or person."""
        scope = {"chat_id": chat.address["stream_id"], "user_id": chat.address["user_id"]}
        search = self._ctx.call_capability(
            "knowledge.search", None, query=chat.name, limit=FACTS, person_id=person, **scope
        )
        try:
            found = str(await asyncio.wait_for(search, SEARCH_SECONDS))
        except TimeoutError:
            return []
        return _NUMBERED.findall(found.removeprefix(_FOUND)) if found.startswith(_FOUND) else []


def _is_talk(message: Mapping[str, Any]) -> bool:
    is_other = message.get("is_notify") or message.get("is_command")
    return bool(message.get("processed_plain_text")) and not is_other


def _listed(answer: object) -> list[Any]:
    """A call that fails answers with a dict."""
    return answer if isinstance(answer, list) else []
