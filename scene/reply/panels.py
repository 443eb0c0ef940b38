"""A side panel of a reply, as text and as HTML that is safe to draw."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

import nh3

from .elements import headings_of, is_frame, panel_text, title_of
from .markup import MarkupElement
from .names import HTML, PAGE, PanelKind, kind_named
from .status_text import as_lines, filled_in, reads_as_status

MAX_PANEL_CHARS = 8_000
MAX_TITLE_CHARS = 30

_PLAIN_WORD = re.compile(r"[\u3400-\u9fff]{2,12}")  # A tag in Chinese reads as a title.


@dataclass(frozen=True)
class SidePanel:
    """A part of a reply that is not story, such as a status bar or a list of options."""

    title: str  # May be empty.
    text: str
    html: str  # Safe to render: no script, link or remote file. Empty if the panel is only text.
    kind: PanelKind | Literal[""] = ""  # Empty in a turn that was stored before kinds were.
    choices: tuple[str, ...] = ()  # If any, they are the reply's menu.


def panel_of(element: MarkupElement, source: str, sheet: str) -> SidePanel:
    layers = _layers(element)
    content = layers[-1]
    text, title = panel_text(content), ""
    for heading in headings_of(content):
        if len(title_of(content)) <= MAX_TITLE_CHARS:
            title = title_of(content)
            text = text.removeprefix(panel_text(heading)).strip() or text
    tags = [layer.tag for layer in layers]
    title = title or next(filter(_PLAIN_WORD.fullmatch, tags), "")
    is_page = any(layer.name in ("html", "body") for layer in layers)
    text = as_lines(filled_in(text) if is_page else text)
    kinds = (kind for kind in map(kind_named, (title, *tags)) if kind != "other")
    is_status = element.name == PAGE or reads_as_status(text)
    kind: PanelKind = next(kinds, "status" if is_status else "other")
    if len(text) > MAX_PANEL_CHARS:
        text = text[: MAX_PANEL_CHARS - 1] + "…"
    inner = (element, *element.elements())
    designed = any("=" in each.attributes for each in inner if each.name != PAGE)
    page = _safe(sheet + source[element.start : element.end]) if designed else ""
    if page and is_page:  # Made for a frame, with a browser's own colours.
        page = f'<div class="sc-document">{page}</div>'
    return SidePanel(title, text, page, kind)


def choices_panel(choices: Sequence[str]) -> SidePanel:
    text = "\n".join(f"{number} {choice}" for number, choice in enumerate(choices, start=1))
    return SidePanel("", text[:MAX_PANEL_CHARS], "", "choices", tuple(choices))


def _layers(element: MarkupElement) -> list[MarkupElement]:
    """The element, and each wrapper inside it that holds all of its words."""
    inner = [child for child in element.children if isinstance(child, MarkupElement)]
    folds = [child for child in inner if child.name == "details"]
    if element.name != "details" and len(folds) == 1 and is_frame(element):
        return [element, *_layers(folds[0])]
    has_words = any(child.strip() for child in element.children if isinstance(child, str))
    if element.name == PAGE and len(inner) == 1 and not has_words:
        return [element, *_layers(inner[0])]
    return [element]


def _safe(page: str) -> str:
    return nh3.clean(
        page,
        tags={*HTML, "style"} - {"html", "body", "base", "embed", "link", "meta", "form", "img"},
        clean_content_tags={"script", "title"},
        attributes={"*": {"class", "id", "style", "color", "colspan", "rowspan", "value", "max"}},
        set_tag_attribute_values={"details": {"open": ""}},
    )
