"""Choose a scene's preset, and tune it there."""

from collections.abc import Callable
from dataclasses import replace

from ...errors import UserError
from ...library.library import BUNDLED
from ...preset_manager.export import exported_tuning
from ...preset_manager.selection import EntrySelection, Layout
from ...tavern.preset import PresetEntry
from ..story.choices import PresetTuning, SceneChoices
from ..story.preset_view import PresetView
from ..story.saved_presets import default_preset, followed, on_default, released
from ..story.update_report import UpdateReport
from .actor import Actor
from .options import MAX_LENGTH, MIN_LENGTH
from .rights import Right
from .sharing import bring_in
from .updates import follow

MAX_EDIT_CHARS = 10_000

_Change = Callable[[EntrySelection], EntrySelection]


async def use_preset(
    actor: Actor, view: PresetView, style: PresetEntry | None = None
) -> UpdateReport | None:
    if style and view.hides(style):
        raise UserError("presets.adult_refused")
    if view.item.owner:
        await bring_in(actor, view.item)
    report = await follow(actor, view, style)
    if style:
        await _select(actor, view, lambda own: own.with_style(view.compiled, style.identifier))
    opened, in_group = actor.require(Right.SET_UP), actor.scene.chat.is_group
    saved = await followed(opened.db, actor.scene.choices)

    def change(own: SceneChoices) -> SceneChoices:
        if own.preset != view.item.id:
            own = replace(released(own, saved, in_group=in_group), preset=view.item.id)
            own = _as_exported(own, view, in_group=in_group)
        # With a tuning, even an empty one, the bundled preset counts as chosen.
        own = own.with_tuning(BUNDLED, own.tuning(BUNDLED)) if own.preset == BUNDLED else own
        return _less_exported_style(own, view) if style else replace(own, by_default=False)

    await opened.choose(change)
    return report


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


async def clear_preset(actor: Actor, reset: PresetView | None = None) -> None:
    """Back to the default preset, less the style. `reset` loses all its tuning, and no other does.

    If that is not the scene's preset, nothing else happens.
    """
    opened, in_group = actor.require(Right.SET_UP), actor.scene.chat.is_group
    saved, default = await followed(opened.db, actor.scene.choices), await default_preset(opened.db)

    def change(own: SceneChoices) -> SceneChoices:
        tunings, left = dict(own.presets), own.preset
        if reset is None or reset.is_active:
            own = replace(released(own, saved, in_group=in_group), preset=BUNDLED, own_style=None)
            tunings = dict(own.presets)
            for key in {left, BUNDLED} & tunings.keys():
                selection = replace(tunings[key].selection, style=None)
                tunings[key] = replace(tunings[key], selection=selection)
        if reset:
            tunings.pop(reset.item.id, None)
        if reset and not reset.is_active:
            return replace(own, presets=tunings)
        if tunings.get(BUNDLED) == PresetTuning():
            del tunings[BUNDLED]
        return on_default(replace(own, presets=tunings), default, in_group=in_group)

    await opened.choose(change)


def _as_exported(own: SceneChoices, view: PresetView, *, in_group: bool) -> SceneChoices:
    """A friend's tuned preset brings what its entries cannot say. The scene's own tuning wins."""
    if not (given := exported_tuning(view.compiled.preset.raw)):
        return own
    tuning, compiled = own.tuning(own.preset), view.compiled
    selection, styles = tuning.selection, {style.identifier: style for style in compiled.styles}
    if not selection.style and given.style in compiled.preset.entries.keys() - styles.keys():
        on = {key: True for key, style in styles.items() if style.enabled}
        switches = tuple((on | dict(selection.switches)).items())
        selection = replace(selection, style=given.style, switches=switches)
    if not (selection.move_changing or selection.keep_order):
        moves, keeps = bool(given.move_changing), bool(given.keep_order)
        selection = replace(selection, move_changing=moves, keep_order=keeps and not moves)
    tuning = replace(tuning, selection=selection, layout=tuning.layout or given.layout)
    is_allowed = given.length == 0 or MIN_LENGTH <= (given.length or 0) <= MAX_LENGTH
    length = (
        given.length if is_allowed and not (in_group and own.length is not None) else own.length
    )
    return replace(own.with_tuning(own.preset, tuning), length=length, pov=given.pov or own.pov)


def _less_exported_style(own: SceneChoices, view: PresetView) -> SceneChoices:
    """A friend's own style is an ordinary entry here, which another style would leave on."""
    given, tuning = exported_tuning(view.compiled.preset.raw), own.tuning(own.preset)
    if not given or not given.style or given.style == tuning.selection.style:
        return own
    if given.style not in view.compiled.preset.entries or given.style in view.compiled.groups:
        return own
    selection = tuning.selection.with_switch(view.compiled, given.style, False)
    return own.with_tuning(own.preset, replace(tuning, selection=selection))


async def _select(actor: Actor, view: PresetView, change: _Change) -> None:
    await _tune(actor, view, lambda tuning: replace(tuning, selection=change(tuning.selection)))


async def _tune(
    actor: Actor, view: PresetView, change: Callable[[PresetTuning], PresetTuning]
) -> None:
    opened, preset = actor.require(Right.SET_UP), view.item.id
    await opened.choose(lambda own: own.with_tuning(preset, change(own.tuning(preset))))
