"""The commands about a preset as a whole."""

import asyncio
import json
from dataclasses import dataclass

from ....db.library import LibraryItem
from ....errors import UserError
from ....library.library import BUNDLED
from ....messages import Text
from ....preset_manager.export import export_preset
from ....preset_manager.labels import brief
from ....preset_manager.mechanisms import whole_names
from ....preset_manager.phrases import amount, some_of
from ....preset_manager.scene_layout.caching import OPENING_TURNS
from ....preset_manager.selection import EntrySelection, Layout
from ....preset_manager.survey import survey
from ....scene.actions.options import allow_adult
from ....scene.actions.rights import Right
from ....scene.actions.tuning import clear_preset, move_changing_entries, set_layout
from ....scene.outbox import Answer, Outbox
from ....scene.ports import ChatFile
from ....scene.story.assets import AssetLoader
from ....unicode import folded
from ...command import CommandRequest, UnusableWords, command
from ...words import is_whole_name, number_in
from ..items import ItemCommands
from .choosing import EVERYTHING, browsed, chats_preset, if_idle, numbers_presets, pick_preset
from .own import delete_own

_LAYOUTS: dict[Layout, str] = {"scene": "场景", "tavern": "酒馆"}


@dataclass(frozen=True)
class PresetCommands:
    """The `preset` commands about a preset as a whole."""

    assets: AssetLoader
    items: ItemCommands
    outbox: Outbox

    @command("preset status", "状态", Right.LOOK, "presets.about_status")
    async def status(self, request: CommandRequest) -> Answer:
        view = await chats_preset(self.assets, request)
        selection = view.selection
        found = await asyncio.to_thread(survey, view.compiled, selection, view.layout)
        styles = [brief(name) for name in view.names_on] or Text("presets.no_style")
        lines = [
            Text("presets.status", name=view.name, styles=styles),
            Text("presets.status_layout", layout=view.layout, tokens=amount(found.tokens)),
        ]
        if selection.switches or selection.edits:
            switches, edits = len(selection.switches), len(selection.edits)
            lines.append(Text("presets.status_changes", switches=switches, edits=edits))
        if request.chat.is_group and view.compiled.adult:
            key = "preset.adult_hidden" if selection.hide_adult else "presets.adult_allowed"
            lines.append(Text(key, n=len(view.compiled.adult)))
        if found.left_out:
            lines.append(
                Text("preset.left_out", names=whole_names([e.name for e in found.left_out]))
            )
        if found.changing and view.layout == "scene":
            lines.append(_changing(selection, [entry.name for entry in found.changing]))
        if not (other := await browsed(self.assets, request)).is_active:
            return [*lines, Text("presets.status_idle", name=other.name)]
        return [*lines, Text("presets.status_hint")]

    @command("preset clear", "清除", Right.SET_UP, "presets.about_clear")
    async def clear(self, request: CommandRequest) -> Answer:
        if request.args and folded(request.args) not in EVERYTHING:
            raise UnusableWords
        await clear_preset(request.actor, everything=bool(request.args))
        request.session.kind, request.session.preset = "", None
        return Text("presets.cleared_all" if request.args else "presets.cleared")

    @command("preset delete", "删除", Right.STOCK, "presets.about_delete")
    async def delete(self, request: CommandRequest) -> Answer:
        if answer := await delete_own(self.assets, request):
            return answer
        return await self.items.delete(request, "preset", self._to_delete)

    @command("preset layout", "布局", Right.SET_UP, "presets.about_layout")
    async def layout(self, request: CommandRequest) -> Answer:
        view = await browsed(self.assets, request)
        if not request.args:
            other = "tavern" if view.layout == "scene" else "scene"
            return Text("presets.layout_is", name=view.name, layout=view.layout, other=other)
        for layout, chinese in _LAYOUTS.items():
            if folded(request.args) in (layout, chinese):
                await set_layout(request.actor, view, layout)
                done = Text(f"presets.layout_{layout}", name=view.name)
                return [done, *(if_idle(view) or [Text("presets.see_status")])]
        raise UserError("presets.no_such_layout", word=brief(request.args))

    @command("preset export", "导出", Right.INSPECT, "presets.about_export")
    async def export(self, request: CommandRequest) -> Answer:
        view = await browsed(self.assets, request)
        if request.args:
            item = await pick_preset(self.assets, request, request.args)
            view = await self.assets.view(request.scene, item)

        def written() -> bytes:
            raw = export_preset(view.compiled, view.selection)
            return json.dumps(raw, ensure_ascii=False, indent=4).encode()

        file = ChatFile(f"{view.item.name}.json", await asyncio.to_thread(written))
        return [await self.outbox.hand_over(request.chat, file), Text("presets.exported")]

    @command("preset cache", "缓存", Right.SET_UP, "presets.about_cache")
    async def move_changing(self, request: CommandRequest) -> Answer:
        view, on = await browsed(self.assets, request), request.switch() is not False
        found = await asyncio.to_thread(survey, view.compiled, view.selection, view.layout)
        await move_changing_entries(request.actor, view, on)
        if not on:
            return [Text("presets.cache_off"), *if_idle(view)]
        key = "presets.cache_on" if found.changing else "presets.cache_nothing"
        return [Text(key, names=some_of([entry.name for entry in found.changing])), *if_idle(view)]

    @command("preset adult", "成人", Right.CONFIGURE, "presets.about_adult")
    async def adult(self, request: CommandRequest) -> Answer:
        on = request.switch()
        if not request.chat.is_group:
            return Text("presets.adult_private")
        if on is not None:
            await allow_adult(request.actor, on)
            request.session.kind = ""
        return Text("presets.adult_on" if request.scene.choices.adult else "presets.adult_off")

    async def _to_delete(self, request: CommandRequest) -> LibraryItem:
        """A bare number must never mean a preset that merely has it in its name."""
        word, session, number = request.args, request.session, number_in(request.args)
        is_name = any(is_whole_name(item.name, word) for item in await self.assets.presets())
        is_listed = numbers_presets(session) and 1 <= (number or 0) <= len(session.keys)
        if not word or not (number is None or is_name or is_listed):
            raise UserError("presets.delete_which")
        if (item := await pick_preset(self.assets, request, word)).id == BUNDLED:
            raise UserError("presets.delete_bundled")
        return item


def _changing(selection: EntrySelection, names: list[str]) -> Text:
    if selection.move_changing:
        return Text("presets.status_moved", names=some_of(names))
    if selection.keep_order:
        return Text("presets.status_changing", names=some_of(names))
    return Text("presets.status_will_move", names=some_of(names), turns=OPENING_TURNS)
