"""Every sentence that the product says, in Chinese and English, one TOML file a subject."""

import tomllib
from functools import cache
from pathlib import Path
from typing import Literal

Language = Literal["zh", "en"]


class Text:
    """A sentence whose language is chosen later. `"preset.gone"` is `gone` in `preset.toml`.

    A value may be another `Text`, or a list, which is written out as "a, b, c". In a
    sentence, `{n:entry/entries}` gives "1 entry" or "2 entries".
    """

    def __init__(self, key: str, /, **values: object) -> None:
        self.key = key
        self.values = values

    def render(self, language: Language) -> str:
        subject, _, name = self.key.partition(".")
        values = {key: _Value(render(value, language)) for key, value in self.values.items()}
        return catalog(subject)[name][language].format_map(values)

    def __repr__(self) -> str:
        return f"Text({self.key!r}, {self.values!r})"


class _Value(str):
    def __format__(self, nouns: str) -> str:
        one, _, many = nouns.partition("/")
        return " ".join((self, one if self == "1" else many)) if nouns else str(self)


def render(value: object, language: Language) -> str:
    if isinstance(value, Text):
        return value.render(language)
    if isinstance(value, list | tuple):
        comma = Text("common.comma").render(language)
        return comma.join(render(item, language) for item in value)
    return str(value)


@cache
def catalog(subject: str) -> dict[str, dict[Language, str]]:
    return tomllib.loads(Path(__file__).with_name(f"{subject}.toml").read_text("utf-8"))
