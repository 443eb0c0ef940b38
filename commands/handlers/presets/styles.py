"""`preset list` and `preset use`."""

from collections.abc import Sequence
from dataclasses import dataclass

from ....errors import UserError
from ....library.library import BUNDLED, LibraryItem
from ....messages import Text
from ....preset_manager.labels import brief
from ....preset_manager.phrases import some_of
from ....scene.outbox import Answer
from ....tavern.preset import BUILT_IN, PresetEntry
from ....unicode import folded
from ...lists import listing, pick
from ...naming import ListOption, matches, number_in
from ...request import CommandRequest
from .focus import (
    CHOICES,
    PresetView,
    active_preset,
    all_presets,
    current_focus,
    focus_on,
    newest,
    pick_preset,
    preset_option,
)

EVERYTHING = ("all", "全部", "presets", "预设")


@dataclass(frozen=True)
class StyleChoice:
    focus: PresetView
    style: PresetEntry | None = None

    @property
    def name(self) -> str:
        return self.focus.compiled.name_of(self.style) if self.style else self.focus.item.name


async def list_styles(request: CommandRequest) -> Answer:
    presets = await all_presets(request)
    turns_page = number_in(request.args) and request.recent.kind == CHOICES
    is_name = not turns_page and any(folded(i.name) == folded(request.args) for i in presets)
    word, page = (request.args, 1) if is_name else request.words_and_page()
    if not word and request.args and numbers_presets(request):
        word, page = request.args, 1
    if folded(word) in EVERYTHING and not is_name:
        return _list_presets(request, presets, page, offer=min(2, len(presets)))
    if word:
        request.recent.preset = (await pick_preset(request, word)).id
    _offer_newest(request, presets)
    focus = await current_focus(request)
    if not focus.styles:
        heading = Text("presets.no_styles", name=focus.name)
        return [
            heading,
            *_list_presets(request, presets, page, offer=presets.index(focus.item) + 1),
        ]
    on = {style.identifier for style in focus.styles_on}
    mark = Text("presets.current" if focus.is_active else "presets.default")
    options = [
        _option(StyleChoice(focus, style), mark.render(request.language) * (style.identifier in on))
        for style in focus.styles
    ]
    lines = listing(request, CHOICES, options, page, Text("presets.list_command"))
    others = [item.name for item in reversed(presets) if item != focus.item]
    if not focus.is_active:
        lines.append(Text("presets.in_use", name=brief(active_preset(request, presets).name)))
    if others:
        lines.append(Text("presets.others", names=some_of(others, shown=3)))
    step = Text("presets.pick", n=focus.suggestion)
    return [Text("presets.styles_of", name=focus.name), *lines, step]


def _offer_newest(request: CommandRequest, presets: list[LibraryItem]) -> None:
    """A chat that has yet to choose is shown the newest import, whoever made it and when."""
    scene = request.scene
    has_chosen = scene.is_on or scene.choices.preset != BUNDLED or scene.choices.presets
    if request.recent.preset is None and not has_chosen:
        request.recent.preset = newest(presets).id


def numbers_presets(request: CommandRequest) -> bool:
    recent = request.recent
    return recent.kind == CHOICES and all(key.startswith("preset:") for key in recent.keys)


def _list_presets(
    request: CommandRequest, presets: list[LibraryItem], page: int, offer: int
) -> list[Text | str]:
    active, mark = active_preset(request, presets), Text("presets.current").render(request.language)
    options = [preset_option(item, brief(item.name) + mark * (item == active)) for item in presets]
    return [
        Text("presets.all"),
        *listing(request, CHOICES, options, page, Text("presets.list_all_command")),
        Text("presets.pick_preset", n=offer),
    ]


