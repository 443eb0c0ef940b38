"""Which preset a command is about."""

from functools import lru_cache

from ....db.library import LibraryItem
from ....messages import Text
from ....preset_manager.labels import brief
from ....scene.story.assets import AssetLoader
from ....scene.story.preset_view import PresetView
from ....scene.story.sharing import visibility_in
from ....tavern.preset import PresetEntry
from ...command import CommandRequest, SenderSession
from ...lists import ItemKeys, ListOption, long_listing, pick, worth_comparing
from ...words import number_in
from ..items import unlisted

# One kind of numbered list holds both presets and styles, since `use` takes either.
CHOICES = "presets and styles"
EVERYTHING = ("all", "全部", "presets", "预设")

_line = lru_cache(4096)(brief)


async def presets_for(
    assets: AssetLoader, request: CommandRequest, word: str = ""
) -> list[LibraryItem]:
    """Less the players' own that are not shown here, unless `word` or the last import names one."""
    presets, sender = await assets.presets(), request.sender
    if not (brought := [item for item in presets if item.owner]):
        return presets
    visible = await visibility_in(assets.db, request.scene)
    asked = [unlisted(request, visible, presets, word)]
    asked += [i for i in brought if i.id == request.session.preset and visible.knows(i, sender)]
    return [item for item in presets if visible.shows(item, sender) or item in asked]


async def _first_of(assets: AssetLoader, request: CommandRequest, *ids: int | None) -> PresetView:
    item = await assets.preset(*ids)
    if item.owner and item not in await presets_for(assets, request):
        return await _first_of(assets, request, *(key for key in ids if key != item.id))
    return await assets.view(request.scene, item)


async def chats_preset(assets: AssetLoader, request: CommandRequest) -> PresetView:
    return await _first_of(assets, request, request.scene.choices.preset)


async def browsed(assets: AssetLoader, request: CommandRequest) -> PresetView:
    """The preset that the sender has just imported or listed, else the chat's."""
    return await _first_of(assets, request, request.session.preset, request.scene.choices.preset)


async def pick_preset(assets: AssetLoader, request: CommandRequest, word: str) -> LibraryItem:
    presets = await presets_for(assets, request, word)
    options = [preset_option(item) for item in worth_comparing(presets, word)]
    return pick(request, CHOICES, options, word, Text("presets.no_such_preset", word=brief(word)))


def preset_option(item: LibraryItem) -> ListOption[LibraryItem]:
    return ListOption(f"preset:{item.id}", item.name, item, _line(item.name))


def preset_lines(
    request: CommandRequest, presets: list[LibraryItem], active: LibraryItem, page: int
) -> list[Text | str]:
    mark = Text("presets.current").render(request.language)

    def line(place: int) -> str:
        return _line(presets[place].name) + mark * (presets[place].id == active.id)

    keys = ItemKeys(presets, "preset:")
    return long_listing(request, CHOICES, keys, line, page, Text("presets.list_all_command"))


def newest(presets: list[LibraryItem]) -> LibraryItem:
    return max(presets, key=lambda item: (not item.owner, item.imported_at, item.id))


def numbers_presets(session: SenderSession) -> bool:
    return session.kind == CHOICES and all(key.startswith("preset:") for key in session.keys)


def listed_key(session: SenderSession, word: str) -> str | None:
    """What a number stands for in the sender's last list, whatever that listed."""
    number = number_in(word) or 0
    return session.keys[number - 1] if session.kind and 1 <= number <= len(session.keys) else None


def entries_kind(preset_id: int) -> str:
    return f"entries of {preset_id}"


async def listed_entry(
    assets: AssetLoader, request: CommandRequest, word: str
) -> tuple[PresetView, PresetEntry] | None:
    """The entry with that number in the sender's last list, if that was of styles or entries."""
    session = request.session
    if (key := listed_key(session, word)) is None:
        return None
    for item in await presets_for(assets, request):
        prefix = f"style:{item.id}:" if session.kind == CHOICES else ""
        if key.startswith(prefix) and session.kind in (CHOICES, entries_kind(item.id)):
            view = await assets.view(request.scene, item)
            entry = view.compiled.preset.entries.get(key.removeprefix(prefix))
            return (view, entry) if entry and not view.hides(entry) else None
    return None


def if_idle(view: PresetView) -> list[Text]:
    """A reminder to go with a change that has no effect yet."""
    return [] if view.is_active else [Text("presets.idle", name=view.item.name)]
