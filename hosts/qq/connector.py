"""What only the QQ connector can do: files, reactions, and who runs a group."""

import asyncio
import base64
import re
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import httpx
from maibot_sdk.context import PluginContext

from ...errors import UserError
from ...log import logger
from ...messages import Text
from ...scene.ports import Chat, ChatFile, Sender
from ...tavern.files import check_size

FETCH_SECONDS = 120
MAX_SENT_BYTES = 11 * 2**20  # In base64, it must fit one of the host's 16 MiB frames.
BRIEF_SECONDS = 5  # The chat's other commands wait meanwhile.
OK_FACE = "124"
OFFICIAL_ADAPTER = "mai-with-u.qq-adapter"


def is_onebot_id(text: str) -> bool:
    """A QQ client numbers its chats and messages. QQ's official platform names them."""
    return re.fullmatch(r"-?[0-9]{1,20}", text) is not None


def takes_forwards(chat: Chat) -> bool:
    platform, *_, name = chat.id.split(":", 2)
    return platform != "qq" or is_onebot_id(name)


class QQConnector:
    """Asks the QQ client, through MaiBot's adapter, for what MaiBot itself does not pass on."""

    def __init__(self, ctx: PluginContext) -> None:
        self._ctx = ctx

    async def check(self) -> tuple[bool, Text]:
        if await self._ask("system.get_login_info"):
            return True, Text("doctor.connector")
        if OFFICIAL_ADAPTER in map(str.lower, await self._ctx.component.list_loaded_plugins()):
            return True, Text("doctor.official")
        return False, Text("doctor.no_connector")

    async def is_group_admin(self, chat: Chat, sender: Sender) -> bool:
        who = {**_peer(chat)[1], "user_id": sender.id.partition(":")[2]}
        member = await self._ask("group.get_group_member_info", BRIEF_SECONDS, **who)
        return (member or {}).get("role") in ("owner", "admin")

    async def react(self, chat: Chat, message_id: str) -> bool:
        if not (chat.is_group and is_onebot_id(message_id)):  # Only groups have reactions.
            return False
        # The connector's own call for this refuses SnowLuma's negative ids.
        params = {"message_id": int(message_id), "emoji_id": OK_FACE, "set": True}
        action = {"action_name": "set_msg_emoji_like", "params": params}
        return await self._ask("action.call", BRIEF_SECONDS, **action) is not None

    async def send_file(self, chat: Chat, file: ChatFile) -> bool:
        if len(file.data) > MAX_SENT_BYTES:
            return False
        # Not a path: the QQ client may run on another machine, or in a container.
        content = f"base64://{base64.b64encode(file.data).decode()}"
        kind, peer = _peer(chat)
        params = {**peer, "file": content, "name": file.name}
        return await self._ask(f"file.upload_{kind}_file", params=params) is not None

    async def fetch_file(self, chat: Chat, message_id: str) -> ChatFile | None:
        """The file in a message as QQ itself has it; None if that message holds none.

        The text that MaiBot shows for a file has a link too, but anyone can type such a text.
        """
        if not is_onebot_id(message_id):
            raise UserError("qq.no_files")
        original = await self.original(message_id)
        if not original or not isinstance(original.get("message"), list):
            raise UserError("qq.no_message")
        parts = {segment.get("type"): segment.get("data") for segment in original["message"]}
        if described := parts.get("file"):
            try:
                async with asyncio.timeout(FETCH_SECONDS):
                    content = await self._content(chat, described)
            except TimeoutError:
                raise UserError("qq.too_slow", seconds=FETCH_SECONDS) from None
            return ChatFile(str(described.get("file") or described.get("name") or "file"), content)
        if "onlinefile" in parts:
            raise UserError("qq.online_file")
        if "image" in parts:
            raise UserError("cards.no_card_in_picture")
        return None

    async def original(self, message_id: str) -> dict[str, Any] | None:
        """A message as QQ itself has it."""
        original = await self._ask("message.get_msg", message_id=message_id)
        if not original and message_id.startswith("-"):  # SnowLuma's; that call refuses them.
            params = {"message_id": int(message_id)}
            original = await self._ask("action.call", action_name="get_msg", params=params)
        return original

    async def _content(self, chat: Chat, described: Mapping[str, Any]) -> bytes:
        size = int(described.get("file_size") or 0)
        check_size(size)
        kind, peer = _peer(chat)
        params = {**peer, "file_id": described.get("file_id")}
        if described.get("file_hash"):  # SnowLuma finds a private file by it.
            params["file_hash"] = described["file_hash"]
        # The message's own link may have expired, but not every adapter can give a new one.
        fresh = await self._ask(f"file.get_{kind}_file_url", params=params) or {}
        for url in dict.fromkeys(filter(None, (fresh.get("url"), described.get("url")))):
            if (content := await _download(url)) is not None:
                return content
        # NapCat has no links on some versions of QQ, and then downloads the file itself.
        copy = await self._ask("file.get_file", params={"file_id": params["file_id"]}) or {}
        if (content := await asyncio.to_thread(_read_copy, copy, size)) is None:
            raise UserError("qq.unreachable")
        return content

    async def _ask(self, name: str, seconds: float = 30, /, **args: Any) -> dict[str, Any] | None:
        """The QQ client's data, or None on any failure."""
        try:
            answer = await asyncio.wait_for(
                self._ctx.api.call(f"adapter.napcat.{name}", **args), seconds
            )
        except Exception as error:  # The host's RPCError cannot be imported from the SDK.
            answer = {"success": False, "error": repr(error)}
        if not isinstance(answer, dict):
            return None
        if answer.get("success") is False or answer.get("status") == "failed":
            cause = answer.get("error") or answer.get("wording")
            logger.warning("The QQ connector's {} failed: {}", name, cause)
            return None
        # Whether the data is still in OneBot's envelope differs by call and by adapter.
        return (answer.get("data") or {}) if "retcode" in answer or "data" in answer else answer


def _peer(chat: Chat) -> tuple[str, dict[str, Any]]:
    kind, key = ("group", "group_id") if chat.is_group else ("private", "user_id")
    return kind, {key: chat.id.split(":", 2)[-1]}


async def _download(url: str) -> bytes | None:
    client = await asyncio.to_thread(  # Loading the certificates takes a while.
        httpx.AsyncClient,
        timeout=20,
        follow_redirects=True,
        headers={"Accept-Encoding": "identity"},
    )
    content = bytearray()
    try:
        async with client, client.stream("GET", url) as response:
            response.raise_for_status()
            async for chunk in response.aiter_bytes():
                content += chunk
                check_size(len(content))
    except (httpx.HTTPError, httpx.InvalidURL) as error:
        logger.warning("A download failed: {}", type(error).__name__)  # The link is a secret.
        return None
    return bytes(content)


def _read_copy(copy: Mapping[str, Any], size: int) -> bytes | None:
    try:
        if copy.get("base64"):
            return base64.b64decode(copy["base64"])
        # The path is one on the QQ client's machine, which need not be this one.
        path = Path(copy.get("file") or "")
        return path.read_bytes() if path.is_file() and path.stat().st_size == size else None
    except (OSError, ValueError):
        return None
