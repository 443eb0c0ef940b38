"""The JavaScript that a card or preset brings for the Tavern Helper extension."""

import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from .lenient import as_flag, as_mapping, as_text
from .lore.book import Lorebook

_MVU = re.compile(r"MagVarUpdate|registerMvuSchema|mvu_zod")
_START_VALUES = re.compile("<initvar>", re.I)


@dataclass(frozen=True)
class HelperScript:
    """A script that is switched on. Most are one line that imports the real code from a URL."""

    name: str
    content: str

    @cached_property
    def needs_mvu(self) -> bool:
        return bool(_MVU.search(self.content))


def read_helper_scripts(extensions: Mapping[str, Any]) -> tuple[HelperScript, ...]:
    helper = extensions.get("tavern_helper")
    if isinstance(helper, list):  # Some versions write the object as a list of pairs.
        helper = {as_text(p[0]): p[1] for p in helper if isinstance(p, list) and len(p) == 2}
    places = (as_mapping(helper).get("scripts"), extensions.get("TavernHelper_scripts"))
    return tuple(dict.fromkeys(script for place in places for script in _scripts_in(place)))


def uses_mvu(
    scripts: Sequence[HelperScript], books: Sequence[Lorebook], greetings: Sequence[str] = ()
) -> bool:
    """Start values alone count too: a preset may load MVU, or a player for all cards."""
    return (
        any(script.needs_mvu for script in scripts)
        or any(book.start_values for book in books)
        or any(map(_START_VALUES.search, greetings))
    )


def _scripts_in(folder: object) -> Iterator[HelperScript]:
    for item in map(as_mapping, folder if isinstance(folder, list) else ()):
        fields = as_mapping(item.get("value")) or item  # The older layout wraps each in a value.
        if as_flag(fields.get("enabled"), True):
            yield from _scripts_in(fields.get("scripts") or fields.get("value"))
            if content := as_text(fields.get("content")).strip():
                yield HelperScript(as_text(fields.get("name")), content)
