"""Remove a model's thinking from its reply."""

import re
from bisect import bisect_right
from collections import defaultdict
from dataclasses import dataclass

from .markers import ANY_MARKER
from .names import HTML, PANEL, STORY, THINKING

_NAME = r"[^\W\d][\w:~-]{0,40}"
_TAG = re.compile(
    rf"(?:<|&lt;|◁)(?P<slash>/?) ?(?P<name>{_NAME})(?: [^<>\n=]{{1,40}}=[^<>\n]{{0,200}})? ?"
    r"(?:>|&gt;|▷)"
    rf"|[\[【](?P<square_slash>/?)(?P<square>{_NAME})[\]】]"
    r"|<[|｜](?P<token>begin|end)[_▁]of[_▁](?:thought|thinking)[|｜]>"
)
_FENCED = re.compile(r"```(?:think|thinking|thoughts?|reasoning)\n.*?(?:```|\Z)", re.DOTALL)
# The channels of gpt-oss and of Gemma, where a server passes their tokens on as text.
_CHANNEL = re.compile(
    r"<\|channel\|>analysis.*?(?:<\|channel\|>final<\|message\|>|\Z)"
    r"|<\|channel>thought.*?(?:<channel\|>|\Z)",
    re.DOTALL,
)
_STORY_START = re.compile(rf"^[ \t]*(?:<(?P<name>{_NAME})>|#+ ?正文)", re.MULTILINE)
# A reply that opens with a line such as "思考过程：", up to the line that announces the story.
_LABELLED = re.compile(
    r"\A[\s#*【]*+(?:思考(?:过程)?|思维链|thinking|reasoning)[*】 ]*+[:：\n]"
    r".*?^[#*【 ]*+(?:正文|story|response)[*】:： ]*+$",
    re.DOTALL | re.MULTILINE | re.IGNORECASE,
)
_STRING_START = re.compile(r'": ?"[^"\n]*\Z')
_STRING_END = re.compile(r'[^"\n]{0,200}"(?:, ?"|\})')
_NO_MORE_STORY = re.compile(rf"\s*(?:{ANY_MARKER}|\Z)")
_LEADING = 2  # Line breaks before a reply's first tag.
# These open thinking wherever they stand. Another name, left unclosed, may be a title in brackets.
_CERTAIN = frozenset({"think", "thinking", "thought", "reasoning", "思考", "思考过程", "思维链"})


@dataclass(frozen=True)
class _Tag:
    name: str
    closes: bool
    square: bool
    start: int
    end: int


def without_thinking(text: str, prefill: str = "") -> str:
    """The reply less its thinking. `prefill` is the assistant text that the reply continues."""
    text = _after_prefill(text, prefill)
    for thinking in (_CHANNEL, _FENCED, _LABELLED):
        text = thinking.sub("", text)
    tags = [tag for tag in _tags(text) if THINKING.search(tag.name)]
    closers: dict[str | None, list[_Tag]] = defaultdict(list)
    for tag in tags:
        if tag.closes:
            closers[tag.name].append(tag)
            closers[None].append(tag)

    kept: list[str] = []
    position = 0
    for tag in tags:
        if tag.start < position:
            continue
        if tag.closes:
            kept.append(text[position : tag.start])
            # It was opened before the reply began, unless it only repeats an earlier closing tag.
            if position == 0 or not _NO_MORE_STORY.match(text, tag.end):
                kept.clear()
            position = tag.end
        elif (end := _end_of(tag, text, closers)) is not None:
            kept.append(text[position : tag.start])
            position = end
    return "".join([*kept, text[position:]]).strip()


def _tags(text: str) -> list[_Tag]:
    return [
        _Tag(
            name=(match["name"] or match["square"] or "think").lower(),
            closes=bool(match["slash"] or match["square_slash"] or match["token"] == "end"),
            square=bool(match["square"]),
            start=match.start(),
            end=match.end(),
        )
        for match in _TAG.finditer(text)
        if not _is_in_json_string(match)
    ]


def _is_in_json_string(tag: re.Match[str]) -> bool:
    before = tag.string[max(0, tag.start() - 200) : tag.start()]
    return bool(_STRING_END.match(tag.string, tag.end()) and _STRING_START.search(before))


def _end_of(opener: _Tag, text: str, closers: dict[str | None, list[_Tag]]) -> int | None:
    """Where the thinking that `opener` starts ends, or None if it is ordinary text."""

    def next_closer(name: str | None) -> int | None:
        later = bisect_right(closers[name], opener.start, key=lambda tag: tag.start)
        return closers[name][later].end if later < len(closers[name]) else None

    if end := next_closer(opener.name):
        return end
    starts_line = opener.start == 0 or text[opener.start - 1] == "\n"
    if opener.square:  # Unclosed, it may be the story's own words, unless it opens the reply.
        return _story_start(text, opener.end) if opener.start <= _LEADING else None
    if not (opener.name in _CERTAIN or (starts_line and opener.name.isascii())):
        return None
    return next_closer(None) or _story_start(text, opener.end) or len(text)


def _story_start(text: str, position: int) -> int | None:
    for match in _STORY_START.finditer(text, position):
        if not match["name"] or STORY.search(match["name"]):
            return match.start()
    return None


def _after_prefill(text: str, prefill: str) -> str:
    """Skip the rest of what the prefill left open, whatever the preset has named it."""
    if prefill.rfind("<!--") > prefill.rfind("-->"):
        head, closed, rest = text.partition("-->")
        return rest if closed and "<!--" not in head else text
    last = next((tag for tag in reversed(_tags(prefill)) if not tag.square), None)
    if last is None or last.closes:
        return text
    tags = _tags(text)
    if THINKING.search(last.name):
        # With no end in sight it is the story: many providers ignore a prefill.
        closed_later = any(tag.closes and THINKING.search(tag.name) for tag in tags)
        return text if closed_later else text[_story_start(text, 0) or 0 :]
    if last.name in HTML or STORY.search(last.name) or PANEL.search(last.name):
        return text
    closer = next((tag for tag in tags if tag.name == last.name), None)
    if closer and closer.closes and (start := _story_start(text, closer.end)):
        return text[start:]
    return text
