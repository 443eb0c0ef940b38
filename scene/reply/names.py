"""What a tag's name says about its content. Every preset invents its own, so these are stems."""

import re
from functools import partial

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
    r"summary|recap|synopsis|abstract|digest|status|tracker|choice|option|branches|selection"
    r"|suggestion|theat(?:er|re)|parallel|inventory|danmu|thoughts|_thought|panel"
    r"|(?:^|[_-])(?:state|stats|fm|snow|info|ooc|ledger)(?:$|[_-])"
    r"|摘要|总结|回顾|状态|狀態|面板|选项|選項|分支|剧场|番外|彩蛋|弹幕|心声|吐槽"
)
NOTICE = _names(r"disclaimer|^safe$|免责|水印")
MACHINERY = _names(
    rf"{NOTICE.pattern}|variable|^table_?edit$|^json_?patch$|placeholder|[_-]check$|变量"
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
