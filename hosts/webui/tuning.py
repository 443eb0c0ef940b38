"""Tune a preset for a chat: its style, switches, texts and layout, and saving all that."""

import asyncio
from dataclasses import dataclass
from typing import Literal

from ...assembler.tokens import estimate
from ...commands.command import CommandRequest
from ...commands.handlers.presets.entries import set_switch
from ...commands.handlers.presets.saved import SavedPresetCommands, use_saved
from ...commands.handlers.presets.styles import StyleChoice, use_style
from ...commands.words import shortened
from ...errors import UserError
from ...messages import Text
from ...preset_manager.selection import Layout, never_sent
from ...scene.actions.own_texts import rewrite_entry
from ...scene.actions.tuning import set_layout
from ...scene.story.assets import AssetLoader
from ...scene.story.merging import is_untouched
from ...scene.story.preset_view import PresetView
from ...scene.story.saved_presets import followed, saved_presets
from ...scene.story.scenes import Scene
from ...tavern.preset import PresetEntry
from ...unicode import folded
from .calls import ALL, NAME_CHARS, RowSearch, Shown, changes, long_text, reads, still_there
from .chats import PageChats


@dataclass(frozen=True)
class TuningCalls:
    """One preset as one chat has tuned it, whether or not that chat plays it."""

    chats: PageChats
    assets: AssetLoader
    saved: SavedPresetCommands

    @reads
    async def preset(self, scene: int = 0, preset: int | None = None) -> Shown:
        place = await self.chats.scene(scene)
        view = await self.assets.view(place, await self.assets.preset(preset, place.choices.preset))
        saved = await followed(self.assets.db, place.choices) if view.is_active else None
        return {
            "id": view.item.id,
            "name": view.item.name,
            "is_active": view.is_active,
            "has_styles": bool(view.styles or view.styles_on),
            "layout": view.layout,
            "saved_as": saved.name if saved else "",
            "is_saved": bool(saved and is_untouched(place.choices, saved.choices)),
        }

    @reads
    async def entries(
        self, preset: int, kind: Literal["style", "switch"], scene: int = 0, search: RowSearch = ALL
    ) -> Shown:
        view = await self._view(await self.chats.scene(scene), preset)
        return await asyncio.to_thread(_entries, view, kind == "style", search)

    @reads
    async def entry(self, preset: int, key: str, scene: int = 0) -> Shown:
        view = await self._view(await self.chats.scene(scene), preset)
        entry = still_there(view.offered.get(key))
        return {
            **long_text(view.text_of(entry)),
            "is_edited": key in dict(view.selection.edits),
            "is_borrowed": entry == view.own_style,
        }

    @reads
    async def saved_presets(self, scene: int = 0, search: RowSearch = ALL) -> Shown:
        used = (await self.chats.scene(scene)).choices.tuned
        return search.rows(
            (each for each in await saved_presets(self.assets.db) if search.finds(each.name)),
            lambda each: {"id": each.id, "name": each.name, "on": each.id == used},
            {"newest": lambda each: -each.id, "name": lambda each: folded(each.name)},
        )

    @changes
    async def use_preset(self, scene: int, preset: int, key: str | None = None) -> Shown:
        """With the style of that key, if one is given."""
        async with self.chats.request(scene) as request:
            view = await self._view(request.scene, preset)
            style = None if key is None else still_there(view.offered.get(key))
            return self.chats.answered(await use_style(request, StyleChoice(view, style)))

    @changes
    async def switch_entry(self, scene: int, preset: int, key: str, on: bool) -> Shown:
        async with self.chats.request(scene) as request:
            view, entry = await self._entry(request, preset, key)
            return self.chats.answered(await set_switch(request, view, entry, on))

    @changes
    async def edit_entry(self, scene: int, preset: int, key: str, text: str | None) -> Shown:
        """None brings back the author's text."""
        async with self.chats.request(scene) as request:
            view, entry = await self._entry(request, preset, key)
            if entry == view.own_style:
                raise UserError("styles.is_borrowed", name=entry.name)
            await rewrite_entry(request.actor, view, entry, text)
        is_off = text and key not in view.switched_on
        return self.chats.answered(Text("webui.stored_off" if is_off else "webui.stored"))

    @changes
    async def set_layout(self, scene: int, preset: int, layout: Layout) -> Shown:
        async with self.chats.request(scene) as request:
            view = await self._view(request.scene, preset)
            await set_layout(request.actor, view, layout)
        return self.chats.answered(Text(f"presets.layout_{layout}", name=view.name))

    @changes
    async def save_preset(self, scene: int, preset: int, text: str, sure: bool = False) -> Shown:
        async with self.chats.request(scene, text.strip() + " confirm" * sure) as request:
            if not (await self._view(request.scene, preset)).is_active:
                raise UserError("webui.gone")
            answer = await self.saved.save(request)
        if isinstance(answer, Text) and answer.key == "saved.replace_sure":
            return {"question": Text("webui.replace_sure", **answer.values)}
        return self.chats.answered(answer)

    @changes
    async def use_saved(self, scene: int, name: str, sure: bool = False) -> Shown:
        async with self.chats.request(scene, name + " confirm" * sure) as request:
            answer = still_there(await use_saved(self.assets, request) or None)
        if answer[0].key == "saved.use_sure":
            return {"question": Text("webui.use_sure", name=name)}
        return self.chats.answered(answer)

    async def _view(self, scene: Scene, preset: int) -> PresetView:
        if (item := await self.assets.preset(preset)).id != preset:
            raise UserError("webui.gone")
        return await self.assets.view(scene, item)

    async def _entry(
        self, request: CommandRequest, preset: int, key: str
    ) -> tuple[PresetView, PresetEntry]:
        view = await self._view(request.scene, preset)
        return view, still_there(view.offered.get(key))


def _entries(view: PresetView, wants_styles: bool, search: RowSearch) -> Shown:
    styles = {style.identifier for style in (*view.styles, *view.styles_on)}
    skipped = never_sent(view.compiled, view.selection, view.layout)
    edits = dict(view.selection.edits)

    def row(entry: PresetEntry) -> Shown:
        key = entry.identifier
        marks = {
            "webui.one_of": key not in styles and view.compiled.siblings(key),
            "webui.edited": key in edits,
            "entries.unsent": key in skipped,
            "webui.found_in_text": not search.finds(entry.name),
        }
        size = Text("webui.tokens", tokens=estimate(view.text_of(entry)))
        return {
            "id": key,
            "name": shortened(entry.name, NAME_CHARS),
            "on": key in view.switched_on,
            "notes": [size, *(Text(mark) for mark, holds in marks.items() if holds)],
        }

    return search.rows(
        (
            entry
            for key, entry in view.offered.items()
            if (key in styles) == wants_styles and search.finds(entry.name, view.text_of(entry))
        ),
        row,
        {
            "authors": lambda entry: not search.finds(entry.name),
            "on_first": lambda entry: entry.identifier not in view.switched_on,
            "edited_first": lambda entry: entry.identifier not in edits,
            "largest": lambda entry: -estimate(view.text_of(entry)),
        },
    )
