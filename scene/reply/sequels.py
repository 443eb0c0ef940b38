"""Join a reply that was cut off to the text that finishes it, with nothing said twice."""

import re

from .markers import MARKER
from .markup import parse
from .names import HTML, MACHINERY, PANEL, STORY
from .thinking import without_thinking
from .whispers import whisper_key

_REACH = 2000  # Characters before the cut in which a repeat is looked for.
_SAME_START = 8  # In bytes of UTF-8, which weigh three Chinese characters like two English words.

_PREAMBLE = re.compile(
    r"\s*+(?:[（(\[【](?:接上文?|续上?|继续|continu\w+)[）)\]】]|(?:好的，)?(?:继续|接上文)[:：])\s*+",
    re.IGNORECASE,
)
_DOTS = re.compile(r"\s*+(?:…++|\.{3,}+)(?=\w| \w)")
_STOP = re.compile(r"[。！？…\n]++[”」』*]*+\s*+|[.!?]++[\"”*]*+\s++")
_WHOLE = re.compile(r"[。！？….!?~～”」』）)*>\]】`\"]\s*+\Z")
_OPENER = re.compile(r"\s*+<([^\W\d][\w:-]*+)[^<>]*+>\s*+")
_CJK = re.compile("[\u3040-\u30ff\u3400-\u9fff]")
_DOUBLED = (
    "谢慢轻悄渐缓静默微淡深紧匆刚常往偏明纷隐看想试等走爸妈哥姐弟妹爷奶叔婆星宝哈呵嘿好点个天"
)
_LAST_WORD = re.compile(r"[A-Za-z]{1,30}\Z")
_SHORT_WORD = re.compile(r"an?|the|i[nst]?|to|o[fnr]|[hwmb]e|a[st]|[snd]o|her|for", re.IGNORECASE)
_SUFFIX = re.compile(
    r"(?:s|e[dsr]|ers|est|ing|ly|[ts]?ions?|ness|ments?|ful|[ai]ble|ous|ity|ish)\b"
)
_IN_CODE = re.compile(
    r"(?:<[/\w]*+|(?:\{|[\d\]}\"], ?|: ?(?=\"/))\"[\w/]*+|\b_\.?\w*+|\d[.,:](?=\0\d)|\d(?=\0\d))\0"
)
_LISTED = re.compile(r"[^\w“\"「*<]|\d|[^:：，,。]{1,16}[:：](?! ?[“\"「])")


def ends_whole(text: str) -> bool:
    return bool(_WHOLE.search(text[-20:]))


def whole_sentences(text: str) -> str:
    """Up to the end of the last sentence that has one."""
    return text[: _sentence_starts(f"{text} ")[-1]].rstrip()


def shared_start(one: str, other: str) -> str:
    differing = (at for at, (a, b) in enumerate(zip(one, other, strict=False)) if a != b)
    return one[: next(differing, len(other))]


def breaks_off(text: str, more: str) -> bool:
    """Whether `more` goes on in mid-sentence, where nothing says that `text` was cut off."""
    line = text.rpartition("\n")[2]
    if not line or ends_whole(line) or _LISTED.match(line):
        return False
    if line.count("“") > line.count("”") or line.count('"') % 2 or line[-1] in "，,、：":
        return True
    return line[-1].isalpha() and (more[:1].islower() or "，" in line or "。" in line)


def rejoined(head: str, more: str, prefill: str = "") -> str:
    """Both as the model wrote them. `prefill` is what `more` was asked to start from."""
    said = without_thinking(more, prefill)
    if not without_thinking(f"{head}\0").endswith("\0"):  # It was cut off in its thinking.
        return f"{without_thinking(head)}\n\n{said}".lstrip()
    more = more if said == more.strip() else said
    if preamble := _PREAMBLE.match(more):
        more = more[preamble.end() :]
    if not ends_whole(head) and (dots := _DOTS.match(more)):
        more = more[dots.end() :]
    if (opener := _OPENER.match(more)) and STORY.search(opener[1]) and f"<{opener[1]}" in head:
        head, more = head.replace(f"</{opener[1]}>", ""), more[opener.end() :]
    if (start := _repeated_from(head, more.lstrip())) is not None:
        return head[:start] + more.lstrip()
    if (key := whisper_key(head + more)) and key.start() < len(head):
        # The rest of a whisper reads like a story, and must stay behind its key.
        return head + (_gap(head, more) if key.end() < len(head) else "") + more
    return _around_open_block(head, more) or head + _gap(head, more) + more


