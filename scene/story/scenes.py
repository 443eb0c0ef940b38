"""Find a chat's scenes, and change what they have chosen."""

from dataclasses import dataclass, replace

from ...db import chats
from ...db.database import Database, DatabaseReader, Row
from ..ports import Chat
from .choices import SceneChoices


@dataclass(frozen=True)
class Scene:
    id: int
    chat_id: str
    chat_name: str
    is_group: bool
    admins_only: bool
    solo: str  # The player whose own scene it is, in a group.
    is_on: bool
    keeper: str
    choices: SceneChoices

    @property
    def is_shared(self) -> bool:
        return self.is_group and not self.solo

    @property
    def hides_adult(self) -> bool:
        return self.is_group and not self.choices.adult


def _scene(row: Row) -> Scene:
    flags = {key: bool(row[key]) for key in ("is_group", "admins_only", "is_on")}
    return Scene(**{**row, **flags, "choices": SceneChoices.model_validate_json(row["choices"])})


async def scene_by_id(db: DatabaseReader, scene_id: int) -> Scene | None:
    row = await chats.scene(db, scene_id)
    return _scene(row) if row else None


async def all_scenes(db: DatabaseReader, chat_id: str | None = None) -> list[Scene]:
    return [_scene(row) for row in await chats.scenes(db, chat_id)]


async def scene_for(db: Database, chat: Chat, player_id: str) -> Scene:
    """The scene that a player's words and commands go to. A new chat gets one."""
    while not (row := await chats.scene_of(db, chat.id, player_id)):
        async with db.transaction() as tx:
            await chats.add(tx, chat.id, chat.name, chat.is_group)
    return _scene(row)


async def choose(db: Database, scene: Scene, choices: SceneChoices) -> Scene:
    async with db.transaction() as tx:
        await chats.set_choices(tx, scene.id, choices.as_stored())
    return replace(scene, choices=choices)
