"""Read a message as MaiBot's hook hands it over."""

import re
from collections.abc import Callable, Collection, Container, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from cachetools import FIFOCache

from ...scene.ports import Chat, IncomingMessage, IncomingPicture, QuotedLine, Sender
from ..qq.faces import UNNAMED_FACE, is_face
from ..qq.stand_ins import file_name_in, is_media, is_shared_card, transcript_in

REMEMBERED = 500
RECALLS = ("friend_recall", "group_recall")

_OPENING_MENTIONS = re.compile(r"^(?:@\S+\s*)+")
_DESCRIBED = re.compile(r"\[图片：(.*)\]", re.DOTALL)
_BRACKETED = re.compile(r"(\[[^\[\]]*\])")


@dataclass
class _Content:
    words: list[str] = field(default_factory=list)
    addressed: set[str] = field(default_factory=set)
    mentioned: list[str] = field(default_factory=list)
    quoted_id: str = ""
    quoted_author: str = ""
    quoted_text: str = ""
    pictures: list[IncomingPicture] = field(default_factory=list)
    has_voice: bool = False
    has_card: bool = False
    file_name: str = ""


class MessageReader:
    """Reads MaiBot's messages. It can have several accounts, and two may be in one group."""

    def __init__(self, is_operator: Callable[[str], bool], sent_ids: Container[str]) -> None:
        self._is_operator = is_operator
        self._sent_ids = sent_ids
        self._accounts: set[str] = set()
        self._heard: FIFOCache[tuple[str, ...], tuple[str, str]] = FIFOCache(REMEMBERED)
        # By chat and the account's own id: the sender, the id for all accounts, and the words.
        self._lines: FIFOCache[tuple[str, str], tuple[str, str, str]] = FIFOCache(REMEMBERED)

    def read(
        self, message: Mapping[str, Any], typed: Collection[str] | None = None
    ) -> IncomingMessage:
        """`typed` are the text segments that QQ itself has, if it was asked."""
        info, platform = message["message_info"], str(message["platform"]).lower()
        user, extra = info["user_info"], info.get("additional_config") or {}
        bot = str(message.get("account_id") or extra.get("self_id") or "")
        bots = {bot, str(extra.get("self_id") or bot)}  # The official adapter can map its id.
        self._accounts.add(f"{platform}:{bot}")
        is_recall = message.get("is_notify") and extra.get("napcat_notice_type") in RECALLS
        recall = (extra.get("napcat_notice_payload") or {}) if is_recall else {}
        # A recall comes from whoever made it, who may be an admin. We want the author.
        number = str(recall.get("user_id") or _user_id(info))
        sender_id = f"{platform}:{number}"
        name = user.get("user_cardname") or user.get("user_nickname") or number
        at_terminal = platform == "bot_console" and extra.get("is_local_operator") is True
        # A connector can be set to pass on the bot's own messages, which must never be obeyed.
        is_mute = message.get("is_notify") or sender_id in self._accounts
        content = _Content() if is_mute else _content(message["raw_message"], bots, typed)
        if (message.get("is_at") and not is_mute) or (
            content.quoted_id and content.quoted_id in self._sent_ids
        ):
            content.addressed.add(bot)
        chat, text = _chat(message, name), "".join(content.words).strip()
        said = (chat.id, sender_id, str(message.get("timestamp")), text)
        own_id = str(message["message_id"])
        shared_id = self._shared_id(said, bot, own_id) if chat.is_group and text else own_id
        self._lines[chat.id, own_id] = number, shared_id, text
        author, line_id, line = self._lines.get((chat.id, content.quoted_id)) or (
            content.quoted_author,
            content.quoted_id,
            _words_in_preview(content.quoted_text),
        )
        pictures = () if content.has_card else tuple(content.pictures)  # A card has a preview.
        return IncomingMessage(
            id=shared_id,
            chat=chat,
            sender=Sender(sender_id, name, at_terminal or self._is_operator(sender_id)),
            text=text,
            to_bot=bool(content.addressed & bots),
            to_other=bool(content.addressed - bots),
            quoted_id=content.quoted_id,
            has_picture=bool(pictures),
            pictures=pictures,
            file_name=content.file_name,
            has_voice=content.has_voice,
            own_quote=QuotedLine(line_id, line) if author == number and line else None,
            recalled_id=str(recall.get("message_id") or ""),
            mentioned=tuple(f"{platform}:{user}" for user in content.mentioned),
        )

    def _shared_id(self, said: tuple[str, ...], account: str, own_id: str) -> str:
        """Each account has its own id for a message. With one id for all, it plays once."""
        first_account, first_id = self._heard.setdefault(said, (account, own_id))
        return own_id if first_account == account else first_id


