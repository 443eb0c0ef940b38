"""`preset list`, `use`, `add` and `borrow`."""

import asyncio
from collections.abc import Sequence
from dataclasses import dataclass, replace

from ....errors import UserError
from ....library.library import BUNDLED, LibraryItem
from ....library.owners import unmarked_name
from ....messages import Text
from ....preset_manager.labels import brief
from ....preset_manager.own_style import borrowed
from ....preset_manager.phrases import some_of
from ....scene.actions.own_texts import use_own_style
from ....scene.actions.rights import Right
from ....scene.actions.tuning import use_preset
from ....scene.outbox import Answer
from ....scene.story.assets import AssetLoader
from ....scene.story.preset_view import PresetView
from ....tavern.preset import BUILT_IN, PresetEntry
from ....unicode import folded
from ...command import CommandRequest, command
from ...lists import ListOption, listing, matches, pick, worth_comparing
from ...words import number_in
from .choosing import (
    CHOICES,
    EVERYTHING,
    browsed,
    chats_preset,
    listed_entry,
    newest,
    numbers_presets,
    pick_preset,
    preset_lines,
    preset_option,
    presets_for,
)
from .finding import StylePlace, styles_like, worth_reading
from .own import add_own, as_used, find_own, own_options, use_own
from .saved import saved_lines, use_saved


@dataclass(frozen=True)
class StyleChoice:
    """What `use` is given: a preset, and perhaps one of its styles."""

    view: PresetView
    style: PresetEntry | None = None

    @property
    def name(self) -> str:
        return self.view.compiled.name_of(self.style) if self.style else self.view.item.name


