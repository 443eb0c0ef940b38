"""Macro variables. A key is `.name` for a local variable and `$name` for a global one."""

import json
import math
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import Any

from .inert import GUARD, escape_macros, unescape_macros
from .limits import MAX_VARIABLE_TEXT, MAX_VARIABLES, MacroLimitError, MacroMeter
from .values import as_read, print_number, to_number

LOCAL = "."
GLOBAL = "$"


@dataclass(slots=True)
class VariableUsage:
    """Which variables one text set and read. Local ones are named without their dot."""

    sets: dict[str, list[str]] = field(default_factory=dict)
    reads: set[str] = field(default_factory=set)
    changing: bool = False  # What is being put together differs from turn to turn.


class MacroVariables:
    """The local and global variables during one turn, with a record of their use."""

    def __init__(
        self, local: Mapping[str, str], global_: Mapping[str, str], state: Mapping[str, str]
    ) -> None:
        self._values = {LOCAL + name: value for name, value in local.items()}
        self._values |= {GLOBAL + name: value for name, value in global_.items()}
        self._state = state
        self._written: set[str] = set()
        self.changing: set[str] = set()  # Those whose value differs from turn to turn.
        self.trace = VariableUsage()
        self.meter = MacroMeter()

    def new_trace(self) -> VariableUsage:
        self.trace = VariableUsage()
        return self.trace

    @contextmanager
    def rolled_back(self) -> Iterator[None]:
        """Changes hold inside the block, and are then forgotten."""
        before = dict(self._values), set(self._written), set(self.changing)
        try:
            yield
        finally:
            self._values, self._written, self.changing = before

    def scope(self, sign: str) -> dict[str, str]:
        """The local or the global variables, to keep. Outside text in them is still escaped."""
        size = sum(len(key) + len(value) for key, value in self._values.items())
        if len(self._values) > MAX_VARIABLES or size > MAX_VARIABLE_TEXT:
            raise MacroLimitError("macros.variables", count=MAX_VARIABLES, size=MAX_VARIABLE_TEXT)
        return {key[1:]: value for key, value in self._values.items() if key[0] == sign}

    def has(self, key: str) -> bool:
        return self._find(key) is not None

    def get(self, key: str) -> str:
        return as_read(self._find(key) or "")

    def set(self, key: str, value: str) -> None:
        self._store(key, value)
        self.trace.sets[_label(key)] = [value]

    def add(self, key: str, value: str) -> None:
        """Push onto a JSON list, sum two numbers, or else append."""
        current = as_read(self._find(key, traced=False) or "")
        if key not in self._written:
            self.trace.changing = True  # It builds on the last turn's value.
        items = _decode(current)
        if isinstance(items, list):
            total = _encode([*items, value], current)
        elif math.isnan(number := to_number(current) + to_number(value)):
            total = ("" if current == "0" else current) + value
        else:
            total = print_number(number)
        self._store(key, total)
        self.trace.sets.setdefault(_label(key), []).append(value)

    def count(self, key: str, step: int) -> str:
        items = _decode(current := self.get(key))
        if isinstance(items, list):
            self.set(key, _encode([*items, step], current))
        else:
            self.add(key, str(step))
        return self.get(key)

    def delete(self, key: str) -> None:
        self._values.pop(key, None)
        self._written.add(key)

    def get_item(self, key: str, index: str) -> str:
        """One member of a JSON list or object. Any other value is given whole."""
        value, index = self.get(key), unescape_macros(index)
        match _decode(value):
            case dict(members):
                named = (v for name, v in members.items() if unescape_macros(name) == index)
                item = next(named, "")
            case list(items):
                position = _position(index)
                item = items[position] if position in range(len(items)) else ""
            case _:
                return value
        if isinstance(item, str):
            return as_read(escape_macros(item) if _is_outside(value) else item)
        return _encode(item, value)

    def set_item(self, key: str, index: str, item: str) -> None:
        value, position = self.get(key), _position(unescape_macros(index))
        container = _decode(value or ("[]" if position >= 0 else "{}"))
        if isinstance(container, dict):
            container[index] = item
        elif isinstance(container, list) and position >= 0:
            self.meter.spend(steps=max(0, position - len(container)))
            container += [None] * (position + 1 - len(container))
            container[position] = item
        else:
            return
        self.set(key, _encode(container, value))

    def _find(self, key: str, *, traced: bool = True) -> str | None:
        if traced:
            self.trace.reads.add(_label(key))
        value = self._values.get(key)
        if value is None and key[0] == LOCAL and key[1:] in self._state:
            value = escape_macros(self._state[key[1:]])
            self.trace.changing = True
        elif _label(key) in self.changing:
            self.trace.changing = True
        self.meter.spend(characters=len(value or ""))
        return value

    def _store(self, key: str, value: str) -> None:
        self.meter.spend(characters=len(value))
        self._values[key] = value
        self._written.add(key)
        if self.trace.changing:
            self.changing.add(_label(key))
        else:
            self.changing.discard(_label(key))


def _label(key: str) -> str:
    return key.removeprefix(LOCAL)


def _position(index: str) -> int:
    return int(index) if index.isdecimal() and len(index) < 10 else -1


def _is_outside(value: str) -> bool:
    return value.lstrip().startswith(GUARD)


def _decode(value: str) -> Any:
    if not value.lstrip(f"{GUARD} \t\r\n").startswith(("[", "{")):
        return None
    try:
        return json.loads(unescape_macros(value) if _is_outside(value) else value)
    except (ValueError, RecursionError):
        return None


def _encode(data: Any, source: str) -> str:
    text = json.dumps(data, ensure_ascii=False, separators=(",", ":"))
    return escape_macros(unescape_macros(text)) if _is_outside(source) else text