async def use(request: CommandRequest) -> Answer:
    if not request.args:
        return await list_styles(request)
    presets = await all_presets(request)
    if number_in(request.args):
        _offer_newest(request, presets)
    first = await current_focus(request)
    choice = await _find(request, request.args, first, presets)
    focus, choices = choice.focus, request.scene.choices.but(preset=choice.focus.item.id)
    if choice.style:
        selection = choices.of(focus.item.id).selection
        selection = selection.with_style(focus.compiled, choice.style.identifier)
        choices = choices.with_preset_choices(focus.item.id, selection=selection)
    await request.choose(choices)
    request.recent.preset = None
    step = Text("presets.then_play" if request.scene.is_on else "presets.then_start")
    if choice.style:
        key = "presets.used" if focus.item == first.item else "presets.used_elsewhere"
        return Text(key, name=brief(choice.name), preset=focus.name, step=step)
    if not focus.styles:
        return Text("presets.used_preset", name=focus.name, step=step)
    request.recent.kind = ""
    style = some_of(focus.names_on) if focus.names_on else Text("presets.no_style")
    return Text("presets.used_preset_with", name=focus.name, style=style, step=step)


async def _find(
    request: CommandRequest, word: str, first: PresetView, presets: list[LibraryItem]
) -> StyleChoice:
    """In the preset last imported or listed, then in the chat's, then in all."""
    if choice := await _numbered(request, word, first, presets):
        return choice
    named = [item for item in presets if folded(item.name) == folded(word)]
    if named and not any(folded(style.name) == folded(word) for style in first.styles):
        return StyleChoice(await focus_on(request, named[0], presets))
    if number_in(word) is not None and word not in first.compiled.preset.entries:
        raise UserError("presets.no_such_number", word=word)
    missing = Text("presets.no_such_style", word=brief(word))
    for focus in (first, await focus_on(request, active_preset(request, presets), presets)):
        if choice := _with_identifier([focus], word, styles_only=True):
            return choice
        options = [_option(StyleChoice(focus, style)) for style in focus.styles]
        if len(shown_so := [o for o in options if folded(o.value.name) == folded(word)]) == 1:
            return shown_so[0].value
        if matches(options, word):
            return pick(request, CHOICES, options, word, missing)
    everywhere = [first, *[await focus_on(request, i, presets) for i in presets if i != first.item]]
    options = [
        _option(StyleChoice(focus, style), f" · {brief(focus.item.name, 14)}")
        for focus in everywhere
        for style in focus.styles
    ]
    options += [_option(StyleChoice(focus)) for focus in everywhere]
    choice = _with_identifier(everywhere, word, styles_only=bool(matches(options, word)))
    return choice or pick(request, CHOICES, options, word, missing)


async def _numbered(
    request: CommandRequest, word: str, first: PresetView, presets: list[LibraryItem]
) -> StyleChoice | None:
    listed = request.recent.keys if request.recent.kind == CHOICES else []
    keys = listed or [_key(StyleChoice(first, style)) for style in first.styles]
    number = number_in(word) or 0
    if not 1 <= number <= len(keys):
        return None
    _, item_id, *identifier = keys[number - 1].split(":", 2)
    item = next((item for item in presets if str(item.id) == item_id), None)
    if item is None:
        return None
    focus = await focus_on(request, item, presets)
    if not identifier:
        return StyleChoice(focus)
    return next((StyleChoice(focus, s) for s in focus.styles if [s.identifier] == identifier), None)


def _with_identifier(
    presets: Sequence[PresetView], word: str, *, styles_only: bool
) -> StyleChoice | None:
    """An entry that was not taken for a style can be made one, also by its whole name."""
    for focus in presets:
        for entry in focus.styles if styles_only else focus.compiled.preset.entries.values():
            is_named = word == entry.identifier or (word == entry.name and not styles_only)
            if is_named and (styles_only or entry.identifier not in BUILT_IN):
                if focus.selection.hide_adult and entry.identifier in focus.compiled.adult:
                    raise UserError("presets.adult_refused")
                return StyleChoice(focus, entry)
    return None


def _option(choice: StyleChoice, mark: str = "") -> ListOption[StyleChoice]:
    name = (choice.style or choice.focus.item).name
    return ListOption(_key(choice), name, choice, brief(choice.name) + mark)


def _key(choice: StyleChoice) -> str:
    item = choice.focus.item
    return f"style:{item.id}:{choice.style.identifier}" if choice.style else preset_option(item).key