@dataclass(frozen=True)
class StyleCommands:
    """The `preset` commands about styles."""

    assets: AssetLoader

    @command(
        "preset list", "列表", Right.LOOK, "presets.about_list", short="列表 list", default=True
    )
    async def list_styles(self, request: CommandRequest) -> Answer:
        presets = await presets_for(self.assets, request, request.args)
        active = (await chats_preset(self.assets, request)).item
        saved = await saved_lines(self.assets, request)
        turns_page = number_in(request.args) and request.session.kind == CHOICES
        is_name = not turns_page and _named(presets, request.args)
        word, page = (request.args, 1) if is_name else request.words_and_page()
        if not word and request.args and numbers_presets(request.session):
            word, page = request.args, 1
        if folded(word) in EVERYTHING and not is_name:
            return [*_list_presets(request, presets, active, page, min(2, len(presets))), *saved]
        if word:
            request.session.preset = (await pick_preset(self.assets, request, word)).id
        _offer_newest(request, presets)
        view = await browsed(self.assets, request)
        own = await own_options(self.assets, request)
        if not view.styles:
            lines = _list_presets(request, presets, active, page, presets.index(view.item) + 1)
            yours = [Text("styles.yours", names=some_of([o.name for o in own]))] if own else []
            return [Text("presets.no_styles", name=view.name), *yours, *lines, *saved]
        options = [*_style_options(request, view), *own]
        lines = listing(request, CHOICES, options, page, Text("presets.list_command"))
        if view.own_style and request.scene.choices.own_style not in [
            as_used(o.value) for o in own
        ]:
            lines.append(Text("styles.in_place", name=brief(view.own_style.name)))
        if view.compiled.combining:
            lines.append(Text("styles.combine_hint"))
        others = [item.name for item in reversed(presets) if item.id != view.item.id]
        if not view.is_active:
            lines.append(Text("presets.in_use", name=brief(active.name)))
            if active.id != BUNDLED:
                lines.append(Text("styles.borrow_hint", n=view.suggestion))
        if others:
            lines.append(Text("presets.others", names=some_of(others, shown=3)))
        step = Text("presets.pick", n=view.suggestion)
        return [Text("presets.styles_of", name=view.name), *lines, *saved, step]

    @command("preset use", "用 使用 选择", Right.SET_UP, "presets.about_use", short="用 use")
    async def use(self, request: CommandRequest) -> Answer:
        if not request.args:
            return await self.list_styles(request)
        if answer := await use_saved(self.assets, request):
            return answer
        if own := await find_own(self.assets, request, request.args):
            return await use_own(self.assets, request, as_used(own))
        presets = await presets_for(self.assets, request, request.args)
        if number_in(request.args):
            _offer_newest(request, presets)
        first = await browsed(self.assets, request)
        choice = await self._find(request, request.args, first, presets)
        return await use_style(request, choice, is_elsewhere=choice.view.item != first.item)

    @command("preset add", "添加 新增", Right.WRITE_PRESET, "styles.about_add")
    async def add(self, request: CommandRequest) -> Answer:
        return await add_own(self.assets, request)

    @command("preset borrow", "借用 借", Right.SET_UP, "styles.about_borrow")
    async def borrow(self, request: CommandRequest) -> Answer:
        if not request.args:
            raise UserError("styles.borrow_which")
        if own := await find_own(self.assets, request, request.args):
            return await use_own(self.assets, request, as_used(own))
        first = await browsed(self.assets, request)
        presets = await presets_for(self.assets, request)
        choice = await self._find(request, request.args, first, presets)
        if (entry := choice.style) is None:
            raise UserError("styles.borrow_which")
        if (view := choice.view).hides(entry):
            raise UserError("presets.adult_refused")
        if entry == view.own_style:
            return await use_style(request, choice)
        style = await asyncio.to_thread(borrowed, view.compiled, view.selection, entry)
        if not style.text:
            raise UserError("styles.nothing_to_borrow", name=brief(style.name))
        return await use_own(self.assets, request, style)

    async def _find(
        self, request: CommandRequest, word: str, first: PresetView, presets: list[LibraryItem]
    ) -> StyleChoice:
        """In the preset last imported or listed, then in the chat's, then in all."""
        if choice := await self._numbered(request, word, first, presets):
            return choice
        unmarked = [
            item for item in presets if item.owner and folded(unmarked_name(item)) == folded(word)
        ]
        named = _named(presets, word) or (unmarked[0] if len(unmarked) == 1 else None)
        if named and not any(folded(style.name) == folded(word) for style in first.styles):
            return StyleChoice(await self.assets.view(request.scene, named))
        if number_in(word) is not None and word not in first.compiled.preset.entries:
            raise UserError("presets.no_such_number", word=word)
        missing = Text("presets.no_such_style", word=brief(word))
        at_hand = (first, await chats_preset(self.assets, request))
        for view in at_hand:
            if choice := _with_identifier([view], word, styles_only=True):
                return choice
            options = [_option(StyleChoice(view, style)) for style in view.styles]
            by_short_name = [o.value for o in options if folded(o.value.name) == folded(word)]
            if len(by_short_name) == 1:
                return by_short_name[0]
            if matches(options, word):
                return pick(request, CHOICES, options, word, missing)
        read = [*at_hand, *await worth_reading(self.assets, request, word, presets)]
        places: list[ListOption[StylePlace | LibraryItem]] = [
            *await styles_like(self.assets, request, word, presets, read),
            *map(preset_option, worth_comparing(presets, word)),
        ]
        if choice := _with_identifier(read, word, styles_only=bool(matches(places, word))):
            return choice
        place = pick(request, CHOICES, places, word, missing)
        item, identifier = place if isinstance(place, tuple) else (place, "")
        view = await self.assets.view(request.scene, item)
        return StyleChoice(view, view.compiled.preset.entries.get(identifier))

    async def _numbered(
        self, request: CommandRequest, word: str, first: PresetView, presets: list[LibraryItem]
    ) -> StyleChoice | None:
        # An import's answer numbers the first styles, and leaves no list or that of the files.
        if number_in(word) and request.session.kind not in (CHOICES, "", "file"):
            found = await listed_entry(self.assets, request, word)
            if found is None or found[1] not in found[0].compiled.styles:
                raise UserError("styles.other_list", word=word)
            return StyleChoice(*found)
        listed = request.session.keys if request.session.kind == CHOICES else []
        keys = listed or [_key(StyleChoice(first, style)) for style in first.styles]
        number = number_in(word) or 0
        if not 1 <= number <= len(keys):
            return None
        kind, item_id, *identifier = keys[number - 1].split(":", 2)
        item = next((item for item in presets if str(item.id) == item_id), None)
        if item is None or kind == "own":
            return None
        view = await self.assets.view(request.scene, item)
        if not identifier:
            return StyleChoice(view)
        styles = [style for style in view.styles if [style.identifier] == identifier]
        return StyleChoice(view, styles[0]) if styles else None


