"""Numbers and truth as JavaScript has them: presets were written against those."""

import math
import re
from decimal import Decimal

from ..spaces import trim
from .inert import unescape_macros

_DECIMAL = re.compile(r"[+-]?(?:Infinity|(?:[0-9]++\.?[0-9]*+|\.[0-9]++)(?:[eE][+-]?[0-9]++)?)")
_PREFIXED = re.compile(r"0(?:x[0-9a-f]{1,200}|o[0-7]{1,200}|b[01]{1,200})", re.IGNORECASE)


def is_true(text: str) -> bool:
    return bool(text) and trim(unescape_macros(text)).lower() not in ("false", "off", "0")


def to_number(text: str) -> float:
    """Blank text is 0, and text that is no number is NaN."""
    text = trim(unescape_macros(text))
    if not text:
        return 0.0
    if _DECIMAL.fullmatch(text):
        return float(text)
    return float(int(text, 0)) if _PREFIXED.fullmatch(text) else math.nan


def print_number(number: float) -> str:
    if math.isinf(number):
        return "Infinity" if number > 0 else "-Infinity"
    if number == 0:
        return "0"
    digits = Decimal(repr(number)).normalize()
    return format(digits, "f" if 1e-6 <= abs(number) < 1e21 else "e")


def as_read(value: str) -> str:
    """A stored value as it prints: `007` is `7`."""
    number = to_number(value)
    return value if math.isnan(number) or not trim(value) else print_number(number)
