"""From a reply as SillyTavern would show it to plain text for a phone, and its side panels."""

import re
from dataclasses import dataclass

from .elements import (
    finished,
    headings_of,
    is_frame,
    is_hidden,
    laid_out,
    panel_text,
    swallows_story,
)
from .markers import ANY_MARKER
from .markup import MAX_DEPTH, MarkupElement, parse
from .names import HTML, NOTICE, PANEL, PROSE, STORY
from .panels import SidePanel, panel_of
from .thinking import without_thinking
from .trailer import split_reply

MAX_PANELS = 20
MAX_PHRASES = 300  # Of the reply, looked for in a page's scripts.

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
_LABELS = re.compile(r"""\b(?:class|id)=["']([^"']*)""")


@dataclass(frozen=True)
class CleanedReply:
    """A reply as plain text, with its side panels set apart."""

    text: str  # Empty only if nothing in the reply can be read.
    panels: list[SidePanel]


def clean(displayed: str, stored: str = "") -> CleanedReply:
    """`stored` is the same reply before the display scripts, which may bury its words in a page."""
    text = without_thinking(displayed.replace("\r\n", "\n"))
    if re.search(ANY_MARKER, text):  # From a greeting or a script. The model's own is gone by now.
        text = split_reply(text).story
    styles = [code[0] for code in _CODE.finditer(text) if (code["tag"] or "").lower() == "style"]
    phrases = [phrase.strip() for phrase in _PHRASE_ENDS.split(_CODE.sub("", stored))]
    phrases = [phrase for phrase in dict.fromkeys(phrases) if _PHRASE.search(phrase)][:MAX_PHRASES]
    text = _CODE.sub(lambda code: _words_in(code, phrases), text)
    text = _FENCE.sub(_unfenced, text).replace("```", "")
    root = parse(text)
    writer = _Writer(root)
    if (
        not writer.story
        and stored not in ("", displayed)
        and (without_display := clean(stored)).text
    ):
        return without_display
    for _ in range(MAX_DEPTH):
        if writer.story or not (candidates := writer.aside or writer.hidden):
            break
        # All of it is in panels or notices, so the longest part is the story.
        longest = max(candidates, key=lambda element: len(panel_text(element)))
        for element in (longest, *headings_of(longest)):
            element.name = "content"
        writer = _Writer(root)
    sheet = "".join(dict.fromkeys(styles))
    panels = (panel_of(element, text, sheet) for element in writer.aside[:MAX_PANELS])
    return CleanedReply(writer.story, list(panels))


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

    def __init__(self, root: MarkupElement) -> None:
        self.aside: list[MarkupElement] = []
        # Those that a person could read, if there is nothing else.
        self.hidden: list[MarkupElement] = []
        self.story = finished(self._write(root))

    def _write(self, element: MarkupElement) -> str:
        # Where the story has one wrapper of its own, any other block beside it is a panel.
        names = [child.name for child in element.children if isinstance(child, MarkupElement)]
        wrappers = sum(bool(STORY.search(name)) for name in names)
        beside_story = wrappers == 1 and element.name not in HTML
        parts = []
        for child in element.children:
            if isinstance(child, str):
                parts.append(child or (" " if "class=" in element.attributes else ""))
            elif is_hidden(child):
                if NOTICE.search(child.name) and panel_text(child):
                    self.hidden.append(child)
            elif _is_panel(child, beside_story):
                if panel_text(child):
                    self.aside.append(child)
                parts.append("\n")
            else:
                parts.append(laid_out(child, self._write(child)))
        return "".join(parts)


def _is_panel(element: MarkupElement, beside_story: bool) -> bool:
    if STORY.search(element.name) or PROSE.search(element.name) or swallows_story(element):
        return False
    if element.name in ("details", "html", "body") or PANEL.search(element.name):
        return True
    if element.name in ("div", "table", "section", "aside"):
        labels = " ".join(_LABELS.findall(element.attributes)).split()
        return beside_story or any(map(PANEL.search, labels)) or is_frame(element)
    return beside_story and element.name not in HTML and element.end is not None
