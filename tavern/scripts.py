"""Regex scripts as presets and cards keep them."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, field
from enum import IntEnum
from typing import Any


class Placement(IntEnum):
    USER = 1
    REPLY = 2  # Every chat message that is not a player's.
    LORE = 5


@dataclass(frozen=True)
class Script:
    """Two scripts are equal if all but the name is: that is how duplicates are found."""

    name: str = field(compare=False)
    find: str
    replace: str = ""
    trim: tuple[str, ...] = ()
    placement: frozenset[int] = frozenset()
    disabled: bool = False
    display_only: bool = False
    prompt_only: bool = False
    substitute: int = 0  # 1 expands macros in `find`; 2 also escapes their values.
    min_depth: float | None = None
    max_depth: float | None = None


def read_scripts(raw: object) -> list[Script]:
    """The scripts in a list, or one script. Whatever has no pattern is left out."""
    items = raw if isinstance(raw, list) else [raw]
    return [
        _script(item)
        for item in items
        if isinstance(item, Mapping) and isinstance(item.get("findRegex"), str)
        if item["findRegex"]
    ]


def _script(raw: Mapping[str, Any]) -> Script:
    replace = raw.get("replaceString")
    places = (_number(place) for place in _list(raw.get("placement")))
    max_depth = _number(raw.get("maxDepth"))
    substitute = _number(raw.get("substituteRegex"))
    return Script(
        name=str(raw.get("scriptName") or raw["findRegex"][:40]),
        find=raw["findRegex"],
        replace=replace if isinstance(replace, str) else "",
        trim=tuple(text for text in _list(raw.get("trimStrings")) if isinstance(text, str)),
        placement=frozenset(Placement).intersection(places),
        disabled=bool(raw.get("disabled")),
        display_only=bool(raw.get("markdownOnly")),
        prompt_only=bool(raw.get("promptOnly")),
        substitute=int(substitute) if substitute in (1, 2) else 0,
        min_depth=_number(raw.get("minDepth")),
        max_depth=max_depth if max_depth is not None and max_depth >= 0 else None,
    )


def _list(value: object) -> list[object]:
    return value if isinstance(value, list) else []


def _number(value: Any) -> float | None:
    try:
        number = float(value)
    except (TypeError, ValueError, OverflowError):
        return None
    return number if math.isfinite(number) else None
