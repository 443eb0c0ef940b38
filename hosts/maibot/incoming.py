"""Read a message as MaiBot's hook hands it over."""

import re
from collections.abc import Callable, Container, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from cachetools import FIFOCache

from ...scene.ports import Chat, IncomingMessage, Sender
from ..qq.faces import FACES

REMEMBERED = 500

# The QQ connector writes each of these as a text segment of its own.
_FILE = re.compile(r"\[文件\] .{1,255}?(?:，大小: \d+|\.\w{1,8}\b(?=，链接|$))(?:，链接: \S+)?")
_FILE_DETAILS = re.compile(r"，(?:大小|链接): .*")
_PLACEHOLDER = re.compile(
    r"\[(?:emoji|voice|forward|unsupported|xml|share|json|文件|视频|(?:QQ)?表情(?:[:：][^\]]*)?)\]"
    r"|\[视频\] (?:文件|大小): .*"
)


@dataclass
class _Content:
    words: list[str] = field(default_factory=list)
    addressed: set[str] = field(default_factory=set)
    mentioned: list[str] = field(default_factory=list)
    quoted_id: str = ""
    has_picture: bool = False
    file_name: str = ""


class MessageReader:
    """Reads MaiBot's messages. It can have several accounts, and two may be in one group."""

    def __init__(self, is_operator: Callable[[str], bool], sent_ids: Container[str]) -> None:
        self._is_operator = is_operator
        self._sent_ids = sent_ids
        self._accounts: set[str] = set()
        self._heard: FIFOCache[tuple[str, ...], tuple[str, str]] = FIFOCache(REMEMBERED)

    def read(self, message: Mapping[str, Any]) -> IncomingMessage:
        info, platform = message["message_info"], str(message["platform"]).lower()
        user, extra = info["user_info"], info.get("additional_config") or {}
        bot = str(message.get("account_id") or extra.get("self_id") or "")
        self._accounts.add(f"{platform}:{bot}")
        sender_id = f"{platform}:{user['user_id']}"
        name = user.get("user_cardname") or user.get("user_nickname") or str(user["user_id"])
        at_terminal = platform == "bot_console" and extra.get("is_local_operator") is True
        # A connector can be set to pass on the bot's own messages, which must never be obeyed.
        is_mute = message.get("is_notify") or sender_id in self._accounts
        content = _Content() if is_mute else _content(message["raw_message"], bot)
        if content.quoted_id and content.quoted_id in self._sent_ids:
            content.addressed.add(bot)
        chat, text = _chat(message, name), "".join(content.words).strip()
        said = (chat.id, sender_id, str(message.get("timestamp")), text)
        own_id = str(message["message_id"])
        return IncomingMessage(
            id=self._shared_id(said, bot, own_id) if chat.is_group and text else own_id,
            chat=chat,
            sender=Sender(sender_id, name, at_terminal or self._is_operator(sender_id)),
            text=text,
            to_bot=bot in content.addressed,
            to_other=bool(content.addressed - {bot}),
            quoted_id=content.quoted_id,
            has_picture=content.has_picture,
            file_name=content.file_name,
            mentioned=tuple(f"{platform}:{user}" for user in content.mentioned),
        )

    def _shared_id(self, said: tuple[str, ...], account: str, own_id: str) -> str:
        """Each account has its own id for a message. With one id for all, it plays once."""
        first_account, first_id = self._heard.setdefault(said, (account, own_id))
        return own_id if first_account == account else first_id


def _content(segments: Sequence[Mapping[str, Any]], bot: str) -> _Content:
    """Only the text segments count: the flattened text would run a quoted command again."""
    content = _Content()
    for segment in segments:
        kind, data = segment["type"], segment["data"]
        if kind == "image" or data == "[image]":
            content.has_picture = True
        elif kind == "file":
            content.file_name = str(data.get("name") or "file")
        elif kind == "text" and _FILE.fullmatch(data):
            content.file_name = _FILE_DETAILS.sub("", data.removeprefix("[文件] "))
        elif kind == "text":
            if not (_PLACEHOLDER.fullmatch(data) or data in FACES):
                content.words.append(data)
        elif kind == "at":
            content.addressed.add(target := str(data["target_user_id"]))
            content.mentioned += [target] if target not in (bot, "all") else []
            if target != bot and "".join(content.words).strip():
                name = data.get("target_user_cardname") or data.get("target_user_nickname")
                content.words.append(name or "")
        elif kind == "reply":
            content.quoted_id = str(data["target_message_id"])
            if author := data.get("target_message_sender_id"):  # Unknown if QQ has forgotten it.
                content.addressed.add(str(author))
    return content


def _chat(message: Mapping[str, Any], sender_name: str) -> Chat:
    info = message["message_info"]
    group = info.get("group_info")
    kind = "group" if group else "private"
    number = str(group["group_id"] if group else info["user_info"]["user_id"])
    address = {
        "stream_id": message["session_id"],
        "platform": message["platform"],
        "chat_type": kind,
        "user_id": "" if group else number,
        "group_id": number if group else "",
        "account_id": message.get("account_id") or "",
        "scope": message.get("scope") or "",
    }
    name = (group.get("group_name") or number) if group else sender_name
    return Chat(f"{str(message['platform']).lower()}:{kind}:{number}", name, bool(group), address)