async def use_style(
    request: CommandRequest, choice: StyleChoice, *, is_elsewhere: bool = False
) -> Answer:
    style = None if choice.style == choice.view.own_style else choice.style
    followed = await use_preset(request.actor, choice.view, style)
    if style and request.scene.choices.own_style:
        await use_own_style(request.actor, None)
    if not followed:
        return _used(request, choice, is_elsewhere)
    if style or not choice.view.own_style:  # Else the style is what it was.
        choice = replace(choice, view=followed.applied_to(choice.view))
    return [_used(request, choice, is_elsewhere), *followed.after_use()]


def _used(request: CommandRequest, choice: StyleChoice, is_elsewhere: bool) -> Text:
    view = choice.view
    request.session.preset = None
    step = Text("presets.then_play" if request.scene.is_on else "presets.then_start")
    if choice.style:
        key = "presets.used_elsewhere" if is_elsewhere else "presets.used"
        return Text(key, name=brief(choice.name), preset=view.name, step=step)
    if not (view.styles or view.own_style):
        return Text("presets.used_preset", name=view.name, step=step)
    request.session.kind = ""
    names = some_of(view.names_on) if view.names_on else Text("presets.no_style")
    return Text("presets.used_preset_with", name=view.name, style=names, step=step)


def _named(presets: list[LibraryItem], word: str) -> LibraryItem | None:
    name = folded(word)
    return next((item for item in presets if item.folded_name == name), None) if name else None


def _offer_newest(request: CommandRequest, presets: list[LibraryItem]) -> None:
    """A chat that has yet to choose is shown the newest import, whoever made it and when."""
    scene = request.scene
    has_chosen = scene.is_on or scene.choices.preset != BUNDLED or scene.choices.presets
    if request.session.preset is None and not (has_chosen or scene.choices.tuned):
        request.session.preset = newest(presets).id


def _style_options(request: CommandRequest, view: PresetView) -> list[ListOption[StyleChoice]]:
    on, combining = {style.identifier for style in view.styles_on}, view.compiled.combining
    is_on = Text("presets.current" if view.is_active else "presets.default").render(
        request.language
    )
    combines = Text("styles.mark_combines").render(request.language)
    return [
        _option(
            StyleChoice(view, style),
            combines * (style.identifier in combining) + is_on * (style.identifier in on),
        )
        for style in view.styles
    ]


def _list_presets(
    request: CommandRequest, presets: list[LibraryItem], active: LibraryItem, page: int, offer: int
) -> list[Text | str]:
    return [
        Text("presets.all"),
        *preset_lines(request, presets, active, page),
        Text("presets.pick_preset", n=offer),
    ]


def _with_identifier(
    presets: Sequence[PresetView], word: str, *, styles_only: bool
) -> StyleChoice | None:
    """An entry that was not taken for a style can be made one, also by its whole name."""
    for view in presets:
        for entry in view.styles if styles_only else view.compiled.preset.entries.values():
            is_named = word == entry.identifier or (word == entry.name and not styles_only)
            if is_named and (styles_only or entry.identifier not in BUILT_IN):
                return StyleChoice(view, entry)
    return None


def _option(choice: StyleChoice, mark: str = "") -> ListOption[StyleChoice]:
    name = (choice.style or choice.view.item).name
    return ListOption(_key(choice), name, choice, brief(choice.name) + mark)


def _key(choice: StyleChoice) -> str:
    item = choice.view.item
    return f"style:{item.id}:{choice.style.identifier}" if choice.style else preset_option(item).key
