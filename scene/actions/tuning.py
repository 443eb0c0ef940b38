"""Choose a scene's preset, and tune it there."""

from collections.abc import Callable
from dataclasses import replace

from ...errors import UserError
from ...library.library import BUNDLED
from ...preset_manager.selection import EntrySelection, Layout
from ...tavern.preset import PresetEntry
from ..story.choices import PresetTuning, SceneChoices
from ..story.preset_view import PresetView
from .actor import Actor
from .rights import Right

MAX_EDIT_CHARS = 10_000

_Change = Callable[[EntrySelection], EntrySelection]


async def use_preset(actor: Actor, view: PresetView, style: PresetEntry | None = None) -> None:
    if style and view.hides(style):
        raise UserError("presets.adult_refused")
    if style:
        await _select(actor, view, lambda own: own.with_style(view.compiled, style.identifier))
    await actor.require(Right.SET_UP).choose(lambda choices: replace(choices, preset=view.item.id))


async def switch_entry(actor: Actor, view: PresetView, entry: PresetEntry, on: bool) -> None:
    await _select(actor, view, lambda own: own.with_switch(view.compiled, entry.identifier, on))


async def edit_entry(actor: Actor, view: PresetView, entry: PresetEntry, text: str | None) -> None:
    """None brings back the author's text."""
    actor.require(Right.WRITE_PRESET)
    if text and len(text) > MAX_EDIT_CHARS:
        raise UserError("presets.edit_too_long", limit=MAX_EDIT_CHARS)
    await _select(actor, view, lambda own: own.with_edit(entry.identifier, text))


async def move_changing_entries(actor: Actor, view: PresetView, on: bool) -> None:
    if on and view.layout != "scene":
        raise UserError("presets.cache_needs_scene")
    await _select(actor, view, lambda own: replace(own, move_changing=on, keep_order=not on))


async def set_layout(actor: Actor, view: PresetView, layout: Layout) -> None:
    await _tune(actor, view, lambda tuning: replace(tuning, layout=layout))


async def clear_preset(actor: Actor, *, everything: bool) -> None:
    """Back to the bundled preset. Both lose their style, or with `everything` all their tuning."""

    def change(choices: SceneChoices) -> SceneChoices:
        for preset in {choices.preset, BUNDLED} & choices.presets.keys():
            tuning = PresetTuning() if everything else choices.tuning(preset)
            tuning = replace(tuning, selection=replace(tuning.selection, style=None))
            choices = choices.with_tuning(preset, tuning)
        return replace(choices, preset=BUNDLED, own_style=None)

    await actor.require(Right.SET_UP).choose(change)


async def _select(actor: Actor, view: PresetView, change: _Change) -> None:
    await _tune(actor, view, lambda tuning: replace(tuning, selection=change(tuning.selection)))


async def _tune(
    actor: Actor, view: PresetView, change: Callable[[PresetTuning], PresetTuning]
) -> None:
    opened, preset = actor.require(Right.SET_UP), view.item.id
    await opened.choose(lambda own: own.with_tuning(preset, change(own.tuning(preset))))
