"""Turn text into search terms.

SQLite's tokenizers cannot find a two-character Chinese word, so text is indexed by its pairs of
characters and its single characters. Words of spaced scripts are indexed by their stems.
"""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache
from itertools import pairwise

import snowballstemmer

from ...unicode import folded

MAX_WORD_CHARS = 32

_UNSPACED = "\u3040-\u30fa\u30fc\u3400-\u9fff\uac00-\ud7af\U00020000-\U0003134f"
_RUN = re.compile(rf"([{_UNSPACED}]+)|([^\W_{_UNSPACED}]+)")

# Particles and pronouns: seldom part of a word, so not indexed at all.
_PARTICLES = re.compile("[的了着吗呢啊呀哦嗯啦嘛么我你您她它咱们这是]")
# These say nothing alone, but may be half of a word or a name.
_WEAK = frozenset(
    "他那吧在有和与跟就也都还又再才很真不没别把被给让对向从到去来说想要会能可得过个些一两"
    "上下里中为以之所而且但却或如哪谁啥几怎什样好看做叫等走问拿笑哈嘿呵喂"
)
# Everyday talk, and the ways of asking about the past. They are left out of a query only.
_TALK = re.compile(
    "为什么|怎么样|什么|怎么|怎样|哪里|哪儿|多少|是不是|有没有|记不记得|记得|想起|之前|以前|从前|"
    "当初|当时|上次|那次|那件事|这件事|事情|东西|时候|地方|现在|今天|刚才|马上|然后|后来|继续|"
    "接着|已经|还是|可以|应该|知道|觉得|一下|一起|一点|自己|到底|其实|因为|所以|但是|可是|"
    "如果|谢谢|你好|晚安|早安|再见|不错|太好|点点头|点头|摇头|说话|"
    r"\b(?:good (?:morning|evening|night)|(?:ha|he){2,}h?|lol|brb|hmm+)\b"
)
_SENTENCE = re.compile(r"(?:[^。！？.!?\n]|\.(?=[\w?]))+[?？]?")
_CLAUSE = re.compile(r"[^。！？，；…~～,.!?;\n]+[?？]?")
_POINTS_BACK = re.compile(
    "记得|记不|忘了|想起|之前|以前|从前|当初|当时|上次|上回|那[个件次只把位条本封张块]|"
    r"\b(?:remember|recall|forg[eo]t|earlier|last time|ago)\b",
    re.IGNORECASE,
)
# On a phone, a question often has no mark.
_ASKS = re.compile(
    r"[?？]$|[吗呢]\s*$|来着|记得|记不|想起|回忆|(?<![看找])(?:是不是|有没有)|"
    r"(?<![没有些点])(?:什么|啥|谁|哪(?!怕)|怎么|多少)(?![^的]{0,3}[都也])|"
    r"^\W*(?:(?:what(?! an? )|how (?:many|much|long|often|did|do|does|is|was)|who|which|why)\b|"
    r"(?:when|where) (?:did|do|does|is|are|was|were|has|have|will)\b)|"
    r"\b(?:you (?:remember|recall)|remind me|tell me)\b",
    re.IGNORECASE,
)
_STOP_WORDS = frozenset(
    """a about after again ago all also am an and any anything are around as at be because been
    before being but by can cannot could d did didn do does doesn doing don down each earlier ever
    for from get go going good got great had has have he hello her here hers hey hi him his how i
    if in into is isn it its just know let ll m me more most much my nice no nod not nothing now of
    off oh ok okay on once or other our out over please re really remember s said say she should
    so some something still t tell than thank thanks that the their them then there these they
    thing think this those to today too up us ve very wait was wasn we were what when where which
    while who whom whose why with would yeah yes you your""".split()  # noqa: SIM905
)


@dataclass(frozen=True)
class SearchQuery:
    """The terms to look up for a text."""

    words: list[str]  # Pairs, stems and characters that stand alone: enough for a match.
    hints: list[str]  # Who is asking, and the characters of longer runs: they only help to rank.


def index_terms(text: str) -> set[str]:
    terms: set[str] = set()
    for run, word in _RUN.findall(_PARTICLES.sub(" ", folded(text))):
        if run:
            terms.update(_pairs(run), _characters(run))
        elif word not in _STOP_WORDS:
            terms.add(_stem(word))
    return terms


def parse_query(text: str, speakers: Sequence[str] = ()) -> SearchQuery:
    words: list[str] = []
    hints = [word for name in speakers for word in parse_query(name).words]
    for run, word in _RUN.findall(_PARTICLES.sub(" ", _TALK.sub(" ", folded(text)))):
        if run:
            telling = _characters(run)
            words += _pairs(run)
            (words if len(telling) == 1 else hints).extend(telling)
        elif word not in _STOP_WORDS:
            words.append(_stem(word))
    unique = dict.fromkeys(words)
    return SearchQuery(list(unique), [one for one in dict.fromkeys(hints) if one not in unique])


def asks(text: str) -> bool:
    """Whether a sentence asks, and names something to look for."""
    return any(
        any(map(_ASKS.search, _CLAUSE.findall(sentence))) and parse_query(sentence).words
        for sentence in _SENTENCE.findall(text)
    )


def what_is_asked(text: str) -> str:
    """The clauses that point back to the past; without any, the questions."""
    clauses = _CLAUSE.findall(text)
    pointing = [clause for clause in clauses if _POINTS_BACK.search(clause)]
    return "\n".join(pointing or [clause for clause in clauses if clause.endswith(("?", "？"))])


def _pairs(run: str) -> list[str]:
    return [a + b for a, b in pairwise(run) if a not in _WEAK or b not in _WEAK]


def _characters(run: str) -> list[str]:
    return [character for character in run if character not in _WEAK]


@lru_cache(maxsize=8192)
def _stem(word: str) -> str:
    # A stemmer holds its work in itself, so threads cannot share one.
    return str(snowballstemmer.stemmer("english").stemWord(word[:MAX_WORD_CHARS]))
