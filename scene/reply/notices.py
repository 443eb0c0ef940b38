"""Tell a filter's notice, a stock refusal or a relay's error from a story that looks like one.

A story may quote any of these sentences, so none is enough alone. A notice is known by there being
nothing else: no narration, no speaker and no quotation marks around it.
"""

import re
from functools import partial
from typing import Literal

from .markers import ANY_SECTION
from .refusals import is_refusal
from .service_words import service_words

NoticeKind = Literal["filtered", "key", "rate", "server"]

MAX_NOTICE_CHARS = 1200
MAX_BODY_CHARS = 8000  # Of an error in JSON, and of a page's start.
PLAIN_SHARE = 0.8  # Of a notice's words, those that are a service's.
SIGNED_SHARE = 0.45  # Enough beside a request's id or a status code.

_signs = partial(re.compile, flags=re.IGNORECASE)

# In this order: an error that names a filter or a quota also says "error".
_KINDS: dict[NoticeKind, re.Pattern[str]] = {
    "filtered": _signs(
        r"审核|审查|敏感|违[规禁反法]|不合规|风控|不安全|安全(?:策略|政策|过滤)|内容.{0,8}(?:过滤|拦截|屏蔽|风险)"
        r"|法律法规|content.?(?:filter|polic|management|exists risk|blocked)|moderation|flagged"
        r"|prohibited|safety|inappropriate|sensitive|violat|high risk|recitation|data.?inspection"
        r"|(?:prompt|response|content|output|request|message).{0,20}(?:blocked|filtered)"
    ),
    "key": _signs(
        r"(?:余额|额度|配额|积分).{0,6}(?:不足|用尽|用完|耗尽)|欠费|预扣费|无权|(?:鉴权|认证)失败"
        r"|(?:令牌|密钥|key).{0,6}(?:无效|过期|禁用|错误|不可用|不正确)|无效的?.?(?:令牌|密钥|api)"
        r"|insufficient.?(?:\w+.)?(?:balance|quota|credit|fund)|credit balance|current quota"
        r"|(?:invalid|incorrect|missing).{0,12}(?:key|token)|api.key.{0,12}(?:valid|expired)"
        r"|unauthorized|authentication.?(?:error|fail)|payment required|\b40[123]\b"
    ),
    "rate": _signs(
        r"饱和|限流|频繁|(?:频率|速率|并发|请求数|次数).{0,8}(?:限制|上限|过[高快多]|超)"
        r"|rate.?limit|too many requests|exhausted|quota|usage limit|\b429\b"
    ),
    "server": _signs(
        r"(?:服务器?|系统|网络|网关|接口|上游|渠道|模型|请求|响应|调用|内部|未知|生成|API)"
        r".{0,8}(?:错误|异常|失败|出错|故障|超时|繁忙|过载|维护|不可用|不存在|为空)|可用的?渠道|连接超时"
        r"|稍[后候](?:再试|重试)|error|overloaded|unavailable|bad gateway|timed?.?out"
        r"|try again later|request failed|server is busy|no available|empty response"
        r"|no candidates|context length"
    ),
}
_REQUEST_ID = r"[(（\[]? ?(?:request|trace)[ _-]?id ?[:：=] ?[\w-]++ ?[)）\]]?"
_ENDS_WITH_ID = _signs(rf"{_REQUEST_ID}\Z")
_SIGNED = _signs(
    rf"{_REQUEST_ID}|(?:error|status)[ _]?code\W{{0,3}}[45]\d\d\b|\b[a-z]+_error\b|https?://"
    r"|\A\W{0,4}(?:api|proxy|upstream|openai|gemini|google|claude)[\w ]{0,20}(?:error|错误)"
)
_BODY_START = _signs(
    r"(?:```\w*+\s*+|data: ?"
    r"|[\w \[\]]{0,30}(?:error|returned|错误|失败)[\w \]:：-]{0,30})?\[?\s*+\{"
)
_BODY = _signs(
    r"""\A[^{]*+\{\s*+(?:["']\w+["']: ?[^{},]{0,80},\s*+){0,3}"""
    r"""["']error["']\s*+:\s*+(?:true|[{"'](?!["'}]))"""
    r"""|["'](?:error_?(?:code|msg|message)|err_?msg|blockReason|base_resp)["']\s*+:"""
    r"""|\A(?=.*"message":).*"success": ?false"""
    r"""|\{\s*+["'](?:code|status(?:_?code)?)["']: ?"?(?!0|200)\d{3,6}"?,\s*+["'](?:msg|message)"""
)
_PAGE = _signs(r"(?:<!--.{0,200}?-->\s*+)*+<(?:!doctype html|html|head)\b")
_PAGE_TITLE = _signs(
    r"<(?:title|h1)[^<>]{0,80}>[^<>]{0,80}?(?:\b[45]\d\d\b[ :|-]{1,3}[a-z]|error [45]\d\d"
    r"|bad gateway|service (?:temporarily )?unavailable"
    r"|just a moment\.\.\.|cloudflare|gateway time)"
)
_STORY_SIGN = _signs(
    r"\A[\s*]*+[“\"「『]|(?<!其)[他她]|\b(?:he|she|his|her)\b|\A(?:【系统|\[system\]|叮)"
    rf"|{ANY_SECTION}"
)
_SENTENCE_END = re.compile(r"[。！？\n]|[.!?](?!\S)")
_SCREEN = _signs(r"屏|终端|显示|弹出|跳出|面板|界面|提示|screen|terminal|monitor|display|console")
_MID_SENTENCE = re.compile(r"[^\W\d][，,、]?\Z")
_ROW = re.compile(r"[^\w“\"「*]|\d|[^:：，,。]{1,16}[:：](?! ?[“\"「])")
_TAIL_START = re.compile(r"\n|[\[【（(]|\{\s*+\"")
_TAILS_TRIED = 6


