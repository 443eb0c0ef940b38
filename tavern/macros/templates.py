"""Macros outside a turn: fill a template, or tell what a text holds without running it."""

from collections.abc import Iterable, Mapping
from datetime import datetime
from random import Random

from ..chance import Chance
from .context import MacroContext
from .engine import MacroEngine, parse_cached
from .inert import unescape_macros
from .limits import MacroLimitError
from .syntax import MacroCall, walk
from .table import MACROS
from .variables import MacroVariables


def expand_template(
    text: str,
    *,
    user: str,
    char: str,
    now: datetime,
    chance: Chance | None,
    outside: Mapping[str, str] | None = None,
    state: Mapping[str, str] | None = None,
) -> str:
    """`outside` adds macros by name, and `getvar` reads `state`. The values of both are inert."""
    macros = {name.lower(): value for name, value in (outside or {}).items()}
    context = MacroContext(user, char, now, outside=macros, tidy=True)
    engine = MacroEngine(context, chance or Chance(Random()), MacroVariables({}, {}, state or {}))
    return unescape_macros(engine.expand(text))


def unknown_macros(text: str, known: Iterable[str] = ()) -> list[str]:
    """Their names, once each. `{{正文}}` is no macro at all, and is not listed."""
    try:
        nodes = parse_cached(text, tidy=True, keeps_code=False)
    except MacroLimitError:
        return []  # Such an entry is refused by name when it is used.
    seen = {name.lower() for name in known}
    names = []
    for node in walk(nodes):
        if isinstance(node, MacroCall) and node.name not in MACROS and node.name not in seen:
            seen.add(node.name)
            start = node.source.lower().index(node.name)
            names.append(node.source[start : start + len(node.name)])
    return names
