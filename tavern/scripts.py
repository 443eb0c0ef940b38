"""Regex scripts as presets and cards keep them."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from enum import IntEnum
from typing import Any

import regex

from .jsregex import JsRegexError, compile_js, split_literal
from .lenient import as_flag, as_int, as_number, as_text, as_texts


class ScriptPlacement(IntEnum):
    """The kinds of text that a regex script can apply to, as SillyTavern numbers them."""

    USER = 1
    REPLY = 2  # Every chat message that is not a player's.
    LORE = 5


@dataclass(frozen=True)
class RegexScript:
    """A find-and-replace rule of SillyTavern's Regex extension.

    Two scripts are equal if all but the name and id are: that is how duplicates are found.
    """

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
    id: str = field(default="", compare=False)


def read_scripts(raw: object) -> list[RegexScript]:
    """The scripts in a list, or one script. Whatever has no pattern is left out."""
    items = raw if isinstance(raw, list) else [raw]
    return [
        _script(item)
        for item in items
        if isinstance(item, Mapping) and isinstance(item.get("findRegex"), str)
        if item["findRegex"]
    ]


def split_find(find: str) -> tuple[str, str]:
    """The pattern's source and flags. Of bare source, one line counts."""
    return split_literal(find) or (re.split("[\r\n]", find.lstrip("\r\n"))[0], "")


def compile_find(find: str) -> "tuple[regex.Pattern[str] | None, str]":
    """The pattern, or None if it is broken, and its flags."""
    source, flags = split_find(find)
    try:
        return compile_js(source, flags) if source else None, flags
    except JsRegexError:
        return None, flags


def _script(raw: Mapping[str, Any]) -> RegexScript:
    max_depth = as_number(raw.get("maxDepth"), -1)
    substitute = as_int(raw.get("substituteRegex"), 0)
    return RegexScript(
        name=as_text(raw.get("scriptName")) or raw["findRegex"][:40],
        find=raw["findRegex"],
        replace=as_text(raw.get("replaceString")),
        trim=as_texts(raw.get("trimStrings")),
        placement=frozenset(as_int(place, 0) for place in as_texts(raw.get("placement"))),
        disabled=as_flag(raw.get("disabled")),
        display_only=as_flag(raw.get("markdownOnly")),
        prompt_only=as_flag(raw.get("promptOnly")),
        substitute=substitute if substitute in (1, 2) else 0,
        min_depth=as_number(raw.get("minDepth"), None),
        max_depth=max_depth if max_depth >= 0 else None,
        id=as_text(raw.get("id")),
    )
