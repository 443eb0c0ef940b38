"""Cut the narrator's whispers out of a reply, before anything in it can be taken for the story."""

import json
import re
from contextlib import suppress

from pydantic import JsonValue

from .loose_json import LooseJsonReader
from .markers import ANY_MARKER, ANY_SECTION, WHISPER_SECTION

_QUOTE = r"""(?:\\?["'“”‘’＂])"""
_KEY = re.compile(rf"(?:{_QUOTE}|<|\*\*)?(?<![A-Za-z_]){WHISPER_SECTION}{_QUOTE}?\s*+[:：]?\s*+")
# A card's own JSON may have such a key too, so this one counts only after a marker.
_MISSPELT_KEY = re.compile(rf"{_QUOTE}(?i:whispers?|悄悄话){_QUOTE}\s*+[:：]\s*+(?=\[?\s*+\{{)")
_MARKER = re.compile(ANY_MARKER)
_NEXT_SECTION = re.compile(rf"{_QUOTE}(?!{WHISPER_SECTION}){ANY_SECTION}{_QUOTE}\s*+[:：]")
_ENDS_MEMBER = re.compile(rf"\s*+(?:\}}(?!\s*+,)|{ANY_MARKER}|\Z|,\s*+{_NEXT_SECTION.pattern})")
# It changes nothing, and what is around it is still a trailer. Spelt as no model does, since of
# two equal keys only the last would count.
_STAND_IN = '"mCp_tools":[]'
_NAME_KEYS = ("to", "name", "player")
_TEXT_KEYS = ("text", "message", "content")
_MAX_SECTIONS = 20


def without_whispers(text: str) -> tuple[str, list[tuple[str, str]]]:
    """The rest of the reply, and each whole whisper as a name and its words."""
    whispers: list[tuple[str, str]] = []
    for _ in range(_MAX_SECTIONS):
        if not (key := whisper_key(text)):
            return text, whispers
        value, rest = _read(text[key.end() :])
        whispers += _entries(value)
        text = text[: key.start()] + _STAND_IN + rest
    return text[: key.start()] if (key := whisper_key(text)) else text, whispers


def whisper_key(text: str) -> re.Match[str] | None:
    marker = _MARKER.search(text)
    keys = (_KEY.search(text), marker and _MISSPELT_KEY.search(text, marker.end()))
    return min(filter(None, keys), key=lambda key: key.start(), default=None)


def _read(text: str) -> tuple[JsonValue, str]:
    """The value that `text` starts with, and what surely is no part of it."""
    with suppress(ValueError, RecursionError):
        value, end = json.JSONDecoder(strict=False).raw_decode(text)
        if isinstance(value, dict | list) and _ENDS_MEMBER.match(text, end):
            return _loosely(text[:end]), text[end:]
    # Where damaged JSON ends is a guess, and a wrong one would post the rest to the group.
    if section := _NEXT_SECTION.search(text):
        return _loosely(text[: section.start()]), "," + text[section.start() :]
    markers = [marker.start() for marker in _MARKER.finditer(text)]
    is_closed = len(markers) == 1 and text[: markers[0]].rstrip("` \r\n").endswith("}")
    return _loosely(text), "}" + (text[markers[0] :] if is_closed else "")


def _loosely(text: str) -> JsonValue:
    return LooseJsonReader(f'{{"value":{text}').document().get("value")


def _entries(value: JsonValue) -> list[tuple[str, str]]:
    if isinstance(value, list):
        return [entry for part in value for entry in _entries(part)]
    if not isinstance(value, dict):
        return []
    said = {key: words for key, words in value.items() if isinstance(words, str) and words.strip()}
    name, words = ([said[key] for key in keys if key in said] for keys in (_NAME_KEYS, _TEXT_KEYS))
    if name and words:
        return [(name[0], words[0])]
    # No player gets another's whisper by taking such a key for a name.
    return [entry for entry in said.items() if entry[0] not in (*_NAME_KEYS, *_TEXT_KEYS)]
