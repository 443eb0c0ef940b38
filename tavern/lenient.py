"""Read one field of a community file. A value of the wrong type takes the default."""

import math
from collections.abc import Mapping
from typing import Any, Literal, TypeVar

T = TypeVar("T")
# The assembler has the same alias, because neither package may import the other.
Role = Literal["system", "user", "assistant"]
_ROLES: tuple[Role, ...] = ("system", "user", "assistant")


def as_text(value: object) -> str:
    if isinstance(value, str):
        return value
    return str(value).removesuffix(".0") if type(value) in (int, float) else ""


def as_texts(value: object) -> tuple[str, ...]:
    """The texts of a list, or one text, without the empty ones."""
    return tuple(filter(None, map(as_text, value if isinstance(value, list) else [value])))


def as_number(value: Any, default: T) -> float | T:
    try:
        number = float(value)
    except (TypeError, ValueError, OverflowError):
        return default
    return number if math.isfinite(number) else default


def as_int(value: object, default: T) -> int | T:
    number = as_number(value, None)
    return default if number is None else int(number)


def as_flag(value: object, default: bool = False) -> bool:
    if isinstance(value, str):
        words = {"true": True, "1": True, "false": False, "0": False}
        return words.get(value.strip().lower(), default)
    return bool(value) if isinstance(value, int | float) else default


def as_role(value: object) -> Role:
    """A role, given by its name or its number."""
    named = (role for n, role in enumerate(_ROLES) if value in (role, n, str(n)))
    return next(named, "system")


def as_mapping(value: object) -> Mapping[str, Any]:
    return value if isinstance(value, Mapping) else {}
