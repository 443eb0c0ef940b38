"""What of a scene's choices is a tuned preset, and how the scene follows one that changes. Pure."""

from collections.abc import Callable, Collection, Iterable
from dataclasses import fields, replace
from typing import TypeVar

from ...preset_manager.selection import EntrySelection
from .choices import PresetTuning, SceneChoices

Rivals = Callable[[str], Iterable[str]]  # The entries that go off when this one goes on.

T = TypeVar("T")


def tuned_part(choices: SceneChoices) -> SceneChoices:
    """All that saving keeps."""
    part = SceneChoices(
        preset=choices.preset, own_style=choices.own_style, length=choices.length, pov=choices.pov
    )
    return _with_tuning(part, choices.preset, choices.tuning(choices.preset))


def merged(
    base: SceneChoices, new: SceneChoices, own: SceneChoices, rivals: Rivals = lambda _: ()
) -> SceneChoices:
    """`own` with all that changed from `base` to `new`, less what it has changed itself."""
    # A style is one choice, whether it is the preset's or one's own.
    keeps_style = _style(own, base.preset) != _style(base, base.preset)
    result = replace(
        own,
        preset=_either(base.preset, new.preset, own.preset),
        own_style=own.own_style if keeps_style else new.own_style,
        length=_either(base.length, new.length, own.length),
        pov=_either(base.pov, new.pov, own.pov),
    )
    for preset in (base.preset, new.preset):
        was, now, mine = (each.tuning(preset) for each in (base, new, own))
        holds_style = keeps_style and preset == base.preset
        selection = _selection(was.selection, now.selection, mine.selection, rivals, holds_style)
        layout = _either(was.layout, now.layout, mine.layout)
        result = _with_tuning(result, preset, replace(mine, selection=selection, layout=layout))
    return result


def is_untouched(own: SceneChoices, base: SceneChoices) -> bool:
    """Whether it has that preset, style, switches, edits and layout."""
    return _comparable(own) == _comparable(base)


def lost_edits(own: SceneChoices, preset: int, *kept: SceneChoices) -> list[str]:
    """The entries of a preset for which only `own` has the text."""
    texts = {edit for each in kept for edit in each.tuning(preset).selection.edits}
    return [key for key, text in own.tuning(preset).selection.edits if (key, text) not in texts]


def copied(setup: SceneChoices, own: SceneChoices) -> SceneChoices:
    """A group's choices once a private set-up is copied to it.

    The private note stays private. A group has its own length and say on adult entries, and keeps
    its tuning of presets that the set-up neither plays nor tunes.
    """
    idle = {key: tuning for key, tuning in own.presets.items() if key != setup.preset}
    presets = {**idle, **setup.presets}
    return replace(setup, presets=presets, note=own.note, length=own.length, adult=own.adult)


def lost_texts(own: SceneChoices, *kept: SceneChoices) -> int:
    """How many edits, styles and banned words only `own` has."""
    edits = sum(len(lost_edits(own, preset, *kept)) for preset in own.presets)
    words = set(own.banned_words).difference(*(each.banned_words for each in kept))
    return edits + len(words) + (own.own_style not in (None, *(each.own_style for each in kept)))


def _comparable(choices: SceneChoices) -> object:
    tuning = choices.tuning(choices.preset)
    selection = tuning.selection
    rest = replace(tuning, selection=replace(selection, switches=(), edits=()))
    return choices.preset, choices.own_style, rest, dict(selection.switches), dict(selection.edits)


def _style(choices: SceneChoices, preset: int) -> object:
    return choices.own_style, choices.tuning(preset).selection.style


def _selection(
    base: EntrySelection,
    new: EntrySelection,
    own: EntrySelection,
    rivals: Rivals,
    holds_style: bool,
) -> EntrySelection:
    # A scene that picked one of a group keeps that whole group, or two of it could be on.
    picked = [key for key, on in set(own.switches) - set(base.switches) if on]
    picked += [own.style] if holds_style and own.style else []
    held = {other for key in picked for other in (key, *rivals(key))}
    plain = {
        each.name: _either(*(getattr(side, each.name) for side in (base, new, own)))
        for each in fields(own)
    }
    is_reordered = (own.move_changing, own.keep_order) != (base.move_changing, base.keep_order)
    order = own if is_reordered else new
    return replace(
        EntrySelection(**plain),
        style=own.style if holds_style else plain["style"],
        switches=_pairs(base.switches, new.switches, own.switches, held),
        edits=_pairs(base.edits, new.edits, own.edits),
        move_changing=order.move_changing,
        keep_order=order.keep_order,
    )


def _pairs(
    base: Iterable[tuple[str, T]],
    new: Iterable[tuple[str, T]],
    own: Iterable[tuple[str, T]],
    held: Collection[str] = (),
) -> tuple[tuple[str, T], ...]:
    was, now, mine = dict(base), dict(new), dict(own)
    values = {
        key: mine.get(key) if key in held else _either(was.get(key), now.get(key), mine.get(key))
        for key in mine | now
    }
    return tuple((key, value) for key, value in values.items() if value is not None)


def _either(base: T, new: T, own: T) -> T:
    return new if own == base else own


def _with_tuning(choices: SceneChoices, preset: int, tuning: PresetTuning) -> SceneChoices:
    """An empty tuning is left out, since having one counts as having chosen."""
    if tuning != PresetTuning():
        return choices.with_tuning(preset, tuning)
    return replace(choices, presets={k: v for k, v in choices.presets.items() if k != preset})
