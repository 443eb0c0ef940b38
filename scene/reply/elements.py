"""What an element of a reply reads as in plain text, and whether it is read at all."""

import html
import re

from .markup import MarkupElement
from .names import BLOCK, HTML, MACHINERY, PAGE, STORY, THINKING, UPDATE
from .plain import plain

MAX_ORNAMENT_CHARS = 60  # What a box may show around a folded block and still be only its frame.

_ENTITY = re.compile(r"&#?\w{1,32};")
_BREAK = "\ufdef"  # A noncharacter: "start a new line, unless one has just begun".
_BREAKS = re.compile(rf"(?<![ \t\n])[ \t\n]*+{_BREAK}[\s{_BREAK}]*+|{_BREAK}[\s{_BREAK}]*+")


def is_hidden(element: MarkupElement) -> bool:
    if element.name == "details":
        title = title_of(element)
        return any(map(THINKING.search, title.split())) or bool(UPDATE.search(title))
    if element.name == PAGE:
        return bool(THINKING.search(element.tag) or MACHINERY.search(element.tag))
    return bool(MACHINERY.search(element.name)) and not swallows_story(element)


def swallows_story(element: MarkupElement) -> bool:
    return element.end is None and any(STORY.search(inner.name) for inner in element.elements())


def is_frame(box: MarkupElement) -> bool:
    inner = [child for child in box.children if isinstance(child, MarkupElement)]
    ornaments = (child for child in inner if child.name != "details")
    return (
        any(child.name == "details" for child in inner)
        and not any(child.strip() for child in box.children if isinstance(child, str))
        and sum(len(panel_text(child)) for child in ornaments) <= MAX_ORNAMENT_CHARS
    )


def laid_out(element: MarkupElement, inner: str) -> str:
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
        case name if name in BLOCK or name == PAGE or STORY.search(name):
            return f"{_BREAK}{inner}{_BREAK}"
    return inner


def finished(text: str) -> str:
    text = _BREAKS.sub("\n", text)
    return plain(_ENTITY.sub(lambda entity: html.unescape(entity[0]), text))


def _inside_panel(element: MarkupElement) -> str:
    parts = []
    for child in element.children:
        if isinstance(child, str):
            parts.append(child or " ")  # Nothing between two tags: cells that CSS set apart.
        elif not is_hidden(child):
            inner = _inside_panel(child)
            if (
                child.name in HTML
                or child.name == PAGE
                or "\n" in inner.strip()
                or not inner.strip()
            ):
                parts.append(laid_out(child, inner))
            else:
                parts.append(f"{_BREAK}{child.written}: {inner.strip()}{_BREAK}")
    return "".join(parts)


def panel_text(element: MarkupElement) -> str:
    return finished(_inside_panel(element)).replace("\n\n", "\n")


def title_of(element: MarkupElement) -> str:
    if element.name not in HTML or element.name == "summary":
        return element.tag
    return " ".join(
        word for heading in headings_of(element) for word in panel_text(heading).split()
    )


def headings_of(element: MarkupElement) -> list[MarkupElement]:
    inner = (child for child in element.children if isinstance(child, MarkupElement))
    return [child for child in inner if child.name == "summary" and element.name == "details"][:1]
