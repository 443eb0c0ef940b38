"""The library page: the imported files, and what each chat has chosen among them."""

import asyncio
from base64 import b64decode
from collections.abc import Callable, Collection
from dataclasses import dataclass, field
from itertools import islice
from typing import Any, TypeVar

from ...assembler.tokens import estimate
from ...commands.command import CommandRequest, SenderSession
from ...commands.handlers.cards import CardCommands
from ...commands.handlers.importing import ImportCommands
from ...commands.handlers.lore import switch_book
from ...commands.handlers.presets.entries import set_switch
from ...commands.handlers.presets.styles import StyleChoice, use_style
from ...commands.words import shortened
from ...db.database import DatabaseReader
from ...db.library import ItemKind, LibraryItem
from ...errors import UserError
from ...library.library import Library
from ...messages import Text
from ...preset_manager.selection import never_sent
from ...scene.actions.actor import SceneAccess
from ...scene.outbox import Outbox, written
from ...scene.ports import Chat, ChatFile, IncomingMessage, Sender
from ...scene.story.assets import AssetLoader
from ...scene.story.preset_view import PresetView
from ...scene.story.scenes import Scene, all_scenes, scene_by_id
from ...tavern.files import check_size
from .slow_imports import SlowImport

# The host passes on at most 512 KiB and 20,000 values in one answer.
MAX_ROWS = 800
MAX_TEXT_CHARS = 60_000
NAME_CHARS = 60

NO_SCENE = Scene(0, Chat(""))
OWNER = Sender("webui:owner", "", is_operator=True, is_in_chat=False)


class BrowserUpload:
    """Puts a file from the browser together: the host takes only 64 KiB a call.

    One at a time: a new one takes the place of one left unfinished.
    """

    def __init__(self) -> None:
        self._file = ("", 0)
        self._received = bytearray()

    def add(self, name: str, size: int, offset: int, data: str) -> bytes | None:
        """The whole file, once this piece is its last."""
        check_size(size)
        if offset == 0:
            self._file, self._received = (name, size), bytearray()
        if (self._file, len(self._received)) != ((name, size), offset):
            raise UserError("webui.interrupted")
        self._received += b64decode(data)
        if len(self._received) < size:
            return None
        whole, self._received = bytes(self._received), bytearray()
        return whole


