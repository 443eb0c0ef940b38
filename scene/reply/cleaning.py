"""From a reply as SillyTavern would show it to plain text for a phone, and its side panels."""

import html
import json
import re
from dataclasses import dataclass

import nh3

from .markup import MAX_DEPTH, Element, parse
from .names import BLOCK, HTML, MACHINERY, NOTICE, PANEL, PROSE, STORY, THINKING
from .plain import plain
from .thinking import without_thinking

MAX_PANELS = 20
MAX_PANEL_CHARS = 3_000
MAX_TITLE_CHARS = 30
MAX_PHRASES = 300  # Of the reply, looked for in a page's scripts.
MAX_ORNAMENT_CHARS = 60  # What a box may show around a folded block and still be only its frame.

_CODE = re.compile(
    r"<(?P<tag>style|script)(?=[\s>])[^<>]*+>.*?(?:</(?P=tag)\s*>|\Z)"
    r"|<!--(?:(?:(?!<!--).)*?-->|.*?(?=\n\n|\Z))"
    r"|<(?:!doctype|\?xml)[^<>]*+>|<[|｜][\w▁-]+[|｜]>"
    r"|<%(?:(?!<%).)*?%>|image###[^#]*+###",  # For the template and drawing extensions.
    re.DOTALL | re.IGNORECASE,
)
_FENCE = re.compile(
    r"```(?:(?P<language>[A-Za-z+-]*+)[ \t]*(?:\n|\Z))?(?P<code>.*?)(?:```|\Z)", re.DOTALL
)
_PAGE = re.compile(r"\s*<(?:html|head|body|div|table|section)\b", re.IGNORECASE)
_PHRASE_ENDS = re.compile(r"<[^<>]*+>|[\n|\[\]]| - ")
_PHRASE = re.compile(r"[^\x00-\x7f]{2}|\w \w")  # A lone English word might be the script's own.
_ENTITY = re.compile(r"&#?\w{1,32};")
_LABELS = re.compile(r"""\b(?:class|id)=["']([^"']*)""")
_BREAK = "\ufdef"  # A noncharacter: "start a new line, unless one has just begun".
_BREAKS = re.compile(rf"(?<![ \t\n])[ \t\n]*+{_BREAK}[\s{_BREAK}]*+|{_BREAK}[\s{_BREAK}]*+")


@dataclass(frozen=True)
class Panel:
    title: str  # May be empty.
    text: str
    html: str  # Safe to render: no script, link or remote file. Empty if the panel is only text.


@dataclass(frozen=True)
class Cleaned:
    text: str  # Empty only if nothing in the reply can be read.
    panels: list[Panel]


def clean(displayed: str, stored: str = "") -> Cleaned:
    """`stored` is the same reply before the display scripts, which may bury its words in a page."""
    text = without_thinking(displayed.replace("\r\n", "\n"))
    styles = [code[0] for code in _CODE.finditer(text) if (code["tag"] or "").lower() == "style"]
    phrases = [phrase.strip() for phrase in _PHRASE_ENDS.split(_CODE.sub("", stored))]
    phrases = [phrase for phrase in dict.fromkeys(phrases) if _PHRASE.search(phrase)][:MAX_PHRASES]
    text = _CODE.sub(lambda code: _words_in(code, phrases), text)
    text = _FENCE.sub(_unfenced, text).replace("```", "")
    root = parse(text)
    writer = _Writer(root)
    if not writer.story and stored not in ("", displayed) and (undressed := clean(stored)).text:
        return undressed
    for _ in range(MAX_DEPTH):
        if writer.story or not (candidates := writer.aside or writer.hidden):
            break
        # All of it is dressed up as something else, so the longest part is the story.
        longest = max(candidates, key=lambda element: len(_panel_text(element)))
        for element in (longest, *_headings(longest)):
            element.name = "content"
        writer = _Writer(root)
    sheet = "".join(dict.fromkeys(styles))
    panels = (_panel(element, text, sheet) for element in writer.aside[:MAX_PANELS])
    return Cleaned(writer.story, list(panels))


def _words_in(code: re.Match[str], phrases: list[str]) -> str:
    """Nothing, except that a page's script may hold the model's words, to draw them itself."""
    if (code["tag"] or "").lower() != "script":
        return ""
    return "".join(f"<p>{phrase}</p>" for phrase in phrases if phrase in code[0])


def _unfenced(fence: re.Match[str]) -> str:
    language, code = (fence["language"] or "").lower(), fence["code"]
    if language in ("css", "js", "javascript"):
        return "\n"
    if language == "html" or _PAGE.match(code):
        return f"\n<html>{code}</html>\n"
    return f"\n<{language}>{code}</{language}>\n" if PANEL.search(language) else code


class _Writer:
    """Writes out the story, and sets the panels aside."""

    def __init__(self, root: Element) -> None:
        self.aside: list[Element] = []
        self.hidden: list[Element] = []  # Those that a person could read, if there is nothing else.
        self.story = _finished(self._write(root))

    def _write(self, element: Element) -> str:
        # Where the story has one wrapper of its own, any other block beside it is a panel.
        names = [child.name for child in element.children if isinstance(child, Element)]
        wrappers = sum(bool(STORY.search(name)) for name in names)
        beside_story = wrappers == 1 and element.name not in HTML
        parts = []
        for child in element.children:
            if isinstance(child, str):
                parts.append(child or (" " if "class=" in element.attributes else ""))
            elif _is_hidden(child):
                if NOTICE.search(child.name) and _panel_text(child):
                    self.hidden.append(child)
            elif _is_panel(child, beside_story):
                if _panel_text(child):
                    self.aside.append(child)
                parts.append("\n")
            else:
                parts.append(_laid_out(child, self._write(child)))
        return "".join(parts)


