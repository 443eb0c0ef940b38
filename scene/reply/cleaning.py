"""From a reply as SillyTavern would show it to plain text for a phone, and its side panels."""

import re
from dataclasses import dataclass, replace

from .choices import take_headed_choices, take_marked_choices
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
from .names import HTML, NOTICE, PAGE, PANEL, PROSE, STORY
from .panels import SidePanel, choices_panel, panel_of
from .status_text import as_lines, reads_as_status
from .thinking import without_thinking
from .trailer import split_reply

MAX_PANELS = 20
_STORY_PAGE = "narration"  # A name under which a page is read in its place.
MAX_PHRASES = 300  # Of the reply, looked for in a page's scripts.

_CODE = re.compile(
    r"<(?P<tag>style|script)(?=[\s>])[^<>]*+>.*?(?:</(?P=tag)\s*>|\Z)"
    r"|<!--(?:(?:(?!<!--).)*?-->|.*?(?=\n\n|\Z))"
    r"|<(?:!doctype|\?xml)[^<>]*+>|<[|｜][\w▁-]+[|｜]>"
    r"|<%(?:(?!<%).)*?%>|image###[^#]*+###"  # For the template and drawing extensions.
    r"|\{\{(?:get|format)_\w{1,12}_variable::[^{}]*+\}\}"
    # Commands for a card's variables, which have lost their block or never had one.
    r"|(?<![a-z\d])_\.(?:set|add|insert|assign|remove|unset|delete)\((?:(?!</)[^\n])*+"
    r"""|\[\s*+\{\s*+["']?op["']?\s*+:(?:(?!\n\n|</|```).)*+""",
    re.DOTALL | re.IGNORECASE,
)
_FENCE = re.compile(
    r"```(?:(?P<language>[A-Za-z+-]*+)[ \t]*(?:\n|\Z))?(?P<code>.*?)(?:```|\Z)", re.DOTALL
)
_HTML_START = re.compile(r"\s*<(?:html|head|body|div|table|section)\b", re.IGNORECASE)
_PHRASE_ENDS = re.compile(r"<[^<>]*+>|[\n|\[\]]| - ")
_PHRASE = re.compile(r"[^\x00-\x7f]{2}|\w \w")  # A lone English word might be the script's own.
_SPACED = re.compile(r"class=|display: ?(?:inline-)?(?:flex|grid)")  # CSS sets its cells apart.
_READS = re.compile(rf"<{PAGE} tag=\w*+ reads=([\w,]*+)")
_DRAWN = re.compile(rf"<{PAGE} tag=(\w*+)")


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
    text += _read_by_pages(text, stored)
    root = parse(text)
    _empty_hidden(root)
    choices = take_marked_choices(root, stored)
    writer = _Writer(root)
    pages = [element for element in writer.aside if element.name == PAGE]
    if stories := [page for page in pages if _holds_story(page, writer.story)]:
        for page in stories:
            page.name = _STORY_PAGE
        writer = _Writer(root)
    if (
        not (writer.story or pages)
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
        writer.story = as_lines(writer.story) if writer.story.startswith("{") else writer.story
    sheet = "".join(dict.fromkeys(styles))
    panels = [panel_of(element, text, sheet) for element in writer.aside[:MAX_PANELS]]
    return _with_choices(writer.story, panels, choices)


def _with_choices(story: str, panels: list[SidePanel], choices: list[str]) -> CleanedReply:
    """With no tag or button to mark them, a heading may: at the story's end, or in a panel."""
    if not choices:
        story, choices = take_headed_choices(story, at_end=True)
    for place in reversed(range(len(panels))):
        if not choices and panels[place].kind not in ("summary", "side_story"):
            rest, choices = take_headed_choices(panels[place].text, at_end=False)
            panels[place] = replace(panels[place], text=rest)
    panels = [panel for panel in panels if panel.text]
    if not choices:
        return CleanedReply(story, panels)
    menu = choices_panel(choices)
    return CleanedReply(story, [*panels, menu]) if story else CleanedReply(menu.text, panels)


def _read_by_pages(text: str, stored: str) -> str:
    """The blocks that one script hid, and that another's page takes from the message itself."""
    names = {name.lower() for reads in _READS.findall(text) for name in reads.split(",")}
    shown = text.lower()
    hidden = {name for name in names - HTML if name and f"<{name}" not in shown}
    hidden -= {tag.lower() for tag in _DRAWN.findall(text)}
    blocks, end = [], 0
    for block in parse(stored).elements() if hidden else ():
        if block.name in hidden and block.start >= end and block.end:
            end = block.end
            if not STORY.search(block.name):
                blocks.append(f"<{PAGE} tag=>{_CODE.sub('', stored[block.start : end])}</{PAGE}>")
    return "".join(blocks)


def _empty_hidden(element: MarkupElement) -> None:
    """An update block or a folded plan may list options too."""
    for child in element.children:
        if isinstance(child, MarkupElement):
            if is_hidden(child) and not NOTICE.search(child.name):
                child.children = [*headings_of(child)]
            else:
                _empty_hidden(child)


def _holds_story(page: MarkupElement, story: str) -> bool:
    """A page may draw the whole reply, or its story."""
    names = [page.tag, *(inner.name for inner in page.elements() if inner.name not in HTML)]
    if any(map(STORY.search, names[:2])) or PROSE.search(page.tag):
        return True
    text = panel_text(page)
    is_drawn = any(inner.name in ("html", "body") for inner in page.elements())
    if PANEL.search(page.tag) or is_drawn or text.startswith(("{", "[")):
        return False
    return len(text) > len(story) and not (story and reads_as_status(text))


def _words_in(code: re.Match[str], phrases: list[str]) -> str:
    """Nothing, except that a page's script may hold the model's words, to draw them itself."""
    if (code["tag"] or "").lower() != "script":
        return ""
    return "".join(f"<p>{phrase}</p>" for phrase in phrases if phrase in code[0])


def _unfenced(fence: re.Match[str]) -> str:
    language, code = (fence["language"] or "").lower(), fence["code"]
    if language in ("css", "js", "javascript"):
        return "\n"
    if language == "html" or _HTML_START.match(code):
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
                parts.append(child or (" " if _SPACED.search(element.attributes) else ""))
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
    if element.name in ("details", "html", "body", PAGE) or PANEL.search(element.name):
        return True
    if element.name in ("div", "table", "section", "aside"):
        return beside_story or any(map(PANEL.search, element.tag.split())) or is_frame(element)
    return beside_story and element.name not in HTML and element.end is not None