def _sentence_starts(text: str) -> list[int]:
    return [0, *(stop.end() for stop in _STOP.finditer(text))]


def _repeated_from(head: str, more: str) -> int | None:
    """Where in `head` the model started again, in the same words or in nearly the same."""
    head = head.rstrip()
    for start in (0, *range(max(1, len(head) - _REACH), len(head))):
        if more[:1] == head[start : start + 1] and _is_overlap(head, start, more):
            return start
    starts = _sentence_starts(head)
    if (last := starts[-1]) == len(head) or _open_block(head):
        return None
    for start in (0, *starts[-20:]):
        begins = start + (head.startswith("<", start) and head.find(">", start) + 1 - start)
        same = shared_start(head[begins:], more)
        is_anew = start == 0 and len(same) > 20 and len(more) >= len(head)
        if is_anew or (len(same.encode()) >= _SAME_START and begins + len(same) >= last):
            return begins
    return None


def _is_overlap(head: str, start: int, more: str) -> bool:
    if not more.startswith(shared := head[start:]):
        return False
    if _CJK.search(shared):
        return shared not in _DOUBLED or len(shared) > 1
    if shared[0].isalnum() and re.match(r"[A-Za-z\d]", head[start - 1 : start]):
        return False
    if _SHORT_WORD.fullmatch(shared):  # "the" and then "theatre" are two words.
        return not more[len(shared) : len(shared) + 1].isalpha()
    return len(shared) > 1 and (len(shared) > 4 or any(map(str.isalpha, shared)))


def _open_block(head: str) -> tuple[int, str, str] | None:
    """The start, opening and closing of a trailer, panel or update that `head` ends in."""
    if head.count(MARKER) % 2:
        return head.rfind(MARKER), MARKER, "}"
    for element in parse(head).elements():
        is_block = PANEL.search(element.name) or MACHINERY.search(element.name)
        if element.end is None and (
            element.name == "details" or (is_block and element.name not in HTML)
        ):
            return element.start, f"<{element.written}", f"</{element.written}"
    return None


def _around_open_block(head: str, more: str) -> str:
    """The model may write the block again, or leave it and go on with the story. Else nothing."""
    if not (block := _open_block(head)):
        return ""
    start, opening, closing = block
    before, found, after = more.partition(opening)
    story = head[:start].rstrip()
    if found and closing not in before and (opening != MARKER or "{" in after):
        return f"{story}\n\n{more.lstrip()}"
    if closing not in more and not found and re.search(r"[。！？.!?…”]\s*+\Z", more[-20:]):
        return f"{story}\n\n{more.strip()}\n{head[start:]}"
    return ""


def _gap(head: str, more: str) -> str:
    """A host may strip the space from both sides of the cut."""
    if not (head and more) or head[-1].isspace() or more[0].isspace():
        return ""
    line = head.rpartition("\n")[2][-_REACH:]
    if _IN_CODE.search(f"{line[-40:]}\0{more[0]}") or _CJK.search(line[-2:] + more[:2]):
        return ""
    in_quotes = line.count('"') % 2 == 1
    opens = more[0].isalnum() or more[0] in "“(&" or (more[0] == '"' and not in_quotes)
    closes = line[-1].isalnum() or line[-1] in ".,!?;:”)" or (line[-1] == '"' and not in_quotes)
    if not (opens and closes) or (more[0] == '"' and not more[1:2].isalpha()):
        return ""
    if (last := _LAST_WORD.search(line[-30:])) and (first := re.match(r"[a-z]+", more)):
        word = re.compile(rf"\b{last[0]}{first[0]}\b", re.IGNORECASE)
        if _SUFFIX.match(more) or word.search(head) or word.search(more):
            return ""
    return " "
