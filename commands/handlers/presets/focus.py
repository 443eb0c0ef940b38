"""The preset that a command is about, as this chat has set it up."""

from dataclasses import dataclass, replace

from ....library.library import LibraryItem, bundled_preset
from ....messages import Text
from ....preset_manager.compiled import CompiledPreset
from ....preset_manager.labels import brief
from ....preset_manager.selection import EntrySelection, Layout, listed_styles, styles_on
from ....tavern.preset import PresetEntry
from ...lists import pick
from ...naming import ListOption
from ...request import CommandRequest

# One kind of numbered list holds both presets and styles, since `use` takes either.
CHOICES = "presets and styles"


@dataclass(frozen=True)
class PresetView:
    item: LibraryItem
    compiled: CompiledPreset
    selection: EntrySelection
    layout: Layout
    is_active: bool

    @property
    def name(self) -> str:
        return brief(self.item.name)

    @property
    def styles(self) -> tuple[PresetEntry, ...]:
        return listed_styles(self.compiled, hide_adult=self.selection.hide_adult)

    @property
    def styles_on(self) -> tuple[PresetEntry, ...]:
        return styles_on(self.compiled, self.selection, self.layout)

    @property
    def names_on(self) -> list[str]:
        return [self.compiled.name_of(style) for style in self.styles_on]

    @property
    def suggestion(self) -> int:
        """The number to show in an example: that of the first style that is not on."""
        on = {style.identifier for style in self.styles_on}
        return next((n for n, style in enumerate(self.styles, 1) if style.identifier not in on), 1)


async def all_presets(request: CommandRequest) -> list[LibraryItem]:
    return [bundled_preset(request.language), *await request.services.shelf.items("preset")]


def active_preset(request: CommandRequest, presets: list[LibraryItem]) -> LibraryItem:
    return next((item for item in presets if item.id == request.scene.choices.preset), presets[0])


def newest(presets: list[LibraryItem]) -> LibraryItem:
    return max(presets[1:], key=lambda item: (item.imported_at, item.id), default=presets[0])


async def focus_on(
    request: CommandRequest, item: LibraryItem, presets: list[LibraryItem]
) -> PresetView:
    chosen = request.scene.choices.of(item.id)
    return PresetView(
        item=item,
        compiled=await request.services.shelf.preset(item),
        selection=replace(chosen.selection, hide_adult=request.scene.hides_adult),
        layout=chosen.layout or request.services.settings.prompt.layout,
        is_active=item == active_preset(request, presets),
    )


async def current_focus(request: CommandRequest) -> PresetView:
    """The preset that the sender has just imported or listed, else the chat's."""
    presets = await all_presets(request)
    recent = next((item for item in presets if item.id == request.recent.preset), None)
    return await focus_on(request, recent or active_preset(request, presets), presets)


async def pick_preset(request: CommandRequest, word: str) -> LibraryItem:
    options = [preset_option(item) for item in await all_presets(request)]
    return pick(request, CHOICES, options, word, Text("presets.no_such_preset", word=brief(word)))


def preset_option(item: LibraryItem, line: str = "") -> ListOption[LibraryItem]:
    return ListOption(f"preset:{item.id}", item.name, item, line or brief(item.name))


async def keep(request: CommandRequest, focus: PresetView, selection: EntrySelection) -> None:
    stored = replace(selection, hide_adult=False)
    await request.choose(request.scene.choices.with_preset_choices(focus.item.id, selection=stored))


def if_idle(focus: PresetView) -> list[Text]:
    """A reminder to go with a change that has no effect yet."""
    return [] if focus.is_active else [Text("presets.idle", name=focus.item.name)]