def _content(
    segments: Sequence[Mapping[str, Any]], bots: Container[str], typed: Collection[str] | None
) -> _Content:
    """Only the text segments count: the flattened text would run a quoted command again."""
    content = _Content()
    for index, segment in enumerate(segments):
        kind, data = segment["type"], segment["data"]
        if kind == "image" or data == "[image]":
            described = _DESCRIBED.fullmatch(str(data))
            encoded = segment.get("binary_data_base64") or ""
            content.pictures.append(IncomingPicture(encoded, described[1] if described else ""))
        elif kind == "voice" or (kind == "file" and data.get("mime_type") == "voice"):
            content.has_voice = True
            content.words.append(transcript_in(str(data)) or "")
        elif kind == "file":
            content.file_name = str(data.get("name") or "file")
        elif kind == "text":
            near = segments[max(0, index - 1) : index + 2]
            _add_text(content, data, [s["data"] for s in near if s["type"] == "text"], typed)
        elif kind == "at":
            content.addressed.add(target := str(data["target_user_id"]))
            content.mentioned += [target] if target not in bots and target != "all" else []
            if target not in bots and "".join(content.words).strip():
                name = data.get("target_user_cardname") or data.get("target_user_nickname")
                content.words.append(name or "")
        elif kind == "reply":
            content.quoted_id = str(data["target_message_id"])
            content.quoted_text = data.get("target_message_content") or ""
            if author := data.get("target_message_sender_id"):  # Unknown if QQ has forgotten it.
                content.quoted_author = str(author)
                content.addressed.add(str(author))
    return content


def _add_text(
    content: _Content, text: str, neighbours: Sequence[str], typed: Collection[str] | None
) -> None:
    if name := file_name_in(text):
        content.file_name = name
    elif typed is not None and text in typed:
        content.words.append(text)
    elif (transcript := transcript_in(text)) is not None:
        content.has_voice = True
        content.words.append(transcript)
    elif is_shared_card(text):
        content.has_card = True
    elif typed is None and not (is_media(text) or is_face(text, neighbours)):
        content.words.append(UNNAMED_FACE.sub("", text))  # The official adapter's are inline.


def _words_in_preview(preview: str) -> str:
    """For a quoted line that we no longer remember. Its segments have been run together."""
    if file_name_in(preview) or is_shared_card(preview) or is_media(preview):
        return ""
    pieces = _BRACKETED.split(_OPENING_MENTIONS.sub("", preview.strip()))
    segments = [{"type": "text", "data": piece} for piece in pieces if not is_face(piece)]
    return "".join(word for s in segments for word in _content([s], (), None).words).strip()


def _user_id(info: Mapping[str, Any]) -> str:
    """The official adapter lets anyone bind any QQ number, so only its OpenID says who this is."""
    open_id = (info.get("additional_config") or {}).get("qq_official_user_openid")
    return str(open_id or info["user_info"]["user_id"])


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
    chat_id = f"{str(message['platform']).lower()}:{kind}:{number if group else _user_id(info)}"
    return Chat(chat_id, name, bool(group), address)
