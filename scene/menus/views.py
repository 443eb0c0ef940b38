"""An Adaptive Card, reduced to what a chat can do with it: lines to read and numbered choices."""

import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace

from pydantic import BaseModel, JsonValue

from ...messages import Language, Text
from ..reply import clean, escape_markers
from ..story.secrets import is_secret
from ..story.state import Menu, as_text
from ..story.turns import TurnSnapshot
from .questions import FormQuestion, read_question

MAX_CHOICES = 12  # Of one card.
MAX_QUESTIONS = 10  # Of one form.

_OWN_NUMBER = re.compile(r"^(?:[0-9]{1,2}(?:[、)）]|\.(?!\d))|[①-⑫]) ?(?=.)")
# Models forget `associatedInputs`, and nobody should fill in a form in order to decline it.
_DECLINES = re.compile(r"\W*(?:取消|返回|算了|不\w{1,2}了|cancel|(?:go )?back|never mind)\W*", re.I)

Element = Mapping[str, JsonValue]


class MenuChoice(BaseModel):
    """One numbered line of a menu, with the questions that it asks."""

    title: str
    data: JsonValue = None
    questions: list[FormQuestion] = []

    def move(self, answers: Mapping[str, JsonValue]) -> str:
        """What the model reads: the title, then the action's data with the answers by their ids."""
        data = self.data
        if answers:
            given = data if isinstance(data, dict) else {"action": data} if data else {}
            data = {**given, **answers}
        said = data in (None, "", {}, self.title)
        return escape_markers(self.title if said else f"{self.title} {as_text(data)}")


@dataclass(frozen=True)
class MenuView:
    """A menu as a chat shows it."""

    lines: list[str]
    choices: list[MenuChoice]
    first_number: int


def views(snapshot: TurnSnapshot, language: Language) -> tuple[MenuView, MenuView]:
    """The reply's card and the menu. The menu numbers on, so a number has only one meaning."""
    state = snapshot.state.public
    assist = _view(state.assist, 1, language)
    if own := [panel.choices for panel in snapshot.panels if panel.choices]:
        # The reply's own list takes the place of the trailer's, but cannot do that of a form.
        choices = [MenuChoice(title=title) for title in own[-1]]
        choices += [choice for choice in assist.choices if choice.questions]
        assist = replace(assist, choices=choices[:MAX_CHOICES])
    return assist, _view(state.menu, len(assist.choices) + 1, language)


def _view(card: Menu, first_number: int, language: Language) -> MenuView:
    elements = list(_elements(card.get("body")))
    questions = _questions(elements)
    actions = _items(card.get("actions")) + [e for e in elements if _kind(e).startswith("action.")]
    submit = Text("state.submit").render(language)
    choices = [choice for action in actions if (choice := _choice(action, questions, submit))]
    if questions and not choices:
        choices = [MenuChoice(title=submit, questions=questions)]
    lines = [line for element in elements if (line := _line(element))]
    return MenuView(lines, choices[:MAX_CHOICES], first_number)


def _items(value: JsonValue) -> list[Element]:
    """Models also write one element for a list of them, and a bare string for an element."""
    items = value if isinstance(value, list) else [value]
    return [
        item if isinstance(item, dict) else {"text": item, "title": item}
        for item in items
        if isinstance(item, dict | str)
    ]


def _elements(body: JsonValue) -> Iterator[Element]:
    for element in _items(body):
        if element.get("isVisible") is False:
            continue
        yield element
        for container in ("items", "columns", "rows", "cells", "facts"):
            yield from _elements(element.get(container))
        for action in _items(element.get("actions")):
            yield {"type": "Action.Submit", **action}


def _kind(element: Element) -> str:
    return str(element.get("type", "")).lower()


def _words(value: JsonValue) -> str:
    return "" if value is None else clean(as_text(value)).text


def _line(element: Element) -> str:
    if _kind(element).startswith(("input.", "action.")):
        return ""
    if "title" in element and "value" in element:
        if is_secret(as_text(element["title"])):
            return ""
        return f"{_words(element['title']).rstrip(':：')}: {_words(element['value'])}"
    runs = _items(element.get("inlines")) or [element]
    return _words("".join(as_text(run.get("text") or "") for run in runs))


def _questions(elements: list[Element]) -> list[FormQuestion]:
    found = (read_question(e) for e in elements if _kind(e).startswith("input."))
    return list({question.id: question for question in found if question}.values())[:MAX_QUESTIONS]


def _choice(action: Element, questions: list[FormQuestion], submit: str) -> MenuChoice | None:
    if _kind(action) in ("action.openurl", "action.togglevisibility"):
        return None
    data = action.get("data")
    if isinstance(inner := action.get("card"), dict):  # Action.ShowCard: a form of its own.
        questions = _questions(list(_elements(inner.get("body"))))
        data = next((each.get("data") for each in _items(inner.get("actions"))), None)
    title = " ".join(_words(action.get("title", data if isinstance(data, str) else None)).split())
    title = _OWN_NUMBER.sub("", title)
    if str(action.get("associatedInputs", "auto")).lower() == "none" or _DECLINES.fullmatch(title):
        questions = []
    if not title and not questions:
        return None
    return MenuChoice(title=title or submit, data=data, questions=questions)
