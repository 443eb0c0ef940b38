"""Which preset a command is about."""

from ....db.library import LibraryItem
from ....messages import Text
from ....preset_manager.labels import brief
from ....scene.story.assets import AssetLoader
from ....scene.story.preset_view import PresetView
from ...command import CommandRequest, SenderSession
from ...lists import ListOption, pick

# One kind of numbered list holds both presets and styles, since `use` takes either.
CHOICES = "presets and styles"
EVERYTHING = ("all", "全部", "presets", "预设")


async def chats_preset(assets: AssetLoader, request: CommandRequest) -> PresetView:
    return await assets.view(request.scene, await assets.preset(request.scene.choices.preset))


async def browsed(assets: AssetLoader, request: CommandRequest) -> PresetView:
    """The preset that the sender has just imported or listed, else the chat's."""
    item = await assets.preset(request.session.preset, request.scene.choices.preset)
    return await assets.view(request.scene, item)


async def pick_preset(assets: AssetLoader, request: CommandRequest, word: str) -> LibraryItem:
    options = [preset_option(item) for item in await assets.presets()]
    return pick(request, CHOICES, options, word, Text("presets.no_such_preset", word=brief(word)))


def preset_option(item: LibraryItem, line: str = "") -> ListOption[LibraryItem]:
    return ListOption(f"preset:{item.id}", item.name, item, line or brief(item.name))


def newest(presets: list[LibraryItem]) -> LibraryItem:
    return max(presets, key=lambda item: (item.imported_at, item.id))


def numbers_presets(session: SenderSession) -> bool:
    return session.kind == CHOICES and all(key.startswith("preset:") for key in session.keys)


def if_idle(view: PresetView) -> list[Text]:
    """A reminder to go with a change that has no effect yet."""
    return [] if view.is_active else [Text("presets.idle", name=view.item.name)]
