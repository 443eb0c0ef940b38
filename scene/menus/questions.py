"""One input of a form: how it is asked in a chat, and what counts as an answer."""

import math
import re
from collections.abc import Mapping
from contextlib import suppress
from typing import Literal

from pydantic import BaseModel, JsonValue

from ...errors import UserError
from ...messages import Text
from ..story.state import as_text
from .picking import pick, plain_digits, with_digits

MAX_OPTIONS = 20
MAX_ANSWER_CHARS = 500

_YES = re.compile("1|是的?|对|好的?|行|可以|需?要|开启?|启用|y|yes|on|true")
_NO = re.compile("[20]|否|不(?:是|需?要|用)?|关闭?|n|no|off|false")
_NUMBER = re.compile(
    r"([+-]?[0-9]{1,15}(\.[0-9]{1,15})?) ?"
    r"[^\W\d万千百十一二两三四五六七八九kw]{0,2}"
)
# With a measure word at most: 一起走 is no number.
_COUNT = re.compile(r"[零一二两三四五六七八九十]+[个份杯只件张瓶块次天位人岁]?")
_SEPARATORS = re.compile(r"[,，、;；]")

Kind = Literal["text", "number", "toggle", "choice"]
_KINDS: dict[str, Kind] = {
    "input.number": "number",
    "input.toggle": "toggle",
    "input.choiceset": "choice",
}


class NotAnAnswer(UserError):
    """An answer that is not even of the right kind, such as words where a number is wanted."""


class FormQuestion(BaseModel):
    """One input of a form."""

    id: str
    label: str
    kind: Kind
    required: bool = False
    default: JsonValue = None
    low: float | None = None
    high: float | None = None
    max_chars: int = MAX_ANSWER_CHARS
    options: list[tuple[str, JsonValue]] = []  # Titles and values. A toggle has on, then off.
    several: bool = False

    def hint(self) -> Text:
        if self.kind == "text":
            return Text("state.ask_text", limit=self.max_chars)
        if self.kind == "toggle":
            return Text("state.ask_toggle")
        if self.kind == "choice":
            rows = "\n".join(f"{n} {title}" for n, (title, _) in enumerate(self.options, start=1))
            return Text("state.ask_several" if self.several else "state.ask_choice", options=rows)
        ends = {"low": self.low, "high": self.high}
        given = {name: f"{end:.15g}" for name, end in ends.items() if end is not None}
        return Text("_".join(["state.ask_number", *given]), **given)

    def read(self, text: str) -> JsonValue:
        """The value that `text` gives. Raises `UserError` if there is none within the limits."""
        if self.kind == "text":
            if len(text) > self.max_chars:
                raise UserError("state.answer_long", length=len(text))
            return text
        if self.kind == "number":
            return self._number(text)
        if self.kind == "toggle":
            return self.options[not self._is_yes(plain_digits(text).rstrip("。.!"))][1]
        values = self._chosen(text)
        # Several values are one string with commas, as Adaptive Cards submit them.
        return ",".join(dict.fromkeys(map(as_text, values))) if self.several else values[0]

    def _is_yes(self, word: str) -> bool:
        """Chinese also answers with the question's verb: 带 or 不带 to 带上鹅吗."""
        if _YES.fullmatch(word) or _NO.fullmatch(word):
            return not _NO.fullmatch(word)
        verb = word.removeprefix("不")
        if not verb or verb.isascii() or not self.label.removeprefix("是否").startswith(verb):
            raise NotAnAnswer("state.answer_unclear")
        return verb == word

    def _number(self, text: str) -> float:
        word = plain_digits(text).rstrip("。!")
        typed = _NUMBER.fullmatch(with_digits(word) if _COUNT.fullmatch(word) else word)
        if not typed:
            wrong = UserError if re.fullmatch(r"[\d\W]+", text) else NotAnAnswer
            raise wrong("state.answer_not_number")
        number = float(typed[1]) if typed[2] else int(typed[1])
        too_low = self.low is not None and number < self.low
        if too_low or (self.high is not None and number > self.high):
            raise UserError("state.answer_out_of_range", number=number)
        return number

    def _chosen(self, text: str) -> list[JsonValue]:
        only_numbers = re.fullmatch(r"[\d\s,，、;；]+", text)
        parts = [text]
        if self.several and self._index(text) is None:
            parts = _SEPARATORS.split(re.sub(r"\s", ",", text) if only_numbers else text)
        indexes = [self._index(part) for part in parts if part.strip()]
        if not indexes or None in indexes:
            raise (UserError if only_numbers else NotAnAnswer)("state.answer_unclear")
        return [self.options[index][1] for index in indexes if index is not None]

    def _index(self, text: str) -> int | None:
        by_title = pick(text, [title for title, _ in self.options])
        if by_title is not None or plain_digits(text).isdigit():
            return by_title
        return pick(text, [as_text(value) for _, value in self.options])


def read_question(element: Mapping[str, JsonValue]) -> FormQuestion | None:
    """None if it has no name at all. A kind that is not known here is asked as text."""
    labels = [
        as_text(element[k]) for k in ("label", "title", "placeholder", "id") if element.get(k)
    ]
    if not labels:
        return None
    kind = _KINDS.get(str(element.get("type")).lower(), "text")
    default = element.get("value")
    options = _options(element.get("choices")) if kind == "choice" else []
    low, high = _finite(element.get("min")), _finite(element.get("max"))
    if low is not None and high is not None and low > high:
        low, high = high, low
    if kind == "toggle":
        on, off = element.get("valueOn", "true"), element.get("valueOff", "false")
        options = [("", True if on == "true" else on), ("", False if off == "false" else off)]
        default = options[not (_is_true(default) or default == on)][1]
    elif kind == "number":
        default = _finite(default)
    length = int(_finite(element.get("maxLength")) or 0)
    return FormQuestion(
        id=as_text(element.get("id") or labels[0]),
        label=labels[0],
        kind="text" if kind == "choice" and not options else kind,
        required=_is_true(element.get("isRequired")),
        default=None if default == "" else default,
        low=low,
        high=high,
        max_chars=length if 0 < length < MAX_ANSWER_CHARS else MAX_ANSWER_CHARS,
        options=options,
        several=_is_true(element.get("isMultiSelect")),
    )


def _options(choices: JsonValue) -> list[tuple[str, JsonValue]]:
    options = []
    for choice in choices[:MAX_OPTIONS] if isinstance(choices, list) else []:
        fields = choice if isinstance(choice, dict) else {"title": choice}
        title = fields.get("title", fields.get("value"))
        if title is not None:
            options.append((as_text(title), fields.get("value", title)))
    return options


def _is_true(value: JsonValue) -> bool:
    return value is True or value == "true"


def _finite(value: JsonValue) -> float | None:
    with suppress(ValueError):
        if math.isfinite(number := float(as_text(value))):
            return int(number) if number.is_integer() else number
    return None
