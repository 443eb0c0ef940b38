"""The arguments of a command. They look like JavaScript, but are parsed and never run."""

import ast
import math
import operator
import re
from collections.abc import Callable
from contextlib import suppress
from datetime import UTC, datetime, timedelta

from pydantic import JsonValue

from ...unicode import whole_characters
from .documents import UnreadableDocument, plain_scalar, read_document
from .values import BadCommand, rounded

MAX_FORMULA = 200
_ESCAPE = re.compile(r"\\(u[0-9a-fA-F]{4}|[nrt\\/'\"`])")
_ESCAPED = {"n": "\n", "r": "\r", "t": "\t"}
_DATE = re.compile(r"(\d{4})[-/](\d\d?)[-/](\d\d?)(?:[T ](\d\d?)(:\d\d.*))?")
_OPERATORS: dict[type, Callable[..., float]] = {
    ast.Add: operator.add,
    ast.Sub: operator.sub,
    ast.Mult: operator.mul,
    ast.Div: operator.truediv,
    ast.Mod: operator.mod,
    ast.Pow: math.pow,
    ast.UAdd: operator.pos,
    ast.USub: operator.neg,
}
_FUNCTIONS: dict[str, Callable[..., float]] = {
    "abs": abs,
    "ceil": math.ceil,
    "floor": math.floor,
    "max": max,
    "min": min,
    "pow": math.pow,
    "round": lambda number: math.floor(number + 0.5),
    "sqrt": math.sqrt,
}
_FORMULA = re.compile(rf"(?:[-+*/%^(),. 0-9]|\b(?:{'|'.join(_FUNCTIONS)})\()+")


def unquoted(text: str) -> str:
    text = text.strip()
    if not _is_quoted(text):
        return text
    inner = _ESCAPE.sub(_unescape, text[1:-1])
    # Two escapes may be the halves of one emoji.
    return inner.encode("utf-16", "surrogatepass").decode("utf-16", "ignore")


def _is_quoted(text: str) -> bool:
    return len(text) > 1 and text[0] == text[-1] and text[0] in "'\"`"


def _unescape(escape: re.Match[str]) -> str:
    code = escape[1]
    return chr(int(code[1:], 16)) if len(code) > 1 else _ESCAPED.get(code, code)


def read_argument(text: str, *, arithmetic: bool = True) -> JsonValue:
    text = whole_characters(text).strip()
    if _is_quoted(text):
        return unquoted(text)
    if text == "undefined":
        return None
    if text.lstrip("+-") in ("NaN", "Infinity"):
        raise BadCommand("not a number")
    if not isinstance(scalar := plain_scalar(text), str):
        return scalar
    if _DATE.fullmatch(text):  # Not a subtraction.
        return text
    if arithmetic and (result := _calculated(text)) is not None:
        return result
    if text.startswith(("{", "[")) or "\n" in text:
        with suppress(UnreadableDocument):
            return read_document(text)
    return text


def _calculated(text: str) -> float | None:
    text = re.sub(r"\b[Mm]ath\.", "", text)
    if len(text) > MAX_FORMULA or not _FORMULA.fullmatch(text):
        return None
    try:
        return rounded(_result(ast.parse(text.replace("^", "**"), mode="eval").body))
    except (SyntaxError, ValueError, TypeError, ArithmeticError):
        return None


def _result(node: ast.expr) -> float:
    """In floats throughout, so that a tower of powers overflows at once."""
    match node:
        case ast.Constant(value=int() | float() as number):
            return float(number)
        case ast.UnaryOp(op, operand) if type(op) in _OPERATORS:
            return _OPERATORS[type(op)](_result(operand))
        case ast.BinOp(left, op, right) if type(op) in _OPERATORS:
            return _OPERATORS[type(op)](_result(left), _result(right))
        case ast.Call(ast.Name(name), arguments):
            return float(_FUNCTIONS[name](*map(_result, arguments)))
    raise ValueError(node)


def later(date: str, milliseconds: float) -> str:
    """ISO time in UTC. A date without a zone counts as UTC, wherever the bot runs."""
    if found := _DATE.fullmatch(date.strip()):
        year, month, day, hour, rest = found.groups("")
        with suppress(ValueError, OverflowError):
            time = datetime.fromisoformat(f"{year}-{month:0>2}-{day:0>2}T{hour:0>2}{rest}")
            time = time.replace(tzinfo=time.tzinfo or UTC) + timedelta(milliseconds=milliseconds)
            return time.astimezone(UTC).isoformat(timespec="milliseconds").replace("+00:00", "Z")
    raise BadCommand("neither a number nor a date")
