"""White space, numbers and truth as JavaScript has them: presets were written against those."""

import math
import re
from decimal import Decimal

from .inert import reveal

SPACE = "\t\n\v\f\r \xa0\u1680\u2028\u2029\u202f\u205f\u3000\ufeff" + "".join(
    map(chr, range(0x2000, 0x200B))
)

_DECIMAL = re.compile(r"[+-]?(?:Infinity|(?:[0-9]++\.?[0-9]*+|\.[0-9]++)(?:[eE][+-]?[0-9]++)?)")
_PREFIXED = re.compile(r"0(?:x[0-9a-f]{1,200}|o[0-7]{1,200}|b[01]{1,200})", re.IGNORECASE)


def trim(text: str) -> str:
    return text.strip(SPACE)


def dedent(text: str) -> str:
    """Trim, and take the first line's indent off every line."""
    lines = text.split("\n")
    indent = next((_indent(line) for line in lines if trim(line)), 0)
    return trim(
        "\n".join(
            line[indent:] if _indent(line) >= indent else line.lstrip(SPACE) for line in lines
        )
    )


def _indent(line: str) -> int:
    return len(line) - len(line.lstrip(" \t"))


def is_true(text: str) -> bool:
    return bool(text) and trim(reveal(text)).lower() not in ("false", "off", "0")


def to_number(text: str) -> float:
    """Blank text is 0, and text that is no number is NaN."""
    text = trim(reveal(text))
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
