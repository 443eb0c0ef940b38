"""Only an opened scene can be changed. Opening takes the chat's lock, then reads afresh."""

import asyncio
import json
from collections.abc import AsyncIterator, Callable
from contextlib import AbstractAsyncContextManager, asynccontextmanager
from dataclasses import replace
from weakref import WeakValueDictionary

from ...db import chats
from ...db.database import Database, DatabaseReader, Transaction
from ..active_chats import ActiveChats
from ..ports import Chat
from .choices import SceneChoices
from .saved_presets import default_preset, on_default
from .scenes import Scene, scene_by_id, scene_for

ChoicesChange = Callable[[SceneChoices], SceneChoices]


class OpenScene:
    """A scene under its chat's lock, and the only way to a transaction on it."""

    def __init__(self, db: Database, scene: Scene) -> None:
        self.db: DatabaseReader = db
        self.scene = scene
        self.is_closed = False
        self._database = db

    def transaction(self) -> AbstractAsyncContextManager[Transaction]:
        if self.is_closed:
            raise RuntimeError("the scene is no longer open")
        return self._database.transaction()

    async def choose(self, change: ChoicesChange) -> None:
        """`change` is applied to what is stored: a preset's update does not wait for our lock."""
        async with self.transaction() as tx:
            choices = change((await scene_by_id(tx, self.scene.id)).choices)
            await chats.set_choices(tx, self.scene.id, choices.as_stored())
        self.scene = replace(self.scene, choices=choices)

    async def shred(self) -> None:
        await self._database.shred()


class SceneOpener:
    """Opens scenes, for one holder at a time in each chat. Never open two at once."""

    def __init__(self, db: Database, active: ActiveChats) -> None:
        self._db = db
        self._active = active
        self._locks: WeakValueDictionary[str, asyncio.Lock] = WeakValueDictionary()

    @asynccontextmanager
    async def open(self, place: Scene | Chat, player_id: str = "") -> AsyncIterator[OpenScene]:
        """That scene, or the one that this player's words go to in that chat."""
        chat = place.chat if isinstance(place, Scene) else place
        async with self._locks.setdefault(chat.id, asyncio.Lock()):
            if isinstance(place, Scene):
                scene = await scene_by_id(self._db, place.id)
            else:
                scene = await self._found_or_made(chat, player_id)
            opened = OpenScene(self._db, scene)
            try:
                yield opened
            finally:
                opened.is_closed = True
                if opened.scene is not scene:
                    await self._active.refresh(self._db, chat.id)

    async def _found_or_made(self, chat: Chat, player_id: str) -> Scene:
        scene = await scene_for(self._db, chat, player_id)
        while scene is None or scene.chat.address != chat.address:
            async with self._db.transaction() as tx:
                await chats.put(tx, chat.id, chat.name, chat.is_group, json.dumps(chat.address))
                if scene is None and (made := await scene_for(tx, chat, player_id)):
                    start = on_default(
                        made.choices, await default_preset(tx), in_group=chat.is_group
                    )
                    await chats.set_choices(tx, made.id, start.as_stored())
            scene = await scene_for(self._db, chat, player_id)
        return scene
