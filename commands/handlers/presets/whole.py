"""The commands about a preset as a whole."""

import asyncio
import json
from dataclasses import replace

from ....errors import UserError
from ....library.library import BUNDLED
from ....messages import Text
from ....preset_manager.export import export_preset
from ....preset_manager.labels import brief
from ....preset_manager.phrases import amount, some_of
from ....preset_manager.selection import EntrySelection, Layout
from ....preset_manager.survey import survey
from ....scene.outbox import Answer
from ....scene.ports import ChatFile
from ....scene.story.scenes import all_scenes
from ....unicode import folded
from ...exporting import hand_over
from ...naming import number_in
from ...request import CommandRequest
from .focus import active_preset, all_presets, current_focus, focus_on, if_idle, keep, pick_preset
from .styles import EVERYTHING, numbers_presets

_LAYOUTS: dict[str, Layout] = {
    "scene": "scene",
    "场景": "scene",
    "tavern": "tavern",
    "酒馆": "tavern",
}


async def status(request: CommandRequest) -> Answer:
    presets = await all_presets(request)
    focus = await focus_on(request, active_preset(request, presets), presets)
    selection = focus.selection
    found = await asyncio.to_thread(survey, focus.compiled, selection, focus.layout)
    styles = [brief(name) for name in focus.names_on] or Text("presets.no_style")
    lines = [
        Text("presets.status", name=focus.name, styles=styles),
        Text("presets.status_layout", layout=focus.layout, tokens=amount(found.tokens)),
    ]
    if selection.switches or selection.edits:
        switches, edits = len(selection.switches), len(selection.edits)
        lines.append(Text("presets.status_changes", switches=switches, edits=edits))
    if request.chat.is_group and focus.compiled.adult:
        key = "preset.adult_hidden" if selection.hide_adult else "presets.adult_allowed"
        lines.append(Text(key, n=len(focus.compiled.adult)))
    if found.left_out:
        lines.append(Text("preset.left_out", names=some_of([e.name for e in found.left_out])))
    if found.changing and focus.layout == "scene":
        key = "presets.status_moved" if selection.move_changing else "presets.status_changing"
        lines.append(Text(key, names=some_of([entry.name for entry in found.changing])))
    if not (browsed := await current_focus(request)).is_active:
        return [*lines, Text("presets.status_idle", name=browsed.name)]
    return [*lines, Text("presets.status_hint")]


async def clear(request: CommandRequest) -> Answer:
    if request.args and folded(request.args) not in EVERYTHING:
        raise UserError("presets.clear_usage")
    choices = request.scene.choices
    for preset in {choices.preset, BUNDLED} & choices.presets.keys():
        selection = replace(choices.of(preset).selection, style=None)
        changes = (
            {"selection": EntrySelection(), "layout": None}
            if request.args
            else {"selection": selection}
        )
        choices = choices.with_preset_choices(preset, **changes)
    await request.choose(choices.but(preset=BUNDLED))
    request.recent.kind, request.recent.preset = "", None
    return Text("presets.cleared_all" if request.args else "presets.cleared")


async def delete(request: CommandRequest) -> Answer:
    word, presets = request.args, await all_presets(request)
    is_name = any(folded(item.name) == folded(word) for item in presets)
    if not word or (number_in(word) is not None and not is_name and not _is_listed(request, word)):
        raise UserError("presets.delete_which")
    item = await pick_preset(request, word)
    if item.id == BUNDLED:
        raise UserError("presets.delete_bundled")
    users = sum(scene.choices.preset == item.id for scene in await all_scenes(request.services.db))
    await request.services.shelf.remove(item)
    return Text(
        "presets.deleted_in_use" if users else "presets.deleted", name=brief(item.name), n=users
    )


def _is_listed(request: CommandRequest, number: str) -> bool:
    """A bare number must never delete a preset that merely has it in its name."""
    return numbers_presets(request) and 1 <= (number_in(number) or 0) <= len(request.recent.keys)


async def layout(request: CommandRequest) -> Answer:
    focus = await current_focus(request)
    wanted = _LAYOUTS.get(folded(request.args))
    if wanted is None:
        if request.args:
            raise UserError("presets.no_such_layout", word=brief(request.args))
        other = "tavern" if focus.layout == "scene" else "scene"
        return Text("presets.layout_is", name=focus.name, layout=focus.layout, other=other)
    await request.choose(request.scene.choices.with_preset_choices(focus.item.id, layout=wanted))
    done = Text(f"presets.layout_{wanted}", name=focus.name)
    return [done, *(if_idle(focus) or [Text("presets.see_status")])]


async def export(request: CommandRequest) -> Answer:
    focus = await current_focus(request)
    if request.args:
        item = await pick_preset(request, request.args)
        focus = await focus_on(request, item, await all_presets(request))

    def written() -> bytes:
        raw = export_preset(focus.compiled, focus.selection)
        return json.dumps(raw, ensure_ascii=False, indent=4).encode()

    file = ChatFile(f"{focus.item.name}.json", await asyncio.to_thread(written))
    return [await hand_over(request, file), Text("presets.exported")]


async def move_changing(request: CommandRequest) -> Answer:
    focus, on = await current_focus(request), request.switch() is not False
    found = await asyncio.to_thread(survey, focus.compiled, focus.selection, focus.layout)
    if on and focus.layout != "scene":
        raise UserError("presets.cache_needs_scene")
    await keep(request, focus, replace(focus.selection, move_changing=on))
    if not on:
        return [Text("presets.cache_off"), *if_idle(focus)]
    key = "presets.cache_on" if found.changing else "presets.cache_nothing"
    return [Text(key, names=some_of([entry.name for entry in found.changing])), *if_idle(focus)]


async def allow_adult(request: CommandRequest) -> Answer:
    if not request.chat.is_group:
        return Text("presets.adult_private")
    on = request.switch()
    if on is not None:
        await request.choose(request.scene.choices.but(adult=on))
        request.recent.kind = ""
    return Text("presets.adult_on" if request.scene.choices.adult else "presets.adult_off")