def notice_in(text: str) -> NoticeKind | None:
    """Why `text`, a reply less its thinking, is no answer. None if it is one."""
    text = text.strip()
    return _notice(text) or _appended(text)


def _notice(text: str) -> NoticeKind | None:
    start = text[:MAX_BODY_CHARS]
    if _PAGE.match(start) and (title := _PAGE_TITLE.search(start)):
        return "rate" if "429" in title[0] else "server"
    is_json = _BODY_START.match(start) and text.rstrip("`\n").endswith(("}", "]"))
    if is_json and text == start and _BODY.search(text):
        return _kind(text) or "server"
    if is_refusal(text):
        return "filtered"
    return _kind(text) if len(text) <= MAX_NOTICE_CHARS and _is_service_talk(text) else None


def _kind(text: str) -> NoticeKind | None:
    kinds = (kind for kind, signs in _KINDS.items() if signs.search(text))
    return next(kinds, "server" if _ENDS_WITH_ID.search(text) else None)


def _is_service_talk(text: str) -> bool:
    words = service_words(text)
    if _STORY_SIGN.search(text) or not words:
        return False
    if _SIGNED.search(text):
        return _share(words) >= SIGNED_SHARE and not _SCREEN.search(re.split("[:：\n]", text)[0])
    sentences = [service_words(sentence) for sentence in _SENTENCE_END.split(text)]
    is_mixed = any(len(sentence) > 2 and _share(sentence) <= 0.5 for sentence in sentences)
    return words[0] and len(words) > 1 and _share(words) >= PLAIN_SHARE and not is_mixed


def _share(words: list[bool]) -> float:
    return sum(words) / len(words)


def _appended(text: str) -> NoticeKind | None:
    """A notice that broke into the story. One that the story leads up to is part of it."""
    reach = max(1, len(text) - MAX_NOTICE_CHARS)
    for start in [found.start() for found in _TAIL_START.finditer(text, reach)][-_TAILS_TRIED:]:
        line, tail = text[:start].rstrip().rpartition("\n")[2], text[start:].strip()
        if _SCREEN.search(text, max(0, start - 200), start):
            continue
        broke_in = _MID_SENTENCE.search(line[-2:]) and not _ROW.match(line)
        is_signed = _ENDS_WITH_ID.search(tail) and not line.endswith((":", "："))
        if (broke_in or is_signed) and (kind := _notice(tail)):
            return _kind(line[-40:] + tail) if _ENDS_WITH_ID.match(tail) else kind
    return None
