"""Keep a place in a story, go back to one, and erase stories."""

from dataclasses import dataclass, field, replace
from itertools import count

from ...db import chats, memory, players, saves, stories, turns
from ...db.database import DatabaseReader
from ...db.saves import Save
from ...errors import UserError
from ...tavern.chatlog import ChatLogLines
from ..exports import ExportFolder, story_prefix
from ..memory.memory import StoryMemory
from ..story.assets import AssetLoader
from ..story.logs import LogProgress, store_log
from ..story.scenes import Scene, all_scenes, scene_by_id
from ..story.shelf import ListedStory
from ..story.text import reader_between_turns
from ..story.timeline import autosave, keep_place
from ..story.turns import Turn, end_story_at, last_turn, turn_by_id
from ..turn.schedule import TurnScheduler
from .actor import Actor
from .rights import Right
from .stories import StoryActions

MAX_SAVE_NAME = 30
MAX_SAVES = 500
MAX_PLAYER_SAVES = 20  # In a group each has their own count, so that none can use up another's.
LOG_NAME_CHARS = 24


@dataclass
class ErasedContents:
    """All that `forget` would erase."""

    scenes: list[Scene]
    stories: int = 0
    saves: list[str] = field(default_factory=list)
    pins: int = 0
    players: list[str] = field(default_factory=list)


