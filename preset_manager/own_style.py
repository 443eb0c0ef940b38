"""Put a style from outside into a preset as one more entry, and take a style out of one."""

from dataclasses import replace
from functools import lru_cache

from ..tavern.cards import CharacterCard
from ..tavern.preset import PresetEntry, prompt_fields
from .compiled import OWN_STYLE, CompiledPreset
from .inputs import PromptSetup
from .scene_layout.parts import style_values
from .selection import EntrySelection, OwnStyle
from .structure.adult import is_adult
from .structure.groups import ExclusiveGroup
from .structure.traits import traits_of
from .survey import trial

# Stand-ins for the names while a style's macros run. No preset has these private characters.
_CHAR, _USER = "\uf8f0", "\uf8f1"


def is_for_adults(style: OwnStyle) -> bool:
    return style.adult or is_adult(style.name)


def with_own_style(
    compiled: CompiledPreset, selection: EntrySelection, style: OwnStyle | None
) -> tuple[CompiledPreset, EntrySelection]:
    """The preset with that style as its only one that is on. The stored tuning is not touched."""
    if style is None or (selection.hide_adult and is_for_adults(style)):
        return compiled, selection
    compiled = _with_entry(compiled, style)
    return compiled, selection.with_style(compiled, compiled.own_style)


def borrowed(compiled: CompiledPreset, selection: EntrySelection, style: PresetEntry) -> OwnStyle:
    """What the style tells the model, free of the variables that only its own preset knows."""
    key = style.identifier
    text = dict(selection.edits).get(key, style.content)
    if "var::" in text.lower() or "{{." in text or "{{$" in text:
        chosen = selection.with_style(compiled, key)
        setup = PromptSetup(compiled, CharacterCard(name=_CHAR), chosen, user=_USER)
        own = [prompt for prompt in trial(setup).prompts if prompt.entry.identifier == key]
        parts = [prompt.text.strip() for prompt in own]
        parts += [v for prompt in own for v in style_values(prompt) if v not in prompt.text]
        text = "\n".join(dict.fromkeys(parts))
        text = text.replace(_CHAR, "{{char}}").replace(_USER, "{{user}}")
    return OwnStyle(compiled.name_of(style), text.strip(), adult=key in compiled.adult)


@lru_cache(maxsize=64)
def _with_entry(compiled: CompiledPreset, style: OwnStyle) -> CompiledPreset:
    """The text is never put in a variable, which a preset may read twice or not at all."""
    preset, key = compiled.preset, OWN_STYLE
    while key in preset.entries:  # The preset is an export that had one.
        key += "+"
    order, beside = list(preset.order), _place(compiled)
    if beside:
        order.insert(order.index(beside.identifier), key)
    is_users = beside is not None and beside.role == "user"
    entry = PresetEntry(key, style.name, style.text, "user" if is_users else "system")
    prompt = {"identifier": key, "name": entry.name, "role": entry.role, "content": entry.content}
    fields = prompt_fields(preset.raw)
    raw = {**fields, "prompts": [*fields["prompts"], prompt]}
    entries = {**preset.entries, key: entry}
    entries = {other: entries[other] for other in order} | entries
    return replace(
        compiled,
        preset=replace(preset, entries=entries, order=tuple(order), raw=raw),
        styles=(*compiled.styles, entry),
        groups={**compiled.groups, key: ExclusiveGroup("style", (key,))},
        own_style=key,
    )


def _place(compiled: CompiledPreset) -> PresetEntry | None:
    """The entry at which the preset's own style reaches the model."""
    listed = [compiled.preset.entries[key] for key in compiled.preset.order]
    listed = [entry for entry in listed if not entry.injected]
    keys = {style.identifier for style in compiled.styles}
    styles = [entry for entry in listed if entry.identifier in keys]
    if (usual := max(styles, key=lambda style: style.enabled, default=None)) is None:
        return None
    traits = traits_of(usual)
    if traits.text.lstrip().startswith("{{") and (variables := traits.sets | traits.adds):
        return next((e for e in listed if e.enabled and traits_of(e).reads & variables), usual)
    return usual
