"""The library page: the imported files, and what each chat has chosen among them."""

import asyncio
from typing import Any

from ...assembler.tokens import estimate
from ...commands.handlers.presets.entries import is_offered, switched_on
from ...commands.handlers.presets.focus import (
    PresetView,
    active_preset,
    all_presets,
    focus_on,
    keep,
)
from ...commands.request import CommandRequest, Rank, SenderSession
from ...commands.shortening import shortened
from ...errors import UserError
from ...messages import Text
from ...scene.ports import Chat, IncomingMessage, Sender
from ...scene.services import Services
from ...scene.story.choices import SceneChoices
from ...scene.story.scenes import Scene, all_scenes, scene_by_id
from ...tavern.preset import PresetEntry

# The host passes on at most 512 KiB and 20,000 values in one answer.
MAX_ROWS = 800
MAX_TEXT_CHARS = 60_000
NAME_CHARS = 60

NO_SCENE = Scene(0, "", "", False, False, "", False, "", SceneChoices())
OWNER = Sender("webui:owner", "", is_operator=True)


async def library(
    services: Services, scene: int | None = None, preset: int | None = None
) -> dict[str, Any]:
    scenes = sorted(await all_scenes(services.db), key=lambda s: (not s.is_on, -s.id))[:MAX_ROWS]
    shown = next((s for s in scenes if s.id == scene), scenes[0] if scenes else NO_SCENE)
    request = as_owner(services, shown)
    focus = await _focus(request, preset)
    choices = shown.choices
    cards = await services.shelf.items("card")
    has_card = any(card.id == choices.card for card in cards)
    return {
        "scene": shown.id if scenes else None,
        "scenes": [{"id": s.id, "name": scene_name(s)} for s in scenes],
        "preset": focus.item.id,
        "presets": [{"id": item.id, "name": item.name} for item in await all_presets(request)],
        "can_use": bool(scenes) and not focus.is_active,
        "hint": _hint(shown, focus),
        **await asyncio.to_thread(_entries, focus),
        "cards": [
            {"id": 0, "name": Text("webui.no_card"), "on": not has_card},
            *({"id": card.id, "name": card.name, "on": card.id == choices.card} for card in cards),
        ][:MAX_ROWS],
        "lorebooks": [
            {"id": book.id, "name": book.name, "on": book.id in choices.lorebooks}
            for book in await services.shelf.items("lorebook")
        ][:MAX_ROWS],
    }


async def entry(services: Services, preset: int, key: str, scene: int = 0) -> dict[str, Any]:
    request = as_owner(services, await scene_by_id(services.db, scene) or NO_SCENE)
    focus = await _focus(request, preset)
    text = dict(focus.selection.edits).get(key, _offered(focus, key).content)
    return {"text": clipped(text)}


async def choose(
    services: Services, scene: int, preset: int, kind: str, key: str, on: bool
) -> dict[str, Any]:
    async with services.lock((await _scene(services, scene)).chat_id):
        request = as_owner(services, await _scene(services, scene))  # As it is under the lock.
        focus, choices = await _focus(request, preset), request.scene.choices
        if focus.item.id != preset:
            raise UserError("webui.gone")
        if kind == "switch":
            switch = _offered(focus, key).identifier
            await keep(request, focus, focus.selection.with_switch(focus.compiled, switch, on))
        elif kind == "card":
            await request.choose(choices.but(card=int(key) or None))
        elif kind == "lorebook":
            await request.choose(choices.with_lorebook(int(key), on))
        else:
            if kind == "style":
                style = _offered(focus, key).identifier
                await keep(request, focus, focus.selection.with_style(focus.compiled, style))
            await request.choose(request.scene.choices.but(preset=preset))
    return {}


def as_owner(services: Services, scene: Scene) -> CommandRequest:
    """What the commands need in order to act on a scene, so that a page does as they do."""
    message = IncomingMessage("", Chat(scene.chat_id, scene.chat_name, scene.is_group), OWNER, "")
    return CommandRequest(services, message, scene, Rank.OPERATOR, "", SenderSession())


def scene_name(scene: Scene) -> Text:
    kind = "solo" if scene.solo else "group" if scene.is_group else "private"
    name = f"{shortened(scene.chat_name)} {scene.chat_id.rpartition(':')[2]}".strip()
    return Text(f"webui.scene_{kind}", name=name, player=scene.solo.rpartition(":")[2])


def clipped(text: str) -> Text | str:
    if len(text) <= MAX_TEXT_CHARS:
        return text
    return Text("webui.clipped", text=text[:MAX_TEXT_CHARS], rest=len(text) - MAX_TEXT_CHARS)


async def _scene(services: Services, scene_id: int) -> Scene:
    if scene := await scene_by_id(services.db, scene_id):
        return scene
    raise UserError("webui.gone")


async def _focus(request: CommandRequest, preset: int | None) -> PresetView:
    presets = await all_presets(request)
    item = next((item for item in presets if item.id == preset), active_preset(request, presets))
    return await focus_on(request, item, presets)


def _offered(focus: PresetView, key: str) -> PresetEntry:
    found = focus.compiled.preset.entries.get(key)
    if found and is_offered(focus, found):
        return found
    raise UserError("webui.gone")


def _entries(focus: PresetView) -> dict[str, Any]:
    on, edits = switched_on(focus), dict(focus.selection.edits)
    styles = {style.identifier for style in (*focus.styles, *focus.styles_on)}
    offered = [e for e in focus.compiled.preset.entries.values() if is_offered(focus, e)]
    rows: dict[str, Any] = {"styles": [], "switches": []}
    for found in offered[:MAX_ROWS]:
        key = found.identifier
        is_grouped = key not in styles and focus.compiled.siblings(key)
        note = Text(
            "webui.one_of" if is_grouped else "webui.tokens",
            tokens=estimate(edits.get(key, found.content)),
        )
        row = {"id": key, "name": shortened(found.name, NAME_CHARS), "on": key in on, "note": note}
        rows["styles" if key in styles else "switches"].append(row)
    return rows


def _hint(scene: Scene, focus: PresetView) -> Text:
    if scene is NO_SCENE:
        return Text("webui.no_chats")
    if not focus.is_active:
        return Text("webui.idle")
    return Text("webui.playing" if scene.is_on else "webui.ready")
