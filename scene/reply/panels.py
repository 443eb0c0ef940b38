"""A side panel of a reply, as text and as HTML that is safe to draw."""

import json
from dataclasses import dataclass

import nh3

from .elements import headings_of, is_frame, panel_text, title_of
from .markup import MarkupElement
from .names import HTML
from .plain import plain

MAX_PANEL_CHARS = 3_000
MAX_TITLE_CHARS = 30


@dataclass(frozen=True)
class SidePanel:
    """A part of a reply that is not story, such as a status bar or a list of options."""

    title: str  # May be empty.
    text: str
    html: str  # Safe to render: no script, link or remote file. Empty if the panel is only text.


def panel_of(element: MarkupElement, source: str, sheet: str) -> SidePanel:
    folds = [c for c in element.children if isinstance(c, MarkupElement) and c.name == "details"]
    content = folds[0] if len(folds) == 1 and is_frame(element) else element
    title, text = title_of(content), panel_text(content)
    for heading in headings_of(content):
        if len(title) <= MAX_TITLE_CHARS:
            text = text.removeprefix(panel_text(heading)).strip() or text
    text = _as_lines(text)
    if len(text) > MAX_PANEL_CHARS:
        text = text[: MAX_PANEL_CHARS - 1] + "…"
    designed = any("=" in inner.attributes for inner in (element, *element.elements()))
    page = _safe(sheet + source[element.start : element.end]) if designed else ""
    if page and element.name in ("html", "body"):  # Made for a frame, with a browser's own colours.
        page = f'<div class="sc-document">{page}</div>'
    return SidePanel(title if len(title) <= MAX_TITLE_CHARS else "", text, page)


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
