"""The commands about a preset as a whole."""

import asyncio
import json
from dataclasses import dataclass, replace

from ....db.library import LibraryItem
from ....errors import UserError
from ....library.library import BUNDLED
from ....messages import Text
from ....preset_manager.export import ExportedTuning, export_preset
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
from ....scene.story.choices import SceneChoices
from ....scene.story.merging import is_untouched, lost_edits, tuned_part
from ....scene.story.preset_view import PresetView
from ....scene.story.saved_presets import default_preset, followed, saved_presets
from ....unicode import folded
from ...command import CommandRequest, UnusableWords, command
from ...words import CONFIRM_WORDS, is_whole_name, number_in
from ..items import ItemCommands
from .changes import idle_lines
from .choosing import EVERYTHING, browsed, chats_preset, if_idle, numbers_presets, pick_preset
from .own import delete_own
from .saved import delete_saved, find_saved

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
        layout = Text(f"presets.name_{view.layout}")
        lines = [
            Text("presets.status", name=view.name, styles=styles),
            Text("presets.status_layout", layout=layout, tokens=amount(found.tokens)),
        ]
        if selection.switches or selection.edits:
            changes = [
                Text(f"presets.status_{kind}", n=n)
                for kind, own in (("switches", selection.switches), ("edits", selection.edits))
                if (n := len(dict(own).keys() & view.compiled.preset.entries))
            ]
            lines += [Text("presets.status_changes", changes=changes)] if changes else []
            lines += [*idle_lines(view), Text("saved.see_changes")]
        if saved := await followed(self.assets.db, request.scene.choices):
            is_same = is_untouched(request.scene.choices, saved.choices)
            lines.append(
                Text("saved.status" if is_same else "saved.status_changed", name=saved.name)
            )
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
        words, own = folded(request.args).split(), request.scene.choices
        confirmed = bool(words) and words[-1] in CONFIRM_WORDS
        if (word := " ".join(words[: len(words) - confirmed])) and word not in EVERYTHING:
            raise UnusableWords
        view = await browsed(self.assets, request) if word else None
        kept = [saved.choices for saved in await saved_presets(self.assets.db)]
        if view and not confirmed and (lost := lost_edits(own, view.item.id, *kept)):
            return Text("saved.clear_sure", name=view.name, n=len(lost))
        style = own.own_style if view is None or view.is_active else None
        if style and not confirmed and all(each.own_style != style for each in kept):
            return Text("saved.clear_style_sure", name=style.name, how=f"{word} ".lstrip())
        await clear_preset(request.actor, view)
        if view and not view.is_active:
            return [Text("saved.reset", name=view.name), *if_idle(view)]
        request.session.kind, request.session.preset = "", None
        default = await default_preset(self.assets.db)
        if view is None:
            return Text("saved.cleared", name=default.name) if default else Text("presets.cleared")
        back = Text("saved.default_again", name=default.name) if default else None
        return [Text("saved.reset", name=view.name), back or Text("saved.bundled_back")]

    @command("preset delete", "删除", Right.BRING, "presets.about_delete")
    async def delete(self, request: CommandRequest) -> Answer:
        if not request.actor.may(Right.STOCK):
            return await self.items.delete(request, self._to_delete)
        answer = await delete_saved(self.assets, request) or await delete_own(self.assets, request)
        return answer or await self.items.delete(request, self._to_delete)

    @command("preset layout", "布局", Right.SET_UP, "presets.about_layout")
    async def layout(self, request: CommandRequest) -> Answer:
        view = await browsed(self.assets, request)
        if not request.args:
            order = ("scene", "tavern") if view.layout == "scene" else ("tavern", "scene")
            now, other = (Text(f"presets.name_{each}") for each in order)
            return Text("presets.layout_is", name=view.name, layout=now, other=other)
        for layout, chinese in _LAYOUTS.items():
            if folded(request.args) in (layout, chinese):
                await set_layout(request.actor, view, layout)
                done = Text(f"presets.layout_{layout}", name=view.name)
                return [done, *(if_idle(view) or [Text("presets.see_status")])]
        raise UserError("presets.no_such_layout", word=brief(request.args))

    @command("preset export", "导出", Right.INSPECT, "presets.about_export")
    async def export(self, request: CommandRequest) -> Answer:
        scene, item = request.scene, (await browsed(self.assets, request)).item
        if saved := await find_saved(self.assets, request.args):
            scene = replace(scene, choices=replace(saved.choices, adult=scene.choices.adult))
            item = await self.assets.preset(saved.choices.preset)
        elif request.args:
            item = await pick_preset(self.assets, request, request.args)
        view = await self.assets.view(scene, item)
        if not saved and view.is_active:
            saved = await followed(self.assets.db, scene.choices)
        name, tuning = item.name, _to_export(view, scene.choices)
        if tuning:  # Under the original's name, an import would take it for that one's new version.
            name = saved.name if saved else name
            if not name.endswith(Text("saved.own_name", name="").render(request.language)):
                name = Text("saved.own_name", name=name).render(request.language)

        def written() -> bytes:
            raw = export_preset(view.compiled, view.selection, tuning)
            return json.dumps(raw, ensure_ascii=False, indent=4).encode()

        file = ChatFile(f"{name}.json", await asyncio.to_thread(written))
        lines = [Text("presets.exported"), *([Text("saved.exported")] if tuning else [])]
        return [await self.outbox.hand_over(request.chat, file), *lines]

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


def _to_export(view: PresetView, own: SceneChoices) -> ExportedTuning | None:
    """None if the file is as its author made it."""
    if tuned_part(replace(own, preset=view.item.id)) == SceneChoices(preset=view.item.id):
        return None
    selection = view.selection
    return ExportedTuning(
        layout=view.layout,
        length=own.length,
        pov=own.pov,
        style=selection.style if selection.style in view.switched_on else None,
        move_changing=selection.move_changing or None,
        keep_order=selection.keep_order or None,
    )


def _changing(selection: EntrySelection, names: list[str]) -> Text:
    if selection.move_changing:
        return Text("presets.status_moved", names=some_of(names))
    if selection.keep_order:
        return Text("presets.status_changing", names=some_of(names))
    return Text("presets.status_will_move", names=some_of(names), turns=OPENING_TURNS)