@dataclass
class LibraryPage:
    """The calls behind the library page. Each change is made, and answered, as its command's is."""

    db: DatabaseReader
    library: Library
    access: SceneAccess
    assets: AssetLoader
    outbox: Outbox
    cards: CardCommands
    imports: ImportCommands
    _upload: BrowserUpload = field(default_factory=BrowserUpload)
    _import: SlowImport | None = None

    async def view(self, scene: int | None = None, preset: int | None = None) -> dict[str, Any]:
        scenes = sorted(await all_scenes(self.db), key=lambda s: (not s.is_on, -s.id))[:MAX_ROWS]
        shown = next((s for s in scenes if s.id == scene), scenes[0] if scenes else NO_SCENE)
        choices = shown.choices
        view = await self.assets.view(shown, await self.assets.preset(preset, choices.preset))
        cards = _ticked(await self._offered(shown, "card"), choices.cards)
        no_card = {"id": 0, "name": Text("webui.no_card"), "on": not any(c["on"] for c in cards)}
        hint = "idle" if not view.is_active else "playing" if shown.is_on else "ready"
        return {
            "scene": shown.id if scenes else None,
            "scenes": [{"id": s.id, "name": scene_name(s)} for s in scenes],
            "preset": view.item.id,
            "presets": _ticked(await self.assets.presets(), ()),
            "can_use": bool(scenes) and not view.is_active,
            "hint": Text(f"webui.{hint if scenes else 'no_chats'}"),
            **await asyncio.to_thread(_entries, view),
            "cards": [no_card, *cards],
            "lorebooks": _ticked(await self._offered(shown, "lorebook"), choices.lorebooks),
        }

    async def entry(self, preset: int, key: str, scene: int = 0) -> dict[str, Any]:
        view = await self.assets.view(await self._scene(scene), await self.assets.preset(preset))
        return {"text": clipped(view.text_of(_still_there(view.offered.get(key))))}

    async def choose(
        self, scene: int, preset: int, kind: str, key: str, on: bool
    ) -> dict[str, Any]:
        place = _still_there(next((s for s in await all_scenes(self.db) if s.id == scene), None))
        async with self.access.enter(place, OWNER) as actor:
            request = CommandRequest(actor, IncomingMessage("", place.chat, OWNER, ""))
            if kind == "lorebook":
                answer = await switch_book(request, await self._item("lorebook", key), on)
            elif kind == "card":
                if int(key):
                    answer = await self.cards.use_card(request, await self._item("card", key))
                else:
                    answer = await self.cards.clear(request)
                if actor.scene.is_on:  # Its players must hear that their story is another.
                    self.outbox.say(actor.scene.chat, answer)
            else:
                presets = {item.id: item for item in await self.assets.presets()}
                view = await self.assets.view(actor.scene, _still_there(presets.get(preset)))
                entry = None if kind == "preset" else _still_there(view.offered.get(key))
                if entry and kind == "switch":
                    answer = await set_switch(request, view, entry, on)
                else:
                    answer = await use_style(request, StyleChoice(view, entry))
        return {"answer": written(answer, actor.env.language)}

    async def upload(
        self, name: str, size: int, offset: int, data: str, scene: int = 0
    ) -> dict[str, Any]:
        if self._import and offset == size > 0:  # The page asks how far it is.
            return await self._import.answer()
        if (whole := self._upload.add(name, size, offset, data)) is None:
            return {}
        file, session, shown = ChatFile(name, whole), SenderSession(), await self._scene(scene)

        async def take(progress: Callable[[int, int], None]) -> dict[str, Any]:
            report = await self.imports.take(OWNER, shown, session, file, progress)
            return {"report": report, "preset": session.preset}

        self._import = SlowImport(self.outbox.background, take)
        return await self._import.answer()

    async def _scene(self, scene_id: int) -> Scene:
        return await scene_by_id(self.db, scene_id) if scene_id else NO_SCENE

    async def _offered(self, scene: Scene, kind: ItemKind) -> list[LibraryItem]:
        return [i for i in await self.library.items(kind) if not (i.is_adult and scene.hides_adult)]

    async def _item(self, kind: ItemKind, key: str) -> LibraryItem:
        return _still_there({str(i.id): i for i in await self.library.items(kind)}.get(key))


def scene_name(scene: Scene) -> Text:
    kind = "solo" if scene.solo else "group" if scene.chat.is_group else "private"
    name = f"{shortened(scene.chat.name)} {scene.chat.id.rpartition(':')[2]}".strip()
    return Text(f"webui.scene_{kind}", name=name, player=scene.solo.rpartition(":")[2])


def clipped(text: str) -> Text | str:
    if len(text) <= MAX_TEXT_CHARS:
        return text
    return Text("webui.clipped", text=text[:MAX_TEXT_CHARS], rest=len(text) - MAX_TEXT_CHARS)


T = TypeVar("T")


def _still_there(found: T | None) -> T:
    if found is None:
        raise UserError("webui.gone")
    return found


def _ticked(items: list[LibraryItem], on: Collection[int]) -> list[dict[str, Any]]:
    return [{"id": item.id, "name": item.name, "on": item.id in on} for item in items[:MAX_ROWS]]


def _entries(view: PresetView) -> dict[str, Any]:
    styles = {style.identifier for style in (*view.styles, *view.styles_on)}
    skipped = never_sent(view.compiled, view.selection, view.layout)
    rows: dict[str, Any] = {"styles": [], "switches": []}
    for key, entry in islice(view.offered.items(), MAX_ROWS):
        is_grouped = key not in styles and view.compiled.siblings(key)
        tokens = estimate(view.text_of(entry))
        note = Text("webui.one_of" if is_grouped else "webui.tokens", tokens=tokens)
        note = Text("entries.unsent") if key in skipped else note
        name = shortened(entry.name, NAME_CHARS)
        row = {"id": key, "name": name, "on": key in view.switched_on, "note": note}
        rows["styles" if key in styles else "switches"].append(row)
    return rows
