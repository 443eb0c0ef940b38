"""Keep a place in a story, go back to one, and erase stories."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import count
from pathlib import Path

from ...db import chats, players, saves
from ...db.database import DatabaseReader
from ...db.saves import Save
from ...errors import UserError
from ...tavern.chatlog import ChatLogLine
from ..memory.memory import StoryMemory
from ..story.assets import AssetLoader
from ..story.logs import store_log
from ..story.scenes import Scene, all_scenes, scene_by_id
from ..story.text import reader_between_turns
from ..story.timeline import keep_place
from ..story.turns import Turn, end_story_at, last_turn, turn_by_id
from ..turn.schedule import TurnScheduler
from .actor import Actor
from .rights import Right
from .stories import StoryActions

MAX_SAVE_NAME = 30
MAX_SAVES = 500
LOG_NAME_CHARS = 24


@dataclass(frozen=True)
class SaveActions:
    """Makes, loads and erases saves."""

    db: DatabaseReader
    assets: AssetLoader
    stories: StoryActions
    scheduler: TurnScheduler
    memory: StoryMemory
    exports: Path

    async def save(self, actor: Actor, name: str) -> bool:
        """True if it took the place of one with that name."""
        opened, scene = actor.require(Right.SAVE), actor.scene
        head = await last_turn(self.db, scene.id)
        known = {save.name: save for save in await saves.newest_first(self.db, scene.id)}
        if len(name) > MAX_SAVE_NAME:
            raise UserError("timeline.long_name", limit=MAX_SAVE_NAME)
        if name in known and known[name].turn_id != head.id and not actor.may(Right.OVERRULE):
            raise UserError("timeline.name_taken", name=name)
        if name not in known and len(known) >= MAX_SAVES:
            raise UserError("timeline.too_many_saves", limit=MAX_SAVES)
        async with opened.transaction() as tx:
            await saves.put(tx, scene.id, name, head.id, actor.env.now().timestamp())
        return name in known

    async def load(self, actor: Actor, save: Save) -> tuple[Turn, str]:
        """Returns the saved turn, and the save that keeps the place that was left."""
        opened, turn = actor.require(Right.RUN), await turn_by_id(self.db, save.turn_id)
        await self.scheduler.cancel_turn(opened)
        async with opened.transaction() as tx:
            kept = await keep_place(tx, actor.scene, actor.env)
            await end_story_at(tx, actor.scene.id, turn)
        if (cards := turn.snapshot.cards) is not None:
            await opened.choose(lambda choices: replace(choices, cards=cards))
        await self.stories.turn_on(actor)
        self.memory.catch_up(actor.scene.id, actor.payer)
        return turn, kept

    async def import_log(self, actor: Actor, name: str, log: Sequence[ChatLogLine]) -> Save:
        opened, scene, now = actor.require(Right.STOCK), actor.scene, actor.env.now()
        if not log:
            raise UserError("timeline.empty_log")
        taken = {save.name for save in await saves.newest_first(self.db, scene.id)}
        stem = name[:LOG_NAME_CHARS].strip()
        names = (f"{stem}-{n}" if n > 1 else stem for n in count(1))
        name = next(name for name in names if name not in taken)
        setup = (await self.assets.load(scene)).setup
        last = await store_log(opened, log, reader_between_turns(setup, now))
        async with opened.transaction() as tx:
            await saves.put(tx, scene.id, name, last.id, now.timestamp())
        return Save(name, last.id, last.depth, now.timestamp())

    async def to_erase(self, actor: Actor) -> list[Scene]:
        scene = actor.scene
        # While none is on, any member counts as the keeper.
        is_anothers = scene.is_shared and not scene.is_on and scene.keeper != actor.sender.id
        actor.require(Right.ERASE_OTHERS if is_anothers else Right.ERASE)
        everything = scene.is_shared and actor.may(Right.ERASE_OTHERS)
        return await all_scenes(self.db, scene.chat.id) if everything else [scene]

    async def erase(self, actor: Actor) -> None:
        opened, erased = actor.require(Right.ERASE), await self.to_erase(actor)
        for scene in erased:
            opened.scene = scene
            await self.scheduler.cancel_turn(opened)
        async with opened.transaction() as tx:
            for scene in erased:
                choices = replace((await scene_by_id(tx, scene.id)).choices, note="")
                await chats.erase_scene(tx, scene.id)
                await chats.add_scene(tx, scene.chat.id, scene.solo, choices.as_stored())
            await players.erase_unseated(tx, actor.scene.chat.id)
        opened.scene = replace(opened.scene, is_on=False)
        await opened.shred()
        for scene in erased:
            for path in self.exports.glob(f"scene-story{scene.id}-*"):
                path.unlink()
