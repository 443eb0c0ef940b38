"""The texts that connectors and MaiBot put in the place of what was not typed."""

import re

_FILE = re.compile(r"\[文件\] .{1,255}?(?:，大小: \d+|\.\w{1,8}\b(?=，链接|$))(?:，链接: \S+)?")
_FILE_DETAILS = re.compile(r"，(?:大小|链接): .*")
_VOICE = re.compile(r"\[(?:voice|语音|语音消息(?:，转录失败)?|语音: (?P<words>.*))\]", re.DOTALL)
_MEDIA = re.compile(
    r"\[(?:emoji|forward|unsupported|xml|share|json|文件|视频)\]|\[视频\] (?:文件|大小): .*"
)
_SHARED_CARD = re.compile(
    r"""\[[^\]\n]{1,40}\].*[ ]链接:[ ]\S+  # The tag is the name of any app.
    | \[(?:json|卡片|赠送礼物):.*\].*
    | \[(?:小程序|卡片消息|图文分享|音乐分享|推荐(?:联系人|好友|群聊)|群(?:公告|相册|名片)
        |QQ(?:收藏|空间)|频道帖子|一起听歌|赠送礼物)\].*
    | \[位置\](?:[ ].*[ ]·[ ].*)?""",
    re.DOTALL | re.VERBOSE,
)


def file_name_in(text: str) -> str:
    return _FILE_DETAILS.sub("", text.removeprefix("[文件] ")) if _FILE.fullmatch(text) else ""


def transcript_in(text: str) -> str | None:
    """None if the text stands for no voice message, and empty if nobody made out its words."""
    match = _VOICE.fullmatch(text)
    return (match["words"] or "").strip() if match else None


def is_media(text: str) -> bool:
    return _MEDIA.fullmatch(text) is not None


def is_shared_card(text: str) -> bool:
    return _SHARED_CARD.fullmatch(text) is not None