@dataclass(frozen=True)
class SaveActions:
    """Makes, loads and erases saves."""

    db: DatabaseReader
    assets: AssetLoader
    stories: StoryActions
    scheduler: TurnScheduler
    memory: StoryMemory
    exports: ExportFolder

    async def save(self, actor: Actor, name: str) -> tuple[bool, str]:
        """Whether it replaced one with that name, and the save that now keeps that one's place."""
        opened, scene = actor.require(Right.SAVE), actor.scene
        head = await last_turn(self.db, scene.id)
        known = {save.name: save for save in await saves.newest_first(self.db, scene.id)}
        if len(name) > MAX_SAVE_NAME:
            raise UserError("timeline.long_name", limit=MAX_SAVE_NAME)
        owner = actor.sender.id
        own = [each for each, save in known.items() if save.owner == owner or not scene.is_shared]
        if name in known and name not in own and not actor.may(Right.ERASE_OTHERS):
            if known[name].turn_id == head.id:
                return False, ""
            raise UserError("timeline.name_taken", name=name)
        limit = MAX_SAVES if actor.may(Right.OVERRULE) else MAX_PLAYER_SAVES
        if name not in known and len(own) >= limit:
            raise UserError("timeline.too_many_saves", limit=limit)
        async with opened.transaction() as tx:
            await saves.put(tx, scene.id, name, head.id, actor.env.now().timestamp(), owner)
            # An earlier place in this story can still be reached without a save.
            if name not in known or await turns.is_on_path(tx, known[name].turn_id):
                return name in known, ""
            return True, await autosave(tx, scene, known[name].turn_id, actor.env)

    async def delete(self, actor: Actor, save: Save) -> None:
        """An automatic one belongs to the keeper of its story."""
        opened = actor.require(Right.SAVE)
        owner = save.owner or (await stories.of_turn(self.db, save.turn_id))["keeper"]
        if actor.scene.is_shared and owner != actor.sender.id and not actor.may(Right.ERASE_OTHERS):
            raise UserError("timeline.not_your_save", name=save.name)
        async with opened.transaction() as tx:
            await saves.remove(tx, actor.scene.id, save.name)

    async def load(self, actor: Actor, save: Save) -> tuple[Turn, list[str]]:
        """Returns the saved turn, and the saves that keep the places that were left."""
        opened, turn = actor.require(Right.SET_UP), await turn_by_id(self.db, save.turn_id)
        await self.scheduler.cancel_turn(opened)
        async with opened.transaction() as tx:
            kept = [await keep_place(tx, actor.scene, actor.env)]
            # The save's own story may have been left further on, and will no longer end there.
            end = await turn_by_id(tx, (await stories.of_turn(tx, turn.id))["head_id"])
            if end.id != turn.id and end.has_progress:
                kept.append(await autosave(tx, actor.scene, end.id, actor.env))
            await end_story_at(tx, actor.scene.id, turn)
        await self._play_on(actor, turn)
        return turn, [name for name in dict.fromkeys(kept) if name not in ("", save.name)]

    async def resume(self, actor: Actor, story: ListedStory) -> Turn:
        """Go to where a story was left. The one that is left for it needs no save."""
        opened, turn = actor.require(Right.SET_UP), await turn_by_id(self.db, story.head_id)
        if not story.is_current:
            await self.scheduler.cancel_turn(opened)
            async with opened.transaction() as tx:
                await end_story_at(tx, actor.scene.id, turn)
        await self._play_on(actor, turn)
        return turn

    async def _play_on(self, actor: Actor, turn: Turn) -> None:
        if (cards := turn.snapshot.cards) is not None:
            await actor.require(Right.SET_UP).choose(lambda choices: replace(choices, cards=cards))
        await self.stories.turn_on(actor)
        self.memory.catch_up(actor.scene.id, actor.payer)

    async def import_log(
        self, actor: Actor, name: str, log: ChatLogLines, progress: LogProgress
    ) -> Save:
        opened, scene, now = actor.require(Right.STOCK), actor.scene, actor.env.now()
        if not log:
            raise UserError("timeline.empty_log")
        taken = {save.name for save in await saves.newest_first(self.db, scene.id)}
        stem = name[:LOG_NAME_CHARS].strip()
        names = (f"{stem}-{n}" if n > 1 else stem for n in count(1))
        name = next(name for name in names if name not in taken)
        setup = (await self.assets.load(scene)).setup
        last_id = await store_log(opened, log, reader_between_turns(setup, now), progress)
        last = await turn_by_id(self.db, last_id)
        async with opened.transaction() as tx:
            await saves.put(tx, scene.id, name, last.id, now.timestamp())
            await stories.rename(tx, (await stories.of_turn(tx, last.id))["id"], name)
        return Save(name, last.id, last.depth, now.timestamp())

    async def to_erase(self, actor: Actor, *, solo_too: bool) -> ErasedContents:
        scene = actor.scene
        solo_too = solo_too and scene.chat.is_group
        actor.require(Right.ERASE_OTHERS if solo_too else Right.ERASE)
        if scene.is_shared and not actor.may(Right.ERASE_OTHERS):
            keepers = await stories.keepers_of_played(self.db, scene.id)
            if keepers - {actor.sender.id}:
                raise UserError("timeline.others_stories")
        found = ErasedContents(await all_scenes(self.db, scene.chat.id) if solo_too else [scene])
        for each in found.scenes:
            found.stories += await stories.count_played(self.db, each.id)
            found.saves += [save.name for save in await saves.newest_first(self.db, each.id)]
            found.pins += len(await memory.notes(self.db, each.id, "pin"))
            found.players += [seat.player.name for seat in await players.seats(self.db, each.id)]
        return found

    async def erase(self, actor: Actor, *, solo_too: bool) -> None:
        erased = (await self.to_erase(actor, solo_too=solo_too)).scenes
        opened = actor.require(Right.ERASE)
        for scene in erased:
            await self.exports.remove(story_prefix(scene.id))
        for scene in erased:
            opened.scene = scene
            await self.scheduler.cancel_turn(opened)
        async with opened.transaction() as tx:
            for scene in erased:
                choices = replace((await scene_by_id(tx, scene.id)).choices, note="")
                await chats.erase_scene(tx, scene.id, choices.as_stored())
            await players.erase_unseated(tx, actor.scene.chat.id)
        opened.scene = replace(opened.scene, is_on=False)
        await opened.shred()
