"""Find the list of choices that a card or preset has the model write."""

import json
import re
from collections.abc import Sequence
from contextlib import suppress

from .elements import headings_of, panel_text, title_of
from .markup import MarkupElement
from .names import CHOICES, HTML, PAGE

MAX_HEADING_CHARS = 40
MAX_CHOICE_CHARS = 300  # A longer item is prose.

_MARKER = re.compile(
    r"(?:[·-] )?(?:(?:选项|選項|option|choice) ?(?:\d{1,2}|[A-Z一二三四五六七八九十])[ .、:：)）]"
    r"|[(（\[【](?:\d{1,2}|[A-Z])[)）\]】][.、:：]?"
    r"|\d{1,2}(?:[、)）]|[.．:：](?!\d))|[A-Z][.．、:：)）]|[一二三四五六七八九十][、.]"
    r"|[①-⑳❶-❿➀-➉][.、]?|\d\ufe0f?\u20e3)\s*",
    re.IGNORECASE,
)
_BULLET = re.compile(r"(?:[·•●○◆◇▶►▸➤→>]|👉|-(?= ))\ufe0f?\s*")
_NEXT_IN_LINE = re.compile(r"(?<=[\s。；;])(?=[2-9B-H][.．、)）](?!\d))|(?<=\S) ?(?=[②-⑳])")
_NAMED = (
    r"(?:[\w ]{0,10}(?:选项|選項)"
    r"|(?:行动|剧情|下一步|后续|你的|请|请你|请做出)(?:的)?(?:选择|抉择|分支|建议)"
    r"|(?:可选|可用|建议|推荐|下一步)的?(?:行动|操作)|选择|分支|下一步|请选择\w{1,12}"
    r"|(?:(?:your|action|available|story|plot|next|suggested|possible) )?(?:choices|options)"
    r"|(?:suggested|possible|available|next) (?:actions|moves)|cyoa|choose(?: \w+){0,3})"
)
_ASKED = (
    r"(?:接下来|现在|那么)?，?你们?(?:接下来|现在)?(?:要|想|会|该|将|打算|决定|选择|可以){1,2}"
    r"(?:怎么[做办]|如何\w{0,2}|做什么|做些什么)?呢?"
    r"|what (?:do|will|would) you (?:like to |want to )?do(?: next| now)?"
)
_HEADING = re.compile(rf"\W*(?:{_NAMED}|{_ASKED})(?: ?[(（][^()（）]*[)）])?\W*", re.IGNORECASE)
_INVITATION = re.compile(r"选|输入|回复|自由|choos|pick|type|your own", re.IGNORECASE)
_SENDS = re.compile(r"/send\b|/setinput|send_textarea|choice|option(?!al)", re.IGNORECASE)
_FRAME = re.compile(r"\W*|\[/?\w+\]")


def take_marked_choices(element: MarkupElement, stored: str) -> list[str]:
    """Remove the last list that tags or buttons mark as choices, at any depth, and return it."""
    inner = [child for child in element.children if isinstance(child, MarkupElement)]
    # One tag or button for each option, with nothing around them all.
    options = [child for child in inner if _is_option(child, stored)]
    titles = [" ".join(panel_text(option).split()) for option in options]
    if len(options) > 1 and _fit(titles) and not any(map(_marked, map(_lines, options))):
        _remove(element, options)
        return [_bare(title) for title in titles]
    for child in reversed(inner):
        if choices := _listed(child):
            _remove(element, [child])
            return choices
        if choices := take_marked_choices(child, stored):
            return choices
    return []


def take_headed_choices(text: str, *, at_end: bool) -> tuple[str, list[str]]:
    """The text less its last list under a heading such as 行动选项, and that list."""
    lines = text.split("\n")
    headings = (n for n in reversed(range(len(lines))) if is_heading(lines[n]))
    if (start := next((n for n in headings if _starts_list(lines[n + 1 : n + 3])), None)) is None:
        return text, []
    end, items = start + 1, list[str]()
    while end < len(lines) and (not lines[end] or _marker(lines[end])):
        items += _NEXT_IN_LINE.split(lines[end]) if lines[end] else []
        end += 1
    rest = [line for line in lines[end:] if not _FRAME.fullmatch(line)]
    if len(rest) == 1 and len(rest[0]) <= 2 * MAX_HEADING_CHARS and _INVITATION.search(rest[0]):
        rest, end = [], len(lines)  # Ours follows the menu.
    choices = _marked(items)
    if not choices or (at_end and rest):
        return text, []
    # A question is part of the story, where a label is not.
    kept = lines[: start + lines[start].endswith(("?", "？"))] + (lines[end:] if rest else [])
    return "\n".join(kept).strip(), choices