def _is_hidden(element: Element) -> bool:
    if element.name == "details":
        return any(THINKING.search(word) for word in _title(element).split())
    return bool(MACHINERY.search(element.name)) and not _swallows_story(element)


def _swallows_story(element: Element) -> bool:
    return element.end is None and any(STORY.search(inner.name) for inner in element.elements())


def _is_panel(element: Element, beside_story: bool) -> bool:
    if STORY.search(element.name) or PROSE.search(element.name) or _swallows_story(element):
        return False
    if element.name in ("details", "html", "body") or PANEL.search(element.name):
        return True
    if element.name in ("div", "table", "section", "aside"):
        labels = " ".join(_LABELS.findall(element.attributes)).split()
        return beside_story or any(map(PANEL.search, labels)) or _is_frame(element)
    return beside_story and element.name not in HTML and element.end is not None


def _is_frame(box: Element) -> bool:
    inner = [child for child in box.children if isinstance(child, Element)]
    ornaments = (child for child in inner if child.name != "details")
    return (
        any(child.name == "details" for child in inner)
        and not any(child.strip() for child in box.children if isinstance(child, str))
        and sum(len(_panel_text(child)) for child in ornaments) <= MAX_ORNAMENT_CHARS
    )


def _laid_out(element: Element, inner: str) -> str:
    match element.name:
        case "br":
            return "\n"
        case "hr" | "p":
            return f"\n\n{inner}\n\n"
        case "li":
            return f"{_BREAK}· {inner.strip()}{_BREAK}" if inner.strip() else ""
        case "td" | "th":
            return f"{inner.strip()} "
        case "rt":
            return f"({inner})"
        case name if name in BLOCK or STORY.search(name):
            return f"{_BREAK}{inner}{_BREAK}"
    return inner


def _finished(text: str) -> str:
    text = _BREAKS.sub("\n", text)
    return plain(_ENTITY.sub(lambda entity: html.unescape(entity[0]), text))


def _inside_panel(element: Element) -> str:
    parts = []
    for child in element.children:
        if isinstance(child, str):
            parts.append(child or " ")  # Nothing between two tags: cells that CSS set apart.
        elif not _is_hidden(child):
            inner = _inside_panel(child)
            if child.name in HTML or "\n" in inner.strip() or not inner.strip():
                parts.append(_laid_out(child, inner))
            else:
                parts.append(f"{_BREAK}{child.written}: {inner.strip()}{_BREAK}")
    return "".join(parts)


def _panel_text(element: Element) -> str:
    return _finished(_inside_panel(element)).replace("\n\n", "\n")


def _title(element: Element) -> str:
    if element.name not in HTML or element.name == "summary":
        return element.written
    return " ".join(word for heading in _headings(element) for word in _panel_text(heading).split())


def _headings(element: Element) -> list[Element]:
    inner = (child for child in element.children if isinstance(child, Element))
    return [child for child in inner if child.name == "summary" and element.name == "details"][:1]


def _panel(element: Element, source: str, sheet: str) -> Panel:
    folds = [c for c in element.children if isinstance(c, Element) and c.name == "details"]
    content = folds[0] if len(folds) == 1 and _is_frame(element) else element
    title, text = _title(content), _panel_text(content)
    for heading in _headings(content):
        if len(title) <= MAX_TITLE_CHARS:
            text = text.removeprefix(_panel_text(heading)).strip() or text
    text = _as_lines(text)
    if len(text) > MAX_PANEL_CHARS:
        text = text[: MAX_PANEL_CHARS - 1] + "…"
    designed = any("=" in inner.attributes for inner in (element, *element.elements()))
    page = _safe(sheet + source[element.start : element.end]) if designed else ""
    if page and element.name in ("html", "body"):  # Made for a frame, with a browser's own colours.
        page = f'<div class="sc-document">{page}</div>'
    return Panel(title if len(title) <= MAX_TITLE_CHARS else "", text, page)


def _as_lines(text: str) -> str:
    """A status bar that was written as JSON, for a script to draw."""
    try:
        lines = _lines(json.loads(text)) if text.startswith(("{", "[")) else []
    except (ValueError, RecursionError):
        return text
    return plain("\n".join(lines)) or text


def _lines(value: object) -> list[str]:
    if isinstance(value, list):
        return [line for item in value for line in _lines(item)]
    if not isinstance(value, dict):
        return [] if value is None else [str(value)]
    lines = []
    for key, item in value.items():
        inner = _lines(item)
        lines += [f"{key}:", *inner] if len(inner) > 1 else [f"{key}: {line}" for line in inner]
    return lines


def _safe(page: str) -> str:
    return nh3.clean(
        page,
        tags={*HTML, "style"} - {"html", "body", "base", "embed", "link", "meta", "form", "img"},
        clean_content_tags={"script", "title"},
        attributes={"*": {"class", "id", "style", "color", "colspan", "rowspan", "value", "max"}},
        set_tag_attribute_values={"details": {"open": ""}},
    )
