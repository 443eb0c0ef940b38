"""A scene's regex scripts: where each came from, and whether the scene has it on.

The keys of `SceneChoices.script_switches` are format: `set:7` for a set that was imported alone,
and for one script its source (`preset`, `card:3` or `set:7`) with `:id:…` or `:name:…`. A preset's
keys name no item, because its next version may be another item.
"""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace

from ...db.library import LibraryItem
from ...library.library import Library
from ...tavern.scripts import RegexScript


@dataclass(frozen=True)
class SceneScript:
    """One script of a preset, card or set, with a scene's switch."""

    script: RegexScript  # As its author left it.
    item: LibraryItem
    keys: tuple[str, ...]  # The surest first. A switch is kept under each, in case one changes.
    is_on: bool


def set_key(item: LibraryItem) -> str:
    return f"set:{item.id}"


def sets_on(switches: Mapping[str, bool]) -> list[int]:
    """The ids of the sets that are switched on."""
    ids = (key.removeprefix("set:") for key, on in switches.items() if on)
    return [int(number) for number in ids if number.isdecimal()]


async def scripts_of(
    library: Library, items: Sequence[LibraryItem], switches: Mapping[str, bool]
) -> list[SceneScript]:
    found: list[SceneScript] = []
    for item in items:
        if item.kind == "preset":
            preset = (await library.preset(item)).preset
            source, scripts = "preset", [*preset.scripts, *preset.extension_scripts]
        elif item.kind == "card":
            source, scripts = f"card:{item.id}", [*(await library.card(item)).scripts]
        else:
            source, scripts = set_key(item), await library.scripts(item)
        for script, keys in zip(scripts, _keys(source, scripts), strict=True):
            is_on = next((switches[key] for key in keys if key in switches), not script.disabled)
            found.append(SceneScript(script, item, keys, is_on))
    return found


def running(scripts: Sequence[SceneScript]) -> list[RegexScript]:
    """In SillyTavern's order: the sets', the preset's, the card's."""
    alone: dict[RegexScript, None] = {}  # A set may have been imported under two names.
    brought = []
    for each in scripts:
        if each.is_on:
            script = replace(each.script, disabled=False) if each.script.disabled else each.script
            if each.item.kind == "regex":
                alone[script] = None
            else:
                brought.append(script)
    return [*alone, *brought]


def _keys(source: str, scripts: Sequence[RegexScript]) -> Iterator[tuple[str, ...]]:
    """Authors copy scripts, ids and names and all, so a repeated one is numbered."""
    seen: Counter[str] = Counter()
    for script in scripts:
        marks = [f"id:{script.id}"] * bool(script.id) + [f"name:{script.name}"]
        yield tuple(f"{source}:{seen[mark] or ''}{mark}" for mark in marks)
        seen.update(marks)