def is_heading(line: str) -> bool:
    return len(line) <= MAX_HEADING_CHARS and bool(_HEADING.fullmatch(line))


def _starts_list(lines: Sequence[str]) -> bool:
    return bool(_marker(next(filter(None, lines), "")))


def _is_option(element: MarkupElement, stored: str) -> bool:
    if element.name not in HTML:
        is_page = element.name == PAGE
        return bool(CHOICES.search(element.tag)) or (is_page and " sends" in element.attributes)
    if element.name != "button" and "onclick" not in element.attributes:
        return False
    # A page's own buttons turn its tabs. Those that a script made of the model's words are choices.
    is_made = "<button" not in stored and "onclick" not in stored
    words = _bare(panel_text(element))
    return bool(_SENDS.search(element.attributes) or (is_made and words and words in stored))


def _listed(element: MarkupElement) -> list[str]:
    """The items, if the element is named as a list of choices."""
    is_named = is_heading(title_of(element)) if element.name == "details" else False
    is_named = is_named or bool(CHOICES.search(element.tag))
    if not is_named:
        lines = _lines(element) if " sends" in element.attributes else []
        return _marked(lines) if all(map(_MARKER.match, lines)) else []
    if element.name in HTML and element.name != "details":  # A class names a part of any page.
        return _marked(_lines(element))
    lines = _lines(element)
    if choices := _marked(lines):
        return choices
    if len(lines) == 1:
        lines = [part.strip() for part in re.split("[|｜]", lines[0].strip("[]"))]
    lines = [_bare(line) for line in lines if not is_heading(line) and not CHOICES.fullmatch(line)]
    return lines if len(lines) > 1 and _fit(lines) and "{" not in lines[0] else []


def _lines(element: MarkupElement) -> list[str]:
    """Its text, a line for each item however the model has set them apart."""
    inner = [child for child in element.children if isinstance(child, MarkupElement)]
    has_words = any(child.strip() for child in element.children if isinstance(child, str))
    if len(inner) == 1 and not has_words:
        return _lines(inner[0])
    if not has_words and all(child.name not in HTML for child in inner):
        return [f"· {' '.join(panel_text(child).split())}" for child in inner]
    text = panel_text(element)
    for heading in headings_of(element):
        text = text.removeprefix(panel_text(heading))
    with suppress(ValueError, RecursionError):
        if text.startswith("[") and all(isinstance(item, str) for item in json.loads(text)):
            return [f"· {item}" for item in json.loads(text)]
    parts = (part.strip() for line in text.split("\n") for part in _split(line))
    return [part for part in parts if not _FRAME.fullmatch(part)]


def _split(line: str) -> list[str]:
    return _NEXT_IN_LINE.split(line) if _MARKER.match(line) else [line]


def _marked(lines: Sequence[str]) -> list[str]:
    """The numbered items, or else the bulleted ones. A line under an item belongs to it."""
    for marker in (_MARKER, _BULLET):
        items: list[str] = []
        for line in lines:
            if marker.match(line):
                items.append(_bare(line))
            elif items and not (line is lines[-1] and _INVITATION.search(line)):
                items[-1] = f"{items[-1]} {_bare(line)}".strip()
        if len(items) > 1:
            return items if _fit(items) else []
    return []


def _marker(line: str) -> re.Match[str] | None:
    return _MARKER.match(line) or _BULLET.match(line)


def _bare(line: str) -> str:
    found = _marker(line)
    line = line[found.end() if found else 0 :].strip()
    return line[1:-1] if re.fullmatch(r"\[[^\[\]]+\]|【[^【】]+】", line) else line


def _fit(items: Sequence[str]) -> bool:
    return all(0 < len(item) <= MAX_CHOICE_CHARS for item in items)


def _remove(parent: MarkupElement, gone: Sequence[MarkupElement]) -> None:
    ids = set(map(id, gone))
    parent.children = ["\n" if id(child) in ids else child for child in parent.children]
