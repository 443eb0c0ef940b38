"""What stands in, with no browser, for the pages that display scripts make.

A script's replacement is rewritten before it runs, so the scripts after it still hide what they
were written to hide. `scene/reply` reads the marks.
"""

import re
from dataclasses import replace
from functools import lru_cache

from .scripts import RegexScript, split_find

# `<sc-page tag=… reads=… sends>`: the block's tag in the reply, the other blocks that the page
# takes from its message, and whether it can send a player's line. Scripts colour quotes: none here.
PAGE = "sc-page"
STATUS_WORDS = (
    r"status|tracker|inventory|(?<![a-z])(?:state|stats|hud)(?![a-z])|状态|狀態|面板|属性"
)
CHOICE_WORDS = (
    r"choice|option(?!al)|branches|selection|suggestion|cyoa|选项|選項|分支|选择|選擇|抉择"
)

_STATUS = re.compile(STATUS_WORDS, re.IGNORECASE)
_CHOICES = re.compile(CHOICE_WORDS, re.IGNORECASE)
_UPDATE = re.compile(r"update_?(?:var\w*)?|json_?patch|initvar|table_?edit|变量更新", re.IGNORECASE)
_PLACEHOLDER = re.compile("StatusPlaceHolder", re.IGNORECASE)
_LEADING_TAG = re.compile(r"(?:[\^(`]|\?:|\\[sn][*+?]?)*+(?:\\?<|\\\[|【)(?:\((?:\?:)?)?(\w+)")
_SCRIPT = re.compile(r"<script\b.*?(?:</script>|\Z)", re.DOTALL | re.IGNORECASE)
_DOCUMENT = re.compile(r"<(?:html|body)\b", re.IGNORECASE)
_TAG = re.compile(r"<[^<>]*+>")
_CAPTURE = re.compile(r"\$(\d{1,2}|<\w+>)|\{\{match\}\}", re.IGNORECASE)
_AROUND = re.compile(r"(?:\s*+\$\d)*+")
_READS_MESSAGE = re.compile(r"getChatMessages|\.load\(")
_READ_TAG = re.compile(r"<\\+/(\w+)>")  # As a script's own pattern closes it.
_SENDS = re.compile(r"/send\b|/setinput\b|send_textarea")
_SETS_VARIABLE = re.compile(r"\{\{\s*+(?:(?:set|add|inc|dec)\w{0,6}var|[.$][^\W\d])")
_THINKING_FOLD = re.compile(
    r"<summary\b(?:(?!</?summary).){0,600}?(?:思维|思考|think)", re.S | re.I
)
_PATTERN_PART = re.compile(
    r"(?P<group>\((?!\?)|\(\?<(?P<name>\w+)>)|\\[A-Za-z]|\\(?P<sign>.)"
    r"|\[(?P<set>(?:\\.|[^\]\\])*+)\]?|(?P<text>[\w :：>=])|.",
    re.DOTALL,
)
_LABEL = re.compile(r"([^\W\d][\w ]{0,20}+)[:：>=|]\s*\Z")


def leading_tag(script: RegexScript) -> str:
    """The name of the block that a script looks for: `<name>`, `[name]` or `[name|…]`."""
    found = _LEADING_TAG.match(split_find(script.find)[0])
    return found[1] if found else ""


@lru_cache(maxsize=1024)
def without_browser(script: RegexScript) -> RegexScript:
    """The script, giving the words that its page would have drawn."""
    page = script.replace
    is_drawn = "<" in page or _PLACEHOLDER.search(script.find)
    if not (script.display_only and is_drawn) or _SETS_VARIABLE.search(page):
        return script
    return replace(script, replace=_stand_in(script))


def _stand_in(script: RegexScript) -> str:
    page, tag, source = script.replace, leading_tag(script), split_find(script.find)[0]
    if _UPDATE.fullmatch(tag):
        return "" if _is_whole_block(source) else page
    if _THINKING_FOLD.search(page):
        return page
    # Captures at either end only put back the text that the pattern passed on its way.
    before = page[: _around(page)]
    after = "".join(re.findall(r"\$\d", page[-12:].rpartition(">")[2]))
    inner = page[len(before) :].rstrip().removesuffix(after)
    labels = _labels(source)
    captures = [capture for capture in _captures(inner) if capture in labels]
    visible = _captures(_TAG.sub("", _SCRIPT.sub("", inner)))
    has_script, reads = _SCRIPT.search(page), _READS_MESSAGE.search(page)
    is_block = _is_whole_block(source) and not (before or after)
    if _PLACEHOLDER.search(source) and not captures:
        words, tag = "", ""  # The story's variables stand in for it.
    elif is_block and (captures or has_script) and _CHOICES.search(tag):
        words = "$0"
    elif not has_script or (len(captures) > 1 and set(captures) <= set(visible)):
        if not (is_block and (_STATUS.search(tag) or (captures and _DOCUMENT.search(page)))):
            return page
        words = page
    elif reads and not (before or after):
        words = "$0"
    elif captures:
        lines = (f"{labels[c]}${c}" for c in sorted(captures, key=list(labels).index))
        words = "\n".join(lines) if len(captures) > 1 else f"${captures[0]}"
    else:
        return page
    read = ",".join(dict.fromkeys(_READ_TAG.findall(page))) if reads else ""
    sends = " sends" if _SENDS.search(page) else ""
    return f"{before}<{PAGE} tag={tag} reads={read}{sends}>\n{words}\n</{PAGE}>{after}"


def _around(page: str) -> int:
    found = _AROUND.match(page)
    return found.end() if found else 0


def _is_whole_block(source: str) -> bool:
    """Some presets replace a block's opening tag with one script, and its end with another."""
    return bool(re.search(r"[*+]", re.sub(r"\\s[*+]", "", source)))


def _captures(text: str) -> list[str]:
    return list(dict.fromkeys(name or "0" for name in _CAPTURE.findall(text)))


def _labels(source: str) -> dict[str, str]:
    """By each capture's number and name, the word before it in the pattern, as `Time: `."""
    labels, written, number = {"0": ""}, "", 0
    for part in _PATTERN_PART.finditer(source):
        if part["group"]:
            number += 1
            found = _LABEL.search(written[-24:])
            label = f"{found[1].strip()}: " if found else ""
            labels[str(number)] = label
            labels |= {f"<{part['name']}>": label} if part["name"] else {}
            written = ""
        elif part[0] in (".", r"[\s\S]"):
            written = written if _LABEL.search(written[-24:]) else ""
        else:
            written += part["text"] or part["sign"] or (":" if "：" in (part["set"] or "") else "")
    return labels
