"""Answers laid out as HTML, for a picture. `hosts/maibot/picture.html` has their styles."""

import re
from collections.abc import Callable, Sequence
from functools import cached_property, lru_cache
from html import escape

from ..messages import Language, Text, render
from .reply import SidePanel

COLUMN_CHARS = 10  # Rows no longer than this go in two columns.

# SillyTavern keeps the line breaks in a panel's words, but not those that only indent its tags.
_MARKUP_OR_BREAK = re.compile(
    r"(<style\b.*?</style>\s*|<[^<>]*>\s*|\n\s*+(?![^<]))|\n\s*", re.DOTALL
)


class ListPage(Text):
    """One page of a long list. A picture shows `rows` and then `rest` in its place."""

    def __init__(
        self, lines: str, turn: Text, places: range, line: Callable[[int], str], rest: Text | None
    ) -> None:
        super().__init__("command.page", lines=lines, turn=turn)
        self.places = places
        self.rest = rest
        self._line = line

    @cached_property
    def rows(self) -> list[str]:
        """Made only for a picture, which has ten pages' worth."""
        return [self._line(place) for place in self.places]


def list_sheet(lines: Sequence[Text | str], language: Language) -> tuple[str, str]:
    """The whole of an answer that holds a `ListPage`, and its words; empty if it holds none."""
    at, page = next(((n, x) for n, x in enumerate(lines) if isinstance(x, ListPage)), (0, None))
    if page is None:
        return "", ""
    title = [render(line, language) for line in lines[:at]]
    steps = [render(line, language) for line in (page.rest, *lines[at + 1 :]) if line is not None]
    rows = "".join(map(_row, page.places, page.rows))
    lengths = sorted(map(len, page.rows))
    layout = "sc-columns" if lengths[len(lengths) * 4 // 5] <= COLUMN_CHARS else ""
    html = (
        box("title", title, language)
        + f'<div class="{layout}">{rows}</div>'
        + box("next", steps, language)
    )
    return html, "\n".join([*title, *page.rows, *steps])


@lru_cache(4096)
def _row(place: int, text: str) -> str:
    return f'<div class="sc-row"><b>{place + 1}</b><span>{escape(text)}</span></div>'


def panel_sheet(panels: Sequence[SidePanel], language: Language) -> str:
    drawn = (
        _MARKUP_OR_BREAK.sub(lambda found: found[1] or "<br>", panel.html)
        or box("title", [panel.title], language) + box("line", [panel.text], language)
        for panel in panels
    )
    html = "".join(f'<div class="sc-panel">{panel}</div>' for panel in drawn)
    return html + box("next", [Text("timeline.as_text")], language)


def box(kind: str, lines: Sequence[Text | str], language: Language) -> str:
    """`kind` is "title", "line" or "next"."""
    text = escape("\n".join(render(line, language) for line in lines))
    return f'<div class="sc-{kind}">{text}</div>' if text else ""


def bar(line: Text, share: float, language: Language) -> str:
    return f'<div class="sc-bar" style="--share:{share:.1%}">{escape(line.render(language))}</div>'
