"""Remove Markdown from a text, but keep the same signs where they are ordinary text."""

import re
from itertools import zip_longest

from ...unicode import whole_characters

_CJK = "\u3040-\u30ff\u3400-\u9fff\uac00-\ud7af"
_ESCAPED = re.compile(r"\\([*_#`~\[\]])")
_SHELTER = 0xFDD0  # Noncharacters, which stand in for escaped marks while the others are read.
_ESCAPABLE = "*_#`~[]"
_RESTORE = {_SHELTER + index: mark for index, mark in enumerate(_ESCAPABLE)}

_RULE = re.compile(r"([-*_=])(?: ?\1){2,}|[-*_=]{5,}|#+ ?正文|#+")
_TABLE_RULE = re.compile(r"(?=.*\|)(?=.*-)[|:\- ]+")
_QUOTE = re.compile(rf"^(?!> ?<$)(?:>(?: |$|(?=[>{_CJK}“「*])))+(?!>)")
_HEADING = re.compile(r"^#{1,6} +")
# A dash before a whole sentence is dialogue, and a sign before a lone number is its own.
_BULLET = re.compile(r"^(?!- (?![^:：*]{0,12}[:：*]).*[。！？….!?—]$|[-+] \d+(?: |$))[-*+] +(?=\S)")
_STARS = re.compile(r"\*{2,}")
_AFTER_A_WORD = re.compile(r"[，。！？、,!?”]|的(?!确)|\.(?![.\w])")
_SWEARING = re.compile(
    r"(?:\b(?:f|s|sh|b|d|a|c)|[你他她这那]个|[你他她]这|真是?|去[你他]|[王李张刘陈杨赵黄周吴])\Z",
    re.I,
)
_IMAGE = re.compile(r"!\[([^\[\]\n]*)\]\([^()\s]*(?: \"[^\"\n]*\")?\)")
_LINK = re.compile(r"\[([^\[\]\n]+)\]\((?:https?://|#|/)[^()\s]*\)")
_PAIRS = (
    re.compile(r"`(?![_ω∀Д^]´)([^`\n]+)`"),
    re.compile(r"(?<!\*)\*\*\*([^*\n]+)\*\*\*"),
    re.compile(
        r"(?!(?<=[A-Za-z\d])\*\*[a-z\d])\*\*(?![\s*！？，。])((?:[^*\n]|\*(?!\*)){1,2000}+)\*\*"
    ),
    re.compile(r"(?<![A-Za-z0-9*])\*(?![\s*])([^*\n]++)(?<!\s)\*(?![A-Za-z0-9*])"),
    re.compile(r"(?<![\w~])~~(?![\s~])([^~\n]++)~~"),
    re.compile(r"(?<!\w)__(?!\s)([^_\n]++)__(?!\w)"),
    re.compile(r"(?<![\w^>@=-])_(?=[\w“\"])([^_\n]++)(?<!\s)_(?!\w)"),
)
# 长*宽*高 has the shape of 她*轻轻*点头. Only its words tell that it is a product.
_QUANTITY = "[长宽高深厚底径积量价数率度速力间值重]"
_FACTOR = re.compile(rf"(?<={_QUANTITY})\*\w{{0,3}}{_QUANTITY}\*(?=\w)")
_WORDS = re.compile(rf"[{_CJK}…]|[A-Za-z0-9]{{2}}|\.\.\.|^[A-Za-z0-9]$")
# Emphasis that runs over several lines, or was cut off, leaves a mark at one end of a line.
_LONE_MARK = re.compile(rf"^\*{{1,3}}(?=[A-Za-z{_CJK}“「\"])|(?<=[。！？…”」.!?\"])\*{{1,3}}$")
_PING = re.compile(
    r"@(?=\s?(?:全体|全體|所有人|(?:all|everyone|here)(?![\w.-]*\.\w)(?![a-z])))|\[(?=\s*CQ\s*:)",
    re.IGNORECASE,
)
_UNSEEN = re.compile("[\x00-\x08\x0b-\x1f\x7f\u200b\u2060\ufeff\ufdd0-\ufdef]")


def storable(text: str) -> str:
    """Remove half characters, and invisible ones, which could hide a marker."""
    return _UNSEEN.sub("", re.sub("\r\n?", "\n", whole_characters(text)))


def without_pings(text: str) -> str:
    """Make `@全体成员` and OneBot's `[CQ:…]` codes harmless, with full-width signs."""
    return _PING.sub(lambda sign: "＠" if sign[0] == "@" else "［", text)


def plain(text: str) -> str:
    text = _UNSEEN.sub("", whole_characters(text))
    text = _ESCAPED.sub(lambda mark: chr(_SHELTER + _ESCAPABLE.index(mark[1])), text)
    text = _FACTOR.sub(lambda factor: factor[0].replace("*", chr(_SHELTER)), text)
    lines = (line.strip(" \t\xa0") for line in text.split("\n"))
    text = "\n".join(_plain_line(line) for line in lines if not _TABLE_RULE.fullmatch(line))
    return without_pings(re.sub(r"\n{3,}", "\n\n", text).translate(_RESTORE).strip())


def _plain_line(line: str) -> str:
    line = _QUOTE.sub("", line)
    if _RULE.fullmatch(line) or line.isspace():
        return ""
    line = _with_censored_words(_BULLET.sub("· ", _HEADING.sub("", line)))
    if line.startswith("|") and line.endswith("|") and line.count("|") > 2:
        line = "｜".join(cell.strip() for cell in line.strip("|").split("|"))
    line = _LINK.sub(r"\1", _IMAGE.sub(r"\1", line))
    for pair in _PAIRS:
        line = pair.sub(_unmarked, line)
    return re.sub(r"[ \t]{2,}", " ", _LONE_MARK.sub("", line)).strip(" ")


def _with_censored_words(line: str) -> str:
    """Shelter each run of stars that stands for a word: one that closes and opens no emphasis."""
    runs = list(_STARS.finditer(line))
    is_open, censored = False, set()
    for run, following in zip_longest(runs, runs[1:]):
        before = line[max(0, run.start() - 3) : run.start()]
        if is_open:
            is_open = False
        elif (
            _AFTER_A_WORD.match(line, run.end()) and not re.search(r"[。！？”」.!?\"]\Z", before)
        ) or (following and _SWEARING.search(before) and _is_censored(following)):
            censored.add(run.start())
        else:
            is_open = True
    return _STARS.sub(
        lambda run: chr(_SHELTER) * len(run[0]) if run.start() in censored else run[0], line
    )


def _is_censored(run: re.Match[str]) -> bool:
    return bool(_SWEARING.search(run.string[max(0, run.start() - 3) : run.start()]))


def _unmarked(pair: re.Match[str]) -> str:
    """Single marks around no word at all are a face, such as (*^▽^*)."""
    return pair[1] if pair[0].startswith("**") or _WORDS.search(pair[1]) else pair[0]
