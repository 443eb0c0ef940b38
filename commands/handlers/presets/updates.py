"""What follows the import of a preset: its report, and the offer to take it as an update."""

import asyncio
from collections.abc import Sequence

from ....db import chats
from ....errors import UserError
from ....library.library import LibraryItem
from ....messages import Text
from ....preset_manager.labels import brief
from ....preset_manager.phrases import some_of
from ....preset_manager.report import report
from ....preset_manager.updates import carried_over, kinship, vanished
from ....scene.outbox import Answer
from ....scene.story.scenes import all_scenes, scene_by_id
from ...request import CommandRequest
from .focus import PresetView, all_presets, current_focus, newest, pick_preset

STYLES_SHOWN = 4
STYLE_COLUMNS = 16


async def after_import(
    request: CommandRequest, item: LibraryItem, previous: LibraryItem | None
) -> list[Text]:
    """`previous` is the item that had this name before, if any."""
    services, hides_adult = request.services, request.scene.hides_adult
    compiled = await services.shelf.preset(item)
    context = services.settings.prompt.context_tokens
    found = await asyncio.to_thread(report, compiled, in_group=hides_adult, context_tokens=context)
    request.recent.kind, request.recent.preset = "", item.id
    lines = [*found.notes, *found.warnings]
    if previous:
        await _carry_over(request, previous, item)
        lines = [*await _losses(request, previous, item), *lines]
    elif older := await _predecessor(request, item):
        lines.append(Text("presets.update_offer", old=brief(older.name)))
    key = "presets.reimported" if previous else "presets.imported"
    heading = Text(key, name=brief(item.name), summary=found.summary)
    return [heading, *lines, *_next_step(await current_focus(request))]


def _next_step(focus: PresetView) -> list[Text]:
    """The first styles are right there, which saves a message before the first turn."""
    if not focus.styles:
        return [Text("presets.then_use", name=focus.item.name)]
    shown = enumerate(focus.styles[:STYLES_SHOWN], 1)
    names = [f"{n} {brief(focus.compiled.name_of(style), STYLE_COLUMNS)}" for n, style in shown]
    return [
        Text("presets.first_styles", names=names),
        Text("presets.then_pick", n=focus.suggestion),
    ]


async def accept_update(request: CommandRequest) -> Answer:
    word = request.args
    new = await pick_preset(request, word) if word else newest(await all_presets(request))
    if not (old := await _predecessor(request, new)):
        raise UserError("presets.no_update")
    moved = await _carry_over(request, old, new)
    request.recent.kind, request.recent.preset = "", new.id
    return [
        Text("presets.updated", old=brief(old.name), new=brief(new.name), n=moved),
        *await _losses(request, old, new),
        Text("presets.updated_hint", old=old.name),
    ]


async def _predecessor(request: CommandRequest, new: LibraryItem) -> LibraryItem | None:
    """Of several earlier versions: the one in use here, else the closest, else the latest."""
    shelf = request.services.shelf
    preset = (await shelf.preset(new)).preset
    ranked = []
    for item in await shelf.items("preset"):
        if item.id < new.id and (share := kinship((await shelf.preset(item)).preset, preset)):
            ranked.append(((item.id == request.scene.choices.preset, share, item.id), item))
    return max(ranked, key=lambda pair: pair[0])[1] if ranked else None


async def _carry_over(request: CommandRequest, old: LibraryItem, new: LibraryItem) -> int:
    """Move every scene's choices from one to the other. Returns how many scenes played the old."""
    services = request.services
    before, after = await services.shelf.preset(old), await services.shelf.preset(new)
    moved = 0
    async with services.db.transaction() as tx:
        for scene in await all_scenes(tx):
            choices = scene.choices
            plays_old = choices.preset == old.id
            # What a scene has set up in the new one is worth more than an old set-up that lay idle.
            is_free = plays_old or old.id == new.id or new.id not in choices.presets
            if old.id in choices.presets and is_free:
                chosen = choices.of(old.id)
                selection = carried_over(chosen.selection, before, after)
                choices = choices.with_preset_choices(
                    new.id, selection=selection, layout=chosen.layout
                )
            if plays_old:
                choices, moved = choices.but(preset=new.id), moved + 1
            if choices != scene.choices:
                await chats.set_choices(tx, scene.id, choices.as_stored())
    request.scene = await scene_by_id(services.db, request.scene.id) or request.scene
    return moved


async def _losses(request: CommandRequest, old: LibraryItem, new: LibraryItem) -> Sequence[Text]:
    shelf = request.services.shelf
    before, after = await shelf.preset(old), await shelf.preset(new)
    hidden = before.adult if request.scene.hides_adult else ()
    gone = [entry for entry in vanished(before, after) if entry.identifier not in hidden]
    lines = [Text("presets.vanished", names=some_of([e.name for e in gone], 3))] if gone else []
    style = request.scene.choices.of(old.id).selection.style
    if any(entry.identifier == style for entry in gone):
        lines.append(Text("presets.style_vanished"))
    return lines
