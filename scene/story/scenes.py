"""Read a chat's scenes. To change one, open it: see `opening.py`."""

import asyncio
import json
from dataclasses import dataclass, field

from ...db import chats
from ...db.database import DatabaseReader, Row
from ...errors import UserError
from ..ports import Chat
from .choices import CHOICES_JSON, SceneChoices

PARSED_AT_ONCE = 100  # Scenes, before other work gets the event loop.


@dataclass(frozen=True)
class Scene:
    """Where stories are played: a chat's shared scene, or one player's own in a group."""

    id: int
    chat: Chat
    admins_only: bool = False
    solo: str = ""  # The player whose own scene it is.
    is_on: bool = False
    keeper: str = ""
    choices: SceneChoices = field(default_factory=SceneChoices)
    keeper_seen_at: float = 0
    players_edit: bool = False
    turned_on_at: float = 0

    @property
    def is_shared(self) -> bool:
        return self.chat.is_group and not self.solo

    @property
    def hides_adult(self) -> bool:
        return self.chat.is_group and not self.choices.adult


def _scene(row: Row) -> Scene:
    chat = Chat(row["chat_id"], row["name"], bool(row["is_group"]), json.loads(row["address"]))
    choices = CHOICES_JSON.validate_json(row["choices"])
    admins_only, is_on = bool(row["admins_only"]), bool(row["is_on"])
    table = row["keeper_seen_at"], bool(row["players_edit"]), row["turned_on_at"]
    return Scene(row["id"], chat, admins_only, row["solo"], is_on, row["keeper"], choices, *table)


async def scene_by_id(db: DatabaseReader, scene_id: int) -> Scene:
    if row := await chats.scene(db, scene_id):
        return _scene(row)
    raise UserError("scene.gone")


async def scene_for(db: DatabaseReader, chat: Chat, player_id: str) -> Scene | None:
    """The scene that a player's words and commands go to; None in a new chat."""
    row = await chats.scene_of(db, chat.id, player_id)
    return _scene(row) if row else None


async def all_scenes(db: DatabaseReader, chat_id: str | None = None) -> list[Scene]:
    return await _scenes(await chats.scenes(db, chat_id))


async def scenes_mentioning(db: DatabaseReader, text: str) -> list[Scene]:
    """A first sieve: those with this text, such as an id or a field's name, in their choices."""
    return await _scenes(await chats.scenes_mentioning(db, text))


async def scenes_knowing(db: DatabaseReader, player_id: str) -> list[Scene]:
    """Those of the chats in which this player has a name."""
    return await _scenes(await chats.scenes_knowing(db, player_id))


async def _scenes(rows: list[Row]) -> list[Scene]:
    scenes = []
    for row in rows:
        scenes.append(_scene(row))
        if not len(scenes) % PARSED_AT_ONCE:
            await asyncio.sleep(0)
    return scenes
