"""Rename or delete one of a scene's stories."""

import asyncio
from contextlib import suppress
from dataclasses import dataclass

from zstandard import ZstdError

from ...db import deltas, passages, stories, story_erasure, tool_uses, traces
from ...db.database import DatabaseReader
from ...errors import UserError
from ..exports import ExportFolder, story_prefix
from ..memory.indexing import forget_note, passages_of
from ..story.opening import OpenScene
from ..story.shelf import MAX_NAME_CHARS, ListedStory
from ..turn.schedule import TurnScheduler
from .actor import Actor
from .rights import Right
from .stories import StoryActions

MOVES_A_TRANSACTION = 20  # So that a long story does not keep other chats from storing theirs.


@dataclass(frozen=True)
class ShelfActions:
    """Renames and deletes stories. In a group, only a story's own keeper may."""

    db: DatabaseReader
    stories: StoryActions
    scheduler: TurnScheduler
    exports: ExportFolder

    async def rename(self, actor: Actor, story: ListedStory, name: str) -> str:
        opened = _require_among(actor, story, story.keeper, story.stand_in)
        if len(name := " ".join(name.split())) > MAX_NAME_CHARS:
            raise UserError("stories.long_name", limit=MAX_NAME_CHARS)
        name = await actor.vetted(name)
        async with opened.transaction() as tx:
            await stories.rename(tx, story.id, name)
        return name

    def check_delete(self, actor: Actor, story: ListedStory) -> None:
        _require_among(actor, story, story.keeper)

    async def delete(self, actor: Actor, story: ListedStory) -> None:
        """If it is cut short, what is left is still listed, and can be deleted again."""
        opened, scene_id = _require_among(actor, story, story.keeper), actor.scene.id
        await self.exports.remove(story_prefix(scene_id, story.id))
        if story.is_current:
            await self.scheduler.cancel_turn(opened)
            if actor.scene.is_on:
                await self.stories.turn_off(actor)
        whole = {}
        for turn_id in await story_erasure.traces_built_on(self.db, scene_id, story.id):
            chain = await traces.chain(self.db, turn_id)
            with suppress(ZstdError):  # It could not be read before either.
                whole[turn_id] = await asyncio.to_thread(_compressed_alone, chain)
        async with opened.transaction() as tx:
            await story_erasure.detach(tx, scene_id, story.id, whole)
            if story.is_current:
                await tool_uses.clear(tx, scene_id)
        while moves := await story_erasure.last_moves(self.db, story.id, MOVES_A_TRANSACTION):
            indexed = await story_erasure.indexed_turns(self.db, moves)
            old = await asyncio.to_thread(passages_of, indexed)
            async with opened.transaction() as tx:
                await passages.unindex(tx, scene_id, old)
                for note in await story_erasure.notes(tx, scene_id, moves):
                    await forget_note(tx, scene_id, note)
                await story_erasure.delete_moves(tx, scene_id, story.id, moves)
        await opened.shred()


def _require_among(actor: Actor, story: ListedStory, *allowed: str) -> OpenScene:
    opened, is_theirs = actor.require(Right.RUN), actor.sender.id in allowed
    if actor.scene.is_shared and not (is_theirs or actor.may(Right.ERASE_OTHERS)):
        raise UserError("stories.not_yours", name=story.name)
    return opened


def _compressed_alone(chain: list[bytes]) -> bytes:
    return deltas.compress(deltas.decompress_chain(chain))
