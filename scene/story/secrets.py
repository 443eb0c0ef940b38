"""Which of the trailer's variables are the narrator's secrets, and how to leave them out."""

import re
from collections.abc import Iterable, Mapping

from pydantic import JsonValue

from ...unicode import folded

# `{"butler": {"_role": …}}` is flattened to `butler__role`. Models also write `butler._role`.
_SECRET = re.compile(r"(?:^|[_./])\s*\\?_")


def is_secret(name: str) -> bool:
    return bool(_SECRET.search(folded(name)))


def without_secrets(members: Mapping[str, JsonValue]) -> dict[str, JsonValue]:
    """At any depth, in lists too."""
    return {name: _public(value) for name, value in members.items() if not is_secret(name)}


def without_echoes(text: str, names: Iterable[str]) -> str:
    """Less each `_name: value` that a model has copied from the state, as into a status bar."""
    if not (secret := "|".join(re.escape(name) for name in names if is_secret(name))):
        return text
    label = rf"""["'*`]{{0,2}}(?<![A-Za-z0-9_])(?:{secret})["'*`]{{0,2}} ?[:：=]"""
    return re.sub(rf"""{label} ?(?:"[^"\n]*+",?|[^\n<|｜]*+)""", "", text)


def _public(value: JsonValue) -> JsonValue:
    if isinstance(value, dict):
        return without_secrets(value)
    return [_public(item) for item in value] if isinstance(value, list) else value
