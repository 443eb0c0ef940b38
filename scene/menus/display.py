"""The state as players read it."""

from collections.abc import Sequence

from ...messages import Language, Text
from ..story.state import MENU, SECRET, PublicState, StoryState, as_text
from ..story.turns import TurnSnapshot
from .views import MenuView, views

MAX_HEADER_VALUE_CHARS = 30
MAX_LISTED_LABEL_CHARS = 12

_HEADER = {
    "📍": ("地点", "位置", "场所", "地點", "place", "location"),
    "🕒": ("时间", "時間", "time"),
    "👕": ("服装", "衣着", "穿着", "着装", "服裝", "clothing", "clothes", "outfit"),
}
_PREFIXES = ("", "当前", "场景_", "current_", "scene_")
_REFUSED = {MENU: "state.menu_refused", SECRET: "state.secret_refused"}


def decorate(
    text: str, before: StoryState, snapshot: TurnSnapshot, below: Sequence[str], language: Language
) -> str:
    """The story with a header above it if that has changed, then `below`, choices and notes."""
    old, after = before.public, snapshot.state.public
    assist, menu = views(snapshot, language)
    header = _header(after)
    parts = [
        header if header != _header(old) else "",
        text,
        *below,
        _card(assist, language),
        _card(menu, language) if after.menu != old.menu else "",
    ]
    if assist.choices or (menu.choices and parts[-1]):
        last = max(index for index, part in enumerate(parts) if part)
        parts[last] += "\n" + Text("state.how_to_choose").render(language)
    for name in after.refused:
        parts.append(Text(_REFUSED.get(name, "state.refused"), name=name).render(language))
    return "\n\n".join(filter(None, parts))


def menu_text(snapshot: TurnSnapshot, language: Language) -> str:
    """Both cards, the reply's first. Empty if there are none."""
    cards = (_card(view, language) for view in views(snapshot, language))
    return "\n\n".join(filter(None, cards))


def _header(state: PublicState) -> str:
    variables = {name.lower(): value for name, value in state.variables.items()}
    parts = []
    for sign, names in _HEADER.items():
        keys = (prefix + name for prefix in _PREFIXES for name in names)
        if value := next(filter(None, map(variables.get, keys)), None):
            words = " ".join(map(as_text, value if isinstance(value, list) else [value]))
            words = " ".join(words.split())
            cut = "…" if len(words) > MAX_HEADER_VALUE_CHARS else ""
            parts.append(f"{sign}{words[:MAX_HEADER_VALUE_CHARS]}{cut}")
    return " · ".join(parts)


def _card(view: MenuView, language: Language) -> str:
    rows = list(view.lines)
    for number, choice in enumerate(view.choices, start=view.first_number):
        labels = [question.label for question in choice.questions]
        rows.append(f"{number} {choice.title}{_asks(labels).render(language) if labels else ''}")
    return "\n".join(rows)


def _asks(labels: list[str]) -> Text:
    """Labels that are whole questions make no readable list."""
    if any(len(label) > MAX_LISTED_LABEL_CHARS or label.endswith(("?", "？")) for label in labels):
        return Text("state.asks_some", count=len(labels))
    return Text("state.asks_for", labels=labels)
