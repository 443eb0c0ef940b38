"""What an import says of a preset: what was found, and what cannot work here."""

from collections.abc import Iterator
from dataclasses import dataclass

from ..assembler.tokens import estimate
from ..errors import UserError
from ..messages import Text
from ..tavern.helper_scripts import read_helper_scripts
from ..tavern.javascript.card_scripts import script_kind
from ..tavern.lenient import as_mapping, as_number
from ..tavern.preset import Preset
from ..tavern.scripts import RegexScript
from .compiled import CompiledPreset
from .mechanisms import FileMechanisms, whole_names
from .phrases import amount
from .selection import EntrySelection, listed_styles, sequence
from .survey import PresetSurvey, survey

MUCH_LEFT_OUT = 0.05  # As a share of what is sent.

# MaiBot passes on only the temperature and the reply limit. Each with the value that does nothing.
_SAMPLERS = {
    "top_p": 1,
    "top_k": 0,
    "top_a": 0,
    "min_p": 0,
    "frequency_penalty": 0,
    "presence_penalty": 0,
    "repetition_penalty": 1,
    "seed": -1,
}


@dataclass(frozen=True)
class ImportReport:
    """What the importer of a file is told about it."""

    summary: Text  # As in "4 styles, about 7k tokens a turn".
    notes: list[Text]  # What else was found, and works.
    warnings: list[Text]  # What is left out or cannot work.


def report(compiled: CompiledPreset, *, in_group: bool, context_tokens: int = 0) -> ImportReport:
    """With `context_tokens`, it also says whether the preset fits in them."""
    selection = EntrySelection(hide_adult=in_group)
    entries = sequence(compiled, selection)
    try:
        found = survey(compiled, selection, "scene")
        warnings = list(_layout_warnings(compiled, found))
        tokens = found.tokens
    except UserError as refusal:  # One entry is at fault, and can be switched off.
        warnings, tokens = [refusal.text], sum(estimate(entry.content) for entry in entries)
    styles = len(listed_styles(compiled, hide_adult=in_group))
    key = "preset.summary" if styles else "preset.summary_no_styles"
    if 0 < context_tokens <= tokens:
        warnings.insert(0, Text("preset.too_big", context=amount(context_tokens)))
    preset, texts = compiled.preset, [entry.content for entry in entries]
    helpers = read_helper_scripts(as_mapping(preset.raw.get("extensions")))
    used = FileMechanisms(texts, _scripts(preset))
    warnings += [*used.warnings(), *_ignored_samplers(preset)]
    # Only a card's can run, and MVU needs no loader.
    if names := [script.name for script in helpers if script_kind(script) != "mvu_loader"]:
        warnings.append(Text("mechanisms.other_scripts", names=whole_names(names)))
    summary = Text(key, styles=styles, tokens=amount(tokens))
    return ImportReport(summary, [*_notes(compiled, in_group), *used.notes()], warnings)


def _notes(compiled: CompiledPreset, in_group: bool) -> Iterator[Text]:
    groups = {id(group) for group in compiled.groups.values() if group.kind != "style"}
    counts = {"groups": len(groups), "scripts": len(_scripts(compiled.preset))}
    if found := [Text(f"preset.found_{key}", n=n) for key, n in counts.items() if n]:
        yield Text("preset.found", things=found)
    if compiled.adult:
        key = "preset.adult_hidden" if in_group else "preset.adult_marked"
        yield Text(key, n=len(compiled.adult))


def _layout_warnings(compiled: CompiledPreset, found: PresetSurvey) -> Iterator[Text]:
    if not compiled.preset.has_order:
        yield Text("preset.no_order")
    if found.left_out:
        yield Text("preset.left_out", names=whole_names([entry.name for entry in found.left_out]))
    if found.left_out_tokens > MUCH_LEFT_OUT * found.tokens:
        yield Text("preset.tavern_better")
    elif found.left_out or found.reshaped:
        yield Text("preset.tavern_exact")


def _ignored_samplers(preset: Preset) -> list[Text]:
    names = [k for k, idle in _SAMPLERS.items() if as_number(preset.raw.get(k), idle) != idle]
    return [Text("preset.samplers", names="/".join(names))] if names else []


def _scripts(preset: Preset) -> list[RegexScript]:
    return [s for s in (*preset.scripts, *preset.extension_scripts) if not s.disabled]
