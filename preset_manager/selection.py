"""What one chat has chosen within a preset, and the entries that result."""

import re
from dataclasses import dataclass, replace
from functools import lru_cache
from itertools import dropwhile
from typing import Literal, Self

from ..tavern.preset import BUILT_IN, PresetEntry
from .compiled import CompiledPreset
from .structure.traits import is_guide, is_style_tag, traits_of

Layout = Literal["scene", "tavern"]

_CLOSER = re.compile(r"\s*+</([^<>\n]{1,60})>")


@dataclass(frozen=True)
class OwnStyle:
    """A style that an operator wrote, or that was borrowed from another preset."""

    name: str
    text: str
    adult: bool = False  # Its preset marked it so.


@dataclass(frozen=True)
class EntrySelection:
    """A chat's style, switches and edits in one preset, by the entries' identifiers."""

    style: str | None = None  # Any entry can be chosen as the style.
    switches: tuple[tuple[str, bool], ...] = ()
    edits: tuple[tuple[str, str], ...] = ()
    hide_adult: bool = False
    move_changing: bool = False  # Rearrange for the provider's cache from the first turn,
    keep_order: bool = False  # or never. With neither, once the story is under way.

    def with_style(self, compiled: CompiledPreset, identifier: str) -> Self:
        overruled = {identifier, *_rivals(compiled, identifier)}
        switches = tuple(switch for switch in self.switches if switch[0] not in overruled)
        return replace(self, style=identifier, switches=switches)

    def with_switch(self, compiled: CompiledPreset, identifier: str, on: bool) -> Self:
        """Switching on one of a group switches its siblings off."""
        switches = dict(self.switches)
        if on:
            switches |= dict.fromkeys(compiled.siblings(identifier), False)
        switches[identifier] = on
        return replace(self, switches=tuple(switches.items()))

    def with_edit(self, identifier: str, content: str | None) -> Self:
        """None brings back the preset's own text."""
        edits = {**dict(self.edits), identifier: content}
        kept = tuple((key, text) for key, text in edits.items() if text is not None)
        return replace(self, edits=kept)


@lru_cache(maxsize=128)
def sequence(
    compiled: CompiledPreset, selection: EntrySelection, layout: Layout = "scene"
) -> tuple[PresetEntry, ...]:
    """The entries that are on, markers included, in order and with their edits."""
    entries = switched(compiled, selection, layout)
    return tuple(entry for entry in entries if entry.enabled and entry.triggered)


@lru_cache(maxsize=128)
def switched(
    compiled: CompiledPreset, selection: EntrySelection, layout: Layout = "scene"
) -> tuple[PresetEntry, ...]:
    """The entries of the order, on or off, and those outside it that are switched on."""
    entries = compiled.preset.entries
    states = _states(compiled, selection, layout)
    edits = dict(selection.edits)
    return tuple(
        replace(entries[key], enabled=states[key], content=edits.get(key, entries[key].content))
        for key in _order(compiled, selection, states)
    )


def styles_on(
    compiled: CompiledPreset, selection: EntrySelection, layout: Layout = "scene"
) -> tuple[PresetEntry, ...]:
    """The chosen style, else those that the preset enables."""
    styles = {selection.style, *(style.identifier for style in compiled.styles)}
    return tuple(e for e in sequence(compiled, selection, layout) if e.identifier in styles)


@lru_cache(maxsize=128)
def after_history(compiled: CompiledPreset, selection: EntrySelection) -> frozenset[str]:
    """The identifiers from the history's marker on, be that on or off."""
    order = (entry.identifier for entry in switched(compiled, selection))
    return frozenset(dropwhile(lambda key: key != "chatHistory", order))


@lru_cache(maxsize=128)
def never_sent(
    compiled: CompiledPreset, selection: EntrySelection, layout: Layout = "scene"
) -> frozenset[str]:
    """The entries whose text the layout leaves out even when they are on, by identifier."""
    entries = compiled.preset.entries
    if layout == "tavern":
        return frozenset(key for key, entry in entries.items() if entry.lost)
    last = after_history(compiled, selection)
    # One that quotes the input, with more entries to follow, presents it and starts no reply.
    on = [entry for entry in sequence(compiled, selection) if entry.content.strip()]
    last -= {e.identifier for e in on[:-1] if "{{lastusermessage}}" in e.content.lower()}
    skipped = {
        key
        for key, entry in entries.items()
        if key in BUILT_IN
        or entry.called_marker
        or (entry.role == "assistant" and (key in last or (entry.injected and entry.depth == 0)))
    }
    styles = {selection.style, *compiled.style_slots, *(s.identifier for s in compiled.styles)}
    return frozenset(skipped - styles - {"main"})


def listed_styles(compiled: CompiledPreset, *, hide_adult: bool) -> tuple[PresetEntry, ...]:
    """The author's."""
    hidden = {compiled.own_style, *(compiled.adult if hide_adult else ())}
    return tuple(style for style in compiled.styles if style.identifier not in hidden)


def _rivals(compiled: CompiledPreset, style: str) -> set[str]:
    return {*compiled.siblings(style), *(other.identifier for other in compiled.styles)} - {style}


def _states(compiled: CompiledPreset, selection: EntrySelection, layout: Layout) -> dict[str, bool]:
    entries = compiled.preset.entries
    states = {key: entry.enabled for key, entry in entries.items()}
    if layout == "scene" and not compiled.preset.has_order:
        states |= {key: True for key, entry in entries.items() if is_guide(entry.name)}
    if selection.style and selection.style in entries:
        states |= dict.fromkeys(_rivals(compiled, selection.style), False)
        states[selection.style] = True
    states |= {key: on for key, on in selection.switches if key in entries}
    if selection.hide_adult:
        had_style = any(states[style.identifier] for style in compiled.styles)
        states |= dict.fromkeys(compiled.adult, False)
        left = [s.identifier for s in compiled.styles if s.identifier not in compiled.adult]
        if had_style and left and not any(states[key] for key in left):
            states[left[0]] = True  # The preset counts on having a style.
    return states


def _order(
    compiled: CompiledPreset, selection: EntrySelection, states: dict[str, bool]
) -> list[str]:
    """An entry from outside the order stands after its last sibling, if it has one there."""
    places = {key: float(position) for position, key in enumerate(compiled.preset.order)}
    added = {}
    for key in compiled.preset.entries:
        if states[key] and key not in places:
            is_style = key == selection.style or key in compiled.combining
            family = _rivals(compiled, key) if is_style else compiled.siblings(key)
            beside = [places[other] + 0.25 for other in family if other in places]
            added[key] = max(beside) if beside else _home(compiled, key, states) - 0.5
    places |= added
    return sorted(places, key=places.__getitem__)


def _home(compiled: CompiledPreset, key: str, states: dict[str, bool]) -> int:
    """Before the first entry that reads its variables; a style, inside the tags kept for one."""
    entries, order = compiled.preset.entries, compiled.preset.order
    own = traits_of(entries[key])
    is_style = entries[key] in compiled.styles
    for position, other in enumerate(order):
        if states[other]:
            traits = traits_of(entries[other])
            closer = _CLOSER.match(traits.text) if is_style else None
            if traits.reads & (own.sets | own.adds) or (closer and is_style_tag(closer[1])):
                return position
    return order.index("chatHistory") if "chatHistory" in order else len(order)
