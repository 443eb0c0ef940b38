"""The preset that a command is about, as this chat has set it up."""

from dataclasses import dataclass

from ...library.shelf import Item, bundled_preset
from ...messages import Text
from ...preset_manager.compiled import CompiledPreset
from ...preset_manager.labels import brief
from ...preset_manager.selection import Layout, Selection, listed_styles, styles_on
from ...tavern.preset import Entry
from ..lists import pick
from ..naming import Option
from ..request import Request

# One kind of numbered list holds both presets and styles, since `use` takes either.
CHOICES = "presets and styles"


@dataclass(frozen=True)
class Focus:
    item: Item
    compiled: CompiledPreset
    selection: Selection
    layout: Layout
    is_active: bool

    @property
    def name(self) -> str:
        return brief(self.item.name)

    @property
    def styles(self) -> tuple[Entry, ...]:
        return listed_styles(self.compiled, hide_adult=self.selection.hide_adult)

    @property
    def styles_on(self) -> tuple[Entry, ...]:
        return styles_on(self.compiled, self.selection, self.layout)

    @property
    def names_on(self) -> list[str]:
        return [self.compiled.name_of(style) for style in self.styles_on]

    @property
    def suggestion(self) -> int:
        """The number to show in an example: that of the first style that is not on."""
        on = {style.identifier for style in self.styles_on}
        return next((n for n, style in enumerate(self.styles, 1) if style.identifier not in on), 1)


async def all_presets(request: Request) -> list[Item]:
    return [bundled_preset(request.language), *await request.services.shelf.items("preset")]


def active_preset(request: Request, presets: list[Item]) -> Item:
    return next((item for item in presets if item.id == request.scene.choices.preset), presets[0])


def newest(presets: list[Item]) -> Item:
    return max(presets[1:], key=lambda item: (item.imported_at, item.id), default=presets[0])


async def focus_on(request: Request, item: Item, presets: list[Item]) -> Focus:
    chosen = request.scene.choices.of(item.id)
    return Focus(
        item=item,
        compiled=await request.services.shelf.preset(item),
        selection=chosen.selection.model_copy(update={"hide_adult": request.scene.hides_adult}),
        layout=chosen.layout or request.services.settings.prompt.layout,
        is_active=item == active_preset(request, presets),
    )


async def current_focus(request: Request) -> Focus:
    """The preset that the sender has just imported or listed, else the chat's."""
    presets = await all_presets(request)
    recent = next((item for item in presets if item.id == request.recent.preset), None)
    return await focus_on(request, recent or active_preset(request, presets), presets)


async def pick_preset(request: Request, word: str) -> Item:
    options = [preset_option(item) for item in await all_presets(request)]
    return pick(request, CHOICES, options, word, Text("presets.no_such_preset", word=brief(word)))


def preset_option(item: Item, line: str = "") -> Option[Item]:
    return Option(f"preset:{item.id}", item.name, item, line or brief(item.name))


async def keep(request: Request, focus: Focus, selection: Selection) -> None:
    stored = selection.model_copy(update={"hide_adult": False})
    await request.choose(request.scene.choices.with_preset_choices(focus.item.id, selection=stored))


def if_idle(focus: Focus) -> list[Text]:
    """A reminder to go with a change that has no effect yet."""
    return [] if focus.is_active else [Text("presets.idle", name=focus.item.name)]
