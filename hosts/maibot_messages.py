"""Read a message as MaiBot's hook hands it over."""

import re
from collections.abc import Callable, Mapping
from typing import Any

from ..scene.ports import Chat, Incoming, Sender

# The QQ connector turns these into text segments.
_FILE = re.compile(r"\[文件\] .*")
_FACE = re.compile(r"\[表情[:：][^\]]*\]")


def read_message(message: Mapping[str, Any], is_operator: Callable[[str], bool]) -> Incoming:
    """Only the text segments count: the flattened text would run a quoted command again."""
    info, platform = message["message_info"], str(message["platform"]).lower()
    user, group = info["user_info"], info.get("group_info")
    bot = str(message.get("account_id") or (info.get("additional_config") or {}).get("self_id"))
    words, addressed, kinds, quoted_id = [], set(), set(), ""
    for segment in message["raw_message"]:
        kind, data = segment["type"], segment["data"]
        if kind == "text" and _FILE.fullmatch(data):
            kind = "file"
        elif kind == "text":
            words.append(_FACE.sub("", data))
        elif kind == "at":
            addressed.add(str(data["target_user_id"]))
            if str(data["target_user_id"]) != bot and "".join(words).strip():
                words.append(
                    data.get("target_user_cardname") or data.get("target_user_nickname") or ""
                )
        elif kind == "reply":
            addressed.add(str(data.get("target_message_sender_id")))
            quoted_id = str(data["target_message_id"])
        kinds.add(kind)
    sender_id = f"{platform}:{user['user_id']}"
    name = user.get("user_cardname") or user.get("user_nickname") or str(user["user_id"])
    address = {
        "stream_id": message["session_id"],
        "platform": message["platform"],
        "chat_type": "group" if group else "private",
        "user_id": "" if group else str(user["user_id"]),
        "group_id": str(group["group_id"]) if group else "",
        "account_id": message.get("account_id") or "",
        "scope": message.get("scope") or "",
    }
    chat_id = f"{platform}:{address['chat_type']}:{address['group_id'] or address['user_id']}"
    chat_name = (group.get("group_name") or address["group_id"]) if group else name
    return Incoming(
        id=str(message["message_id"]),
        chat=Chat(chat_id, chat_name, bool(group), address),
        sender=Sender(sender_id, name, is_operator(sender_id)),
        text="" if message.get("is_notify") else "".join(words).strip(),
        to_bot=bot in addressed,
        to_other=bool(addressed - {bot}),
        quoted_id=quoted_id,
        has_picture="image" in kinds,
        has_file="file" in kinds,
    )
