"""What a preset, a card or a lorebook asks for that cannot work here."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any

from ..messages import Text
from ..tavern.lenient import as_flag, as_mapping
from ..tavern.macros import unknown_macros
from ..tavern.scripts import RegexScript, compile_find
from .phrases import some_of

OWN_MACROS = ("engramSummaries",)  # Those that a scene supplies in play.


def unsupported(
    texts: Sequence[str] = (),
    scripts: Iterable[RegexScript] = (),
    fields: Mapping[str, Any] | None = None,
    more: Iterable[Text] = (),
) -> list[Text]:
    """One warning or none. `fields` are the file's own; `more` is what only its kind can have."""
    counts = {
        "preset.helper_scripts": _count_helper_scripts(fields or {}),
        "preset.templates": sum("<%" in text for text in texts),
        "preset.broken_scripts": sum(map(_is_broken, scripts)),
    }
    things = [Text(key, n=n) for key, n in counts.items() if n]
    if macros := {name: None for text in texts for name in unknown_macros(text, OWN_MACROS)}:
        things.append(Text("preset.unknown_macros", names=some_of(list(macros))))
    things += more
    return [Text("preset.unsupported", things=things)] if things else []


def _is_broken(script: RegexScript) -> bool:
    """With `substitute`, its macros may yet make a pattern of it."""
    return not (script.disabled or script.substitute) and compile_find(script.find)[0] is None


def _count_helper_scripts(fields: Mapping[str, Any]) -> int:
    """JavaScript for the Tavern Helper extension, under its present key and its older one."""
    extensions = as_mapping(fields.get("extensions"))
    helper = as_mapping(extensions.get("tavern_helper"))
    places = (helper.get("scripts"), extensions.get("TavernHelper_scripts"))
    scripts = [script for place in places if isinstance(place, list) for script in place]
    return sum(as_flag(as_mapping(script).get("enabled"), True) for script in scripts)
