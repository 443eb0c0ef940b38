"""What a tree may hold, and its limits."""

import json
import math
import re
from collections.abc import Iterator

from pydantic import JsonValue

from ...errors import UserError
from ...unicode import whole_characters

Values = dict[str, JsonValue]

MAX_CHARACTERS = 200_000  # Of a tree as compact JSON, and of any text that is read as data.
MAX_DEPTH = 32
_EXACT_INTEGERS = 2**53  # JavaScript's.
_NUMBER = re.compile(r"[-+]?(?:[0-9]+(?:\.[0-9]*)?|\.[0-9]+)(?:[eE][-+]?[0-9]+)?")


class TreeLimitError(UserError):
    """Values are too many or too deep."""


class BadCommand(ValueError):
    """Why a command cannot be carried out, for the log."""


def too_big() -> TreeLimitError:
    return TreeLimitError("mvu.too_big", limit=MAX_CHARACTERS)


def too_deep() -> TreeLimitError:
    return TreeLimitError("mvu.too_deep", limit=MAX_DEPTH)


def compact(value: object) -> str:
    return json.dumps(value, ensure_ascii=False, separators=(",", ":"))


def check_size(value: object) -> None:
    if len(compact(value)) > MAX_CHARACTERS:
        raise too_big()


def storable(value: object, depth: int = 0) -> JsonValue:
    """A copy that JSON, SQLite and JavaScript all take, for a place `depth` below the root."""
    if depth > MAX_DEPTH:
        raise too_deep()
    if isinstance(value, str):
        return whole_characters(value)
    if isinstance(value, dict):
        items = ((whole_characters(str(key)), item) for key, item in value.items())
        return {key: storable(item, depth + 1) for key, item in items if key != "__proto__"}
    if isinstance(value, list):
        return [storable(item, depth + 1) for item in value]
    return value if isinstance(value, bool) else as_number(value)


def storable_values(values: Values) -> Values:
    copy = storable(values)
    assert isinstance(copy, dict)
    check_size(copy)
    return copy


def is_number(value: object) -> bool:
    return isinstance(value, int | float) and not isinstance(value, bool)


def as_number(value: object) -> int | float | None:
    """A finite number as JavaScript holds it, from a number or its digits."""
    if isinstance(value, str) and _NUMBER.fullmatch(value.strip()):
        value = float(value)
    if isinstance(value, bool) or not isinstance(value, int | float):
        return None
    try:
        number = float(value)
    except OverflowError:
        return None
    if number.is_integer() and abs(number) <= _EXACT_INTEGERS:
        return int(number)
    return number if math.isfinite(number) else None


def rounded(number: float) -> int | float | None:
    """A result to 12 digits, so that 0.1 and 0.2 make 0.3. Whole numbers stay exact."""
    result = as_number(number)
    return as_number(f"{result:.12g}") if isinstance(result, float) else result


def merged(old: JsonValue, new: JsonValue) -> JsonValue:
    """Objects merge at every depth; anything else replaces."""
    if isinstance(old, dict) and isinstance(new, dict):
        return old | {key: merged(old.get(key), item) for key, item in new.items()}
    return new


def as_pair(value: object) -> tuple[JsonValue, str] | None:
    """A value and its description, if this has their form."""
    if isinstance(value, list) and len(value) == 2 and isinstance(value[1], str):
        return value[0], value[1]
    return None


def uses_pairs(values: Values) -> bool:
    """Two words in a list may be just that. How the rest of the tree is written decides."""
    lead = 0
    for leaf in _leaves(values):
        if pair := as_pair(leaf):
            if not isinstance(pair[0], str):
                return True
            lead += len(pair[1]) > len(pair[0])
        elif not isinstance(leaf, list):
            lead -= 1
    return lead > 0


def _leaves(value: JsonValue) -> Iterator[JsonValue]:
    if isinstance(value, dict):
        for item in value.values():
            yield from _leaves(item)
    else:
        yield value
