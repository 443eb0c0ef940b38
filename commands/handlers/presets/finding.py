"""Look for a style in all the presets, and parse only those that have it."""

from collections.abc import Sequence

from ....db import preset_names
from ....library.indexing import style_names
from ....library.library import BUNDLED, LibraryItem
from ....preset_manager.labels import brief
from ....scene.story.assets import AssetLoader
from ....scene.story.preset_view import PresetView
from ....unicode import folded
from ...command import CommandRequest
from ...lists import NEAR_CANDIDATES, ListOption, halves
from ...words import unquoted

ENTRY_HOLDERS = 3  # Of the presets that have an entry of the very name, so many are parsed.

StylePlace = tuple[LibraryItem, str]  # A preset, and the identifier of a style in it.


async def worth_reading(
    assets: AssetLoader, request: CommandRequest, word: str, presets: Sequence[LibraryItem]
) -> list[PresetView]:
    """Those that have an entry of just that name or identifier, and those not in the index."""
    ids = {BUNDLED, *await preset_names.unindexed(assets.db)}
    ids.update(await preset_names.with_entry(assets.db, word, ENTRY_HOLDERS))
    return [await assets.view(request.scene, item) for item in presets if item.id in ids]


async def styles_like(
    assets: AssetLoader,
    request: CommandRequest,
    word: str,
    presets: Sequence[LibraryItem],
    read: Sequence[PresetView],
) -> list[ListOption[StylePlace]]:
    """The styles of the presets that were `read`, then others that the word may mean."""
    by_id, wanted = {item.id: item for item in presets}, folded(unquoted(word))
    found = [(v.item.id, style) for v in read for style in style_names(v.compiled, v.styles)]
    head, tail = halves(wanted)
    alike = [s for s in await preset_names.styles(assets.db) if head in s[0] or tail in s[0]]
    alike = [s for s in alike if not s[2].is_adult] if request.scene.hides_adult else alike
    alike.sort(key=lambda s: (wanted not in s[0], len(s[0])))
    found += [(key, style) for _, key, style in alike[:NEAR_CANDIDATES]]
    labels = {key: brief(by_id[key].name, 14) for key in dict(found) if key in by_id}
    return [
        ListOption(
            f"style:{key}:{style.identifier}",
            style.name,
            (by_id[key], style.identifier),
            f"{brief(style.shown)} · {labels[key]}",
        )
        for key, style in dict.fromkeys(found)
        if key in by_id
    ]
