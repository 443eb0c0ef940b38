"""The `@@` lines of a lore entry, as the v3 card specification defines them."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Any

from ..lenient import as_int, as_role
from .book import MAX_SCAN_DEPTH, LoreConditions, LoreEntry, LorePosition
from .keys import as_regex_key

CARD_FIELDS = ("before_desc", "after_desc", "personality", "scenario")
CARD_PROMPTS = ("system_prompt", "post_history_instructions")

_LINE = re.compile(r"^[ \t]*+(@@@?[a-z_]++(?:[ \t].*+)?)\r?$\n?", re.MULTILINE)
_COMMA = re.compile(r"(?<!\\),")
_NUMBERS = {  # With the least that makes sense. A depth below 0 means 0.
    "activate_only_after": 0,
    "activate_only_every": 1,
    "is_greeting": 0,
    "scan_depth": 0,
    "depth": None,
    "reverse_depth": None,
}
_WORDS = {
    "role": ("system", "user", "assistant"),
    "position": CARD_FIELDS,
    "disable_ui_prompt": CARD_PROMPTS,
}
_TEXTS = ("additional_keys", "exclude_keys", "if")
_FLAGS = (
    "activate",
    "dont_activate",
    "keep_activate_after_match",
    "dont_activate_after_match",
    "ignore_on_max_context",
)


def name_and_value(line: str) -> tuple[str, str]:
    name, value, *_ = *line.lstrip("@").split(None, 1), "", ""
    return name, value.strip()


def decorated(entry: LoreEntry) -> LoreEntry:
    """The entry with its decorators in force, and none left in its text."""
    lines = [*entry.decorators, *_LINE.findall(entry.content)]
    if not lines:
        return entry
    values: dict[str, list[str]] = {}
    for name, value in _in_force(lines):
        values.setdefault(name, []).append(value)
    first = {name: found[0] for name, found in values.items()}
    numbers = {name: max(as_int(first[name], 0), 0) for name in first.keys() & _NUMBERS}
    forced = "activate" in values
    entry = replace(
        entry,
        content=_LINE.sub("", entry.content).strip("\r\n"),
        constant=entry.constant or forced,
        blocked=entry.filtered or ("dont_activate" in values and not forced),
        scan_depth=min(numbers.get("scan_depth", entry.scan_depth), MAX_SCAN_DEPTH),
        condition=first.get("if", entry.condition),
        disables=tuple(values.get("disable_ui_prompt", ())),
        **_place(entry, first, numbers),
    )
    return entry if forced else _with_conditions(entry, values, numbers)


def _in_force(lines: Sequence[str]) -> Iterator[tuple[str, str]]:
    """A `@@@` line counts only if nothing above it, up to its `@@` line, could be used."""
    served = False
    for line in lines:
        if not (served and line.startswith("@@@")):
            name, value = name_and_value(line)
            if served := _is_usable(name, value):
                yield name, value


def _is_usable(name: str, value: str) -> bool:
    """`instruct_…` is for text completion, and `is_user_icon` for icons: neither applies here."""
    if name in _NUMBERS:
        number, least = as_int(value, None), _NUMBERS[name]
        return number is not None and (least is None or number >= least)
    return name in _FLAGS or value in _WORDS.get(name, ()) or (name in _TEXTS and bool(value))


def _place(entry: LoreEntry, first: dict[str, str], numbers: dict[str, int]) -> dict[str, Any]:
    if "position" in first:
        return {"place": first["position"], "position": LorePosition.AFTER}
    role = as_role(first.get("role", entry.role))
    in_chat = {"position": LorePosition.AT_DEPTH, "role": role}
    for name in ("depth", "reverse_depth"):
        if name in numbers:
            return in_chat | {"place": name, "depth": numbers[name]}
    if "role" in first and entry.position is LorePosition.AT_DEPTH:
        return in_chat | {"place": "depth"}
    if "role" in first and role != "system":  # Only a message of the chat can have such a role.
        return in_chat | {"place": "reverse_depth", "depth": 0}
    return {}


def _with_conditions(
    entry: LoreEntry, values: dict[str, list[str]], numbers: dict[str, int]
) -> LoreEntry:
    needs = tuple(filter(None, map(_keys, values.get("additional_keys", ()))))
    excludes = _keys(values.get("exclude_keys", [""])[0])
    if entry.use_regex:  # The specification then makes them more keys, and has none that exclude.
        more = (as_regex_key(key, entry.case_sensitive) for keys in needs for key in keys)
        entry, needs, excludes = replace(entry, keywords=(*entry.keywords, *more)), (), ()
    conditions = LoreConditions(
        after=numbers.get("activate_only_after", 0),
        every=numbers.get("activate_only_every", 1),
        greeting=numbers.get("is_greeting"),
        needs=needs,
        excludes=excludes,
        stays="keep_activate_after_match" in values,
        once="dont_activate_after_match" in values,
        expendable="ignore_on_max_context" in values,
    )
    return entry if conditions == LoreConditions() else replace(entry, only=conditions)


def _keys(value: str) -> tuple[str, ...]:
    return tuple(filter(None, (key.replace("\\,", ",").strip() for key in _COMMA.split(value))))
