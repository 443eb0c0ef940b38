"""Read JSON, loose JSON and YAML into plain values. The libraries load at first need."""

import json
import re
from contextlib import suppress
from typing import Any

from pydantic import JsonValue

from .values import MAX_CHARACTERS, MAX_DEPTH, as_number, storable, too_big, too_deep

MAX_JSON5 = 20_000  # Its reader is slow. Longer text goes straight to repair, which covers it.
_YAML_WORDS = {
    form: value
    for word, value in (("", None), ("~", None), ("null", None), ("true", True), ("false", False))
    for form in (word, word.title(), word.upper())
}
_YAML_OTHER_BASE = re.compile(r"0x[0-9a-fA-F]{1,13}|0o[0-7]{1,17}")


class UnreadableDocument(ValueError):
    """Text is neither JSON nor YAML. `line` is where the reader gave up."""

    def __init__(self, line: int = 1) -> None:
        super().__init__(f"unreadable at line {line}")
        self.line = line


def unfenced(text: str) -> str:
    text = re.sub(r"\A\s*```[\w-]*", "", text).rstrip()
    return text.removesuffix("```")


def read_document(text: str, *, repair: bool = True) -> JsonValue:
    """Raises `UnreadableDocument` or `TreeLimitError`."""
    if len(text) > MAX_CHARACTERS:
        raise too_big()
    text = text.removeprefix("\ufeff")
    try:
        if text.lstrip().startswith(("{", "[", "//", "/*")):
            with suppress(ValueError):
                return storable(_read_json(text, repair))
        return storable(_read_yaml(text))
    except RecursionError:
        raise too_deep() from None


def _read_json(text: str, repair: bool) -> object:
    with suppress(ValueError):
        return json.loads(text, strict=False, parse_int=float)
    if len(text) <= MAX_JSON5:
        import json5

        with suppress(ValueError):
            return json5.loads(text)
    if repair:
        import json_repair

        if found := json_repair.loads(text, skip_json_loads=True):
            return found
    raise UnreadableDocument


def _read_yaml(text: str) -> JsonValue:
    from ruamel.yaml import YAML
    from ruamel.yaml.error import YAMLError

    reader = YAML(typ="base", pure=True)
    reader.composer.warn_double_anchors = False
    try:
        node = reader.compose(text)
    except (YAMLError, ValueError, AssertionError, OverflowError) as error:
        mark = getattr(error, "problem_mark", None)
        raise UnreadableDocument(mark.line + 1 if mark else 1) from None
    return _YamlValues().of(node, 0) if node else None


class _YamlValues:
    """Builds values from nodes, since the library would make dates and follow any alias bomb."""

    def __init__(self) -> None:
        self._room = MAX_CHARACTERS

    def of(self, node: Any, depth: int) -> JsonValue:
        self._room -= len(node.value) + 1 if node.id == "scalar" else 2
        if self._room < 0:
            raise too_big()
        if depth > MAX_DEPTH:
            raise too_deep()
        if node.id == "scalar":
            return str(node.value) if node.style else plain_scalar(node.value)
        if node.id == "sequence":
            return [self.of(item, depth + 1) for item in node.value]
        values: dict[str, JsonValue] = {}
        for key, item in node.value:
            if key.id != "scalar":
                raise UnreadableDocument(key.start_mark.line + 1)
            self._room -= len(key.value)
            value = self.of(item, depth + 1)
            if key.value != "<<" or key.style:
                values[key.value] = value
                continue
            for source in value if isinstance(value, list) else [value]:
                if isinstance(source, dict):
                    values |= {name: v for name, v in source.items() if name not in values}
        return values


def plain_scalar(text: str) -> JsonValue:
    """What YAML 1.2 makes of text without quotes: `no`, `10:30` and dates stay text."""
    if text in _YAML_WORDS:
        return _YAML_WORDS[text]
    if _YAML_OTHER_BASE.fullmatch(text):
        return int(text, 0)
    number = as_number(text)
    return text if number is None else number
