"""Expand a preset's entries in three passes: their own text, markers and overrides, the rest."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import replace

from ...errors import UserError
from ...tavern.macros.engine import MacroEngine
from ...tavern.macros.inert import unescape_macros
from ...tavern.macros.limits import MacroLimitError
from ...tavern.preset import PresetEntry
from ..inputs import PromptSetup
from ..selection import switched
from .results import ExpandedEntry

_OVERRIDES = {"main": "system_prompt", "jailbreak": "post_history_instructions"}


def entries_on(setup: PromptSetup) -> Sequence[PresetEntry]:
    """`main` can take the card's override even if its own text is for other kinds of turn."""
    return [
        entry if entry.triggered else replace(entry, content="")
        for entry in switched(setup.preset, setup.selection, setup.layout)
        if entry.enabled and (entry.triggered or entry.identifier == "main")
    ]


def first_pass(engine: MacroEngine, entry: PresetEntry, source: str) -> ExpandedEntry:
    """Expand what its templates left of the entry, and note the variables it sets and reads."""
    trace = engine.variables.new_trace()
    try:
        text = engine.expand(source)
    except MacroLimitError as error:
        raise UserError("macros.in_entry", name=entry.name, cause=error.text) from None
    sets = {name: unescape_macros("".join(parts)) for name, parts in trace.sets.items()}
    changing = trace.changing or source != entry.content
    return ExpandedEntry(entry, text, sets, frozenset(trace.reads), changing)


def in_place(
    engine: MacroEngine,
    prompt: ExpandedEntry,
    markers: Mapping[str, str],
    fields: Mapping[str, str],
    changing_fields: Collection[str],
) -> ExpandedEntry:
    """A marker gets its text, and a slot the card's override."""
    key = prompt.entry.identifier
    if key in markers and (key != "personaDescription" or engine.context.card["persona"]):
        return replace(prompt, text=markers[key])
    if override := override_for(engine, prompt.entry, fields):
        text = engine.expand(override, original=prompt.text)
        changing = prompt.changing or _OVERRIDES[key] in changing_fields
        return replace(prompt, text=text, changing=changing)
    return prompt


def override_for(engine: MacroEngine, entry: PresetEntry, fields: Mapping[str, str]) -> str:
    key = entry.identifier
    if key not in _OVERRIDES or entry.forbid_overrides or (engine.context.tidy and key != "main"):
        return ""
    return fields[_OVERRIDES[key]]


def last_pass(engine: MacroEngine, prompt: ExpandedEntry) -> ExpandedEntry:
    if prompt.entry.injected and not prompt.entry.lost:
        text = unescape_macros(engine.expand_again(prompt.text))
    else:
        text = final_text(engine, prompt.text)
    # A variable may turn out to change only after the entry that reads it.
    changing = prompt.changing or not prompt.reads.isdisjoint(engine.variables.changing)
    changing = changing and bool(text.strip())
    return ExpandedEntry(prompt.entry, text, prompt.sets, prompt.reads, changing)


def final_text(engine: MacroEngine, text: str) -> str:
    """In the scene layout, no macro reaches the model even by way of a variable."""
    return unescape_macros(engine.expand_again(text) if engine.context.tidy else text)
