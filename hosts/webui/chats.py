"""Which chat a page is about, and the owner's way into it."""

import asyncio
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from dataclasses import dataclass
from datetime import datetime

from ...commands.command import CommandRequest
from ...db import overview
from ...db.database import DatabaseReader, Row
from ...messages import Text
from ...scene.actions.actor import SceneAccess
from ...scene.outbox import Answer, written
from ...scene.ports import Chat, IncomingMessage, Sender
from ...scene.story.scenes import Scene, scene_by_id
from ...settings import Environment
from ...unicode import folded
from .calls import ALL, RowSearch, Shown, reads

NO_SCENE = Scene(0, Chat(""))
OWNER = Sender("webui:owner", "", is_operator=True, is_in_chat=False)


@dataclass
class PageChats:
    """Finds and names chats. A page's frame can store nothing, so the choice is kept here."""

    db: DatabaseReader
    access: SceneAccess
    env: Environment
    _chosen: int = 0

    @reads
    async def chat(self, scene: int = 0) -> Shown:
        """The chat asked for, else the last one asked for, else the only one. Never a guess."""
        rows = await overview.scenes(self.db, scene or self._chosen or None)
        if len(rows) != 1:
            return {"id": 0, "name": Text("webui.pick_chat")}
        self._chosen = rows[0]["scene_id"]
        return self._row(rows[0])

    @reads
    async def chats(self, search: RowSearch = ALL) -> Shown:
        rows = await overview.scenes(self.db)
        return await asyncio.to_thread(
            search.rows,
            (row for row in rows if search.finds(*names_in(row))),
            self._row,
            {"recent": None, "name": lambda row: folded(row["name"])},
        )

    async def scene(self, scene_id: int) -> Scene:
        return await scene_by_id(self.db, scene_id) if scene_id else NO_SCENE

    @asynccontextmanager
    async def request(self, scene_id: int, args: str = "") -> AsyncIterator[CommandRequest]:
        """As if an operator had sent a command there."""
        scene = await scene_by_id(self.db, scene_id)
        async with self.access.enter(scene, OWNER) as actor:
            yield CommandRequest(actor, IncomingMessage("", scene.chat, OWNER, ""), args)

    def answered(self, answer: Answer) -> Shown:
        return {"answer": written(answer, self.env.language)}

    def when(self, at: float | None) -> str:
        return f"{datetime.fromtimestamp(at, self.env.now().tzinfo):%Y-%m-%d %H:%M}" if at else ""

    def _row(self, row: Row) -> Shown:
        notes = [Text("webui.is_on" if row["is_on"] else "webui.is_off"), self.when(row["at"])]
        return {"id": row["scene_id"], "name": scene_name(row), "notes": notes}


def with_number(name: str, key: str) -> str:
    """A chat's or a player's name, and the QQ number that tells it from its namesakes."""
    number = key.rpartition(":")[2]
    return number if name in ("", key, number) else f"{name} ({number})"


def scene_name(row: Row) -> Text:
    kind = "solo" if row["solo"] else "group" if row["is_group"] else "private"
    name, player = with_number(row["name"], row["chat_id"]), with_number(row["player"], row["solo"])
    return Text(f"webui.scene_{kind}", name=name, player=player)


def names_in(row: Row) -> list[str]:
    return [row[key] for key in ("name", "chat_id", "player", "solo")]
