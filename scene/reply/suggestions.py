"""Read the moves that a model suggests, however it has listed them."""

import re

from pydantic import JsonValue

from .choices import MAX_CHOICE_CHARS
from .cleaning import clean
from .loose_json import LooseJsonReader
from .plain import storable
from .thinking import without_thinking

_JSON = re.compile(r"""(?:^|(?<=[:：`])|(?<=json))[ \t]*(?=\{\s*["']|\[\s*["'{])""", re.MULTILINE)
_TAG = re.compile(r"</?(?:li|[ou]l|br|p|(?:option|suggestion|choice|move|建议|选项)\w*)\b[^<>]*>")
_NUMBER = re.compile(
    r"(?:建议|选项|option|suggestion)? ?[(（\[【]?"
    r"(?:(\d{1,2}|[A-F一二三四五六])(?:[、)）\]】]|[.．:：](?!\d))|([①-⑨]|\d(?=\ufe0f?\u20e3| )))"
    r"[\ufe0f\u20e3.、:：]*\s*",
    re.IGNORECASE,
)
_NEXT_IN_LINE = re.compile(r"(?<=[\s。；;])(?=[2-9][.．、)）](?!\d)|[②-⑨])")
_BULLET = re.compile(r"(?:[·•●○◆▶►➤→👉]|[-*+](?= ))\s*")
_MOVE_KEYS = ("move", "action", "text", "content", "suggestion", "行动", "内容", "建议")


def suggested_moves(answer: str, *, is_cut: bool = False) -> list[str]:
    """Each on one plain line, and none twice. Empty if the answer is no list."""
    text = storable(without_thinking(answer))
    items = _from_json(text) or _from_lines(text)[: -1 if is_cut else None]
    moves = (" ".join(clean(item).text.split()) for item in items)
    return [m for m in dict.fromkeys(moves) if re.search(r"\w", m) and len(m) <= MAX_CHOICE_CHARS]


def _from_json(text: str) -> list[str]:
    if not (start := _JSON.search(text)) or _NUMBER.match(text.lstrip()):
        return []
    items = _items(LooseJsonReader(f'{{"moves":{text[start.end() :]}').document().get("moves"))
    return [item[found.end() :] if (found := _NUMBER.match(item)) else item for item in items]


def _items(value: JsonValue) -> list[str]:
    if isinstance(value, dict):
        lists = [each for each in value.values() if isinstance(each, list | dict)]
        is_wrapper = any(isinstance(each, list) for each in lists) or len(lists) == 1
        return _items(lists[-1] if is_wrapper else list(value.values()))
    return list(filter(None, map(_words, value))) if isinstance(value, list) else []


def _words(item: JsonValue) -> str:
    if isinstance(item, dict):
        texts = {key.lower(): each for key, each in item.items() if isinstance(each, str)}
        named = (texts[key] for key in _MOVE_KEYS if key in texts)
        return next(named, max(texts.values(), key=len, default=""))
    return item if isinstance(item, str) else ""


def _from_lines(text: str) -> list[str]:
    """The last numbered list, as a model may think in one; else the bullets; else bare lines."""
    lines = [line.strip("#> \t\r") for line in _TAG.sub("\n", text).replace("**", "").split("\n")]
    lines = [line for line in lines if line and not line.startswith("```")]
    numbered: list[str] = []
    first = ""
    for line in lines:
        for part in _NEXT_IN_LINE.split(line) if _NUMBER.match(line) else [line]:
            if found := _NUMBER.match(part):
                number = found[1] or found[2]
                if number == first and len(numbered) > 1 and _counts_up(lines):
                    numbered = []
                first = first or number
                numbered.append(part[found.end() :])
            elif numbered and (not numbered[-1] or numbered[-1].endswith((":", "："))):
                numbered[-1] = _BULLET.sub("", part, count=1) if _BULLET.match(part) else part
    bullets = [line[found.end() :] for line in lines if (found := _BULLET.match(line))]
    bare = [line for line in lines if not line.endswith((":", "："))]
    return numbered or bullets or (bare if len(bare) > 1 else [])


def _counts_up(lines: list[str]) -> bool:
    """Markdown lets every item be numbered 1."""
    return len({found[0] for line in lines if (found := _NUMBER.match(line))}) > 1
