"""What a tag's name says about its content. Every preset invents its own, so these are stems."""

import re
from functools import partial
from typing import Literal

from ...tavern.pages import CHOICE_WORDS, STATUS_WORDS
from ...tavern.pages import PAGE as PAGE

PanelKind = Literal["status", "choices", "summary", "side_story", "other"]

_names = partial(re.compile, flags=re.IGNORECASE)


def _words(text: str) -> frozenset[str]:
    return frozenset(text.split())


THINKING = _names(
    r"think|reasoning|scratch_?pad|metacognition|(?:^|[_:-])(?:e?cot|draft|analysis|planning)(?:$|[_~-])"
    r"|^(?:chain[_-]of[_-])?thoughts?(?:[_-]?process)?$|^(?:plan|reflection)$"
    r"|思考|思维|思維|草稿|推理过程|^推理$"
)
STORY = _names(
    r"^(?:(?:main|story|final)[_-]?)?"
    r"(?:content|story|text|narrative|game|response|reply|answer|output)"
    r"(?:[_-]?(?:te?xt|body|plot))?$"
    r"|^(?:正文|故事|剧情)(?:内容)?$"
)
PROSE = _names(r"^(?:narration|narrator|dialog(?:ue)?|speech|say|action|旁白|对话|对白|动作)$")
PANEL = _names(
    rf"{STATUS_WORDS}|{CHOICE_WORDS}|summary|recap|synopsis|abstract|digest"
    r"|theat(?:er|re)|parallel|danmu|thoughts|_thought|panel"
    r"|(?:^|[_-])(?:fm|snow|info|ooc|ledger)(?:$|[_-])"
    r"|摘要|总结|回顾|剧场|番外|彩蛋|弹幕|心声|吐槽"
)
CHOICES = _names(CHOICE_WORDS)
_KINDS: dict[PanelKind, re.Pattern[str]] = {
    "status": _names(STATUS_WORDS),
    "choices": CHOICES,
    "summary": _names(
        r"summary|recap|synopsis|abstract|digest|(?:^|[_-])fm(?:$|[_-])|摘要|总结|回顾"
    ),
    "side_story": _names(r"theat(?:er|re)|parallel|(?:^|[_-])snow(?:$|[_-])|剧场|番外|彩蛋"),
}
UPDATE = _names(r"变量更新|更新变量|變量更新|variables? ?updat|updat\w* ?variable")
NOTICE = _names(r"disclaimer|^safe$|免责|水印")
MACHINERY = _names(
    rf"{NOTICE.pattern}|variable|^(?:table_?edit|initvar|update)$|^json_?patch$|placeholder|[_-]check$|变量"
    r"|^(?:head|title|image|svg|template|iframe|noscript|audio|video|canvas|object|rp)$"
)

VOID = _words("area base br col embed hr img input link meta source track wbr")
BLOCK = _words(
    "article aside blockquote body button caption center dd details div dl dt fieldset figcaption "
    "figure footer form h1 h2 h3 h4 h5 h6 header html legend li main nav ol p pre section summary "
    "table tbody textarea tfoot thead tr ul"
)
INLINE = _words(
    "a abbr b big cite code del em font i ins kbd label mark marquee meter progress q rt ruby s "
    "small span strike strong sub sup td th u"
)
HTML = VOID | BLOCK | INLINE


def kind_named(name: str) -> PanelKind:
    return next((kind for kind, names in _KINDS.items() if names.search(name)), "other")
