"""What an import says of a preset: what was found, and what cannot work here."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from ..assembler.tokens import estimate
from ..errors import UserError
from ..messages import Text
from ..tavern.jsregex import JsRegexError, compile_js, split_literal
from ..tavern.lenient import as_flag, as_mapping, as_number
from ..tavern.macros import has_template_code, unknown_macros
from ..tavern.preset import Entry, Preset
from ..tavern.scripts import Script
from .compiled import CompiledPreset
from .labels import brief
from .selection import Selection, listed_styles, sequence
from .survey import Survey, survey

OWN_MACROS = ("engramSummaries",)  # Those that a scene supplies in play.
NAMES_SHOWN = 2
NAME_COLUMNS = 16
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
class Report:
    summary: Text  # As in "4 styles, about 7k tokens a turn".
    notes: list[Text]  # What else was found.
    warnings: list[Text]  # What is left out or cannot work.


def report(compiled: CompiledPreset, *, in_group: bool, context_tokens: int = 0) -> Report:
    """With `context_tokens`, it also says whether the preset fits in them."""
    selection = Selection(hide_adult=in_group)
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
    if unsupported := list(_unsupported(compiled.preset, entries)):
        warnings.append(Text("preset.unsupported", things=unsupported))
    summary = Text(key, styles=styles, tokens=amount(tokens))
    return Report(summary, list(_notes(compiled, in_group)), warnings)


def amount(tokens: int) -> Text:
    """A count of tokens, no more exact than the estimate is."""
    if tokens < 950:
        return Text("preset.hundreds", n=max(round(tokens, -2), 100))
    thousands = round(tokens / 1000)
    if thousands < 10:
        return Text("preset.thousands", n=thousands)
    return Text("preset.myriads", n=thousands, myriads=f"{thousands / 10:g}")


def some_of(names: Sequence[str], shown: int = NAMES_SHOWN) -> Text:
    quoted = [Text("preset.quoted", name=brief(name, NAME_COLUMNS)) for name in names[:shown]]
    key = "preset.names_and_more" if len(names) > shown else "preset.names"
    return Text(key, names=quoted, count=len(names), rest=len(names) - shown)


def _notes(compiled: CompiledPreset, in_group: bool) -> Iterator[Text]:
    groups = {id(group) for group in compiled.groups.values() if group.kind != "style"}
    counts = {"groups": len(groups), "scripts": len(_scripts(compiled.preset))}
    if found := [Text(f"preset.found_{key}", n=n) for key, n in counts.items() if n]:
        yield Text("preset.found", things=found)
    if compiled.adult:
        key = "preset.adult_hidden" if in_group else "preset.adult_marked"
        yield Text(key, n=len(compiled.adult))


def _layout_warnings(compiled: CompiledPreset, found: Survey) -> Iterator[Text]:
    if not compiled.preset.has_order:
        yield Text("preset.no_order")
    if found.left_out:
        yield Text("preset.left_out", names=some_of([entry.name for entry in found.left_out]))
    if found.left_out_tokens > MUCH_LEFT_OUT * found.tokens:
        yield Text("preset.tavern_better")
    elif found.left_out or found.reshaped:
        yield Text("preset.tavern_exact")


def _unsupported(preset: Preset, entries: Sequence[Entry]) -> Iterator[Text]:
    counts = {
        "helper_scripts": count_helper_scripts(preset.raw),
        "templates": sum(has_template_code(entry.content) for entry in entries),
        "broken_scripts": sum(not compiles(script) for script in _scripts(preset)),
    }
    yield from (Text(f"preset.{key}", n=n) for key, n in counts.items() if n)
    macros = {name: None for e in entries for name in unknown_macros(e.content, OWN_MACROS)}
    if macros:
        yield Text("preset.unknown_macros", names=some_of(list(macros)))
    samplers = [k for k, idle in _SAMPLERS.items() if as_number(preset.raw.get(k), idle) != idle]
    if samplers:
        yield Text("preset.samplers", names="/".join(samplers))


def _scripts(preset: Preset) -> list[Script]:
    return [s for s in (*preset.scripts, *preset.extension_scripts) if not s.disabled]


def compiles(script: Script) -> bool:
    try:
        compile_js(*(split_literal(script.find) or (script.find, "")))
    except JsRegexError:
        return bool(script.substitute)  # Its macros may yet make a pattern of it.
    return True


def count_helper_scripts(raw: Mapping[str, Any]) -> int:
    """JavaScript for the Tavern Helper extension, under its present key and its older one."""
    extensions = as_mapping(raw.get("extensions"))
    helper = as_mapping(extensions.get("tavern_helper"))
    places = (helper.get("scripts"), extensions.get("TavernHelper_scripts"))
    scripts = [script for place in places if isinstance(place, list) for script in place]
    return sum(as_flag(as_mapping(script).get("enabled"), True) for script in scripts)
