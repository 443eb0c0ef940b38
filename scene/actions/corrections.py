"""Correct a summary or a pinned fact, by hand or with the model."""

from collections.abc import Awaitable
from dataclasses import dataclass

from ...db import memory
from ...db.memory import MemoryNote
from ...errors import UserError
from ...messages import Text
from ..agents.agents import Agents
from ..memory.indexing import index_note
from ..memory.memory import StoryMemory
from ..memory.summaries import MAX_SUMMARY_CHARS, summary_in, turns_as_text
from ..reply import escape_markers
from ..story.opening import OpenScene
from ..story.turns import append_turn, head_of
from ..turn.schedule import TurnScheduler
from .actor import Actor, SceneAccess
from .pins import MAX_PIN_CHARS
from .rights import Right


@dataclass(frozen=True)
class CorrectionActions:
    """Corrects notes. A correction is a step of the story, as `set` is: `undo` takes it back."""

    agents: Agents
    access: SceneAccess
    scheduler: TurnScheduler
    story_memory: StoryMemory

    async def edit(self, actor: Actor, note: MemoryNote, text: str) -> None:
        opened = actor.require(Right.PIN)
        if not (text := text.strip()):
            raise UserError("memory.edit_empty")
        if note.kind == "pin" and len(text) > MAX_PIN_CHARS:
            raise UserError("memory.pin_too_long", limit=MAX_PIN_CHARS)
        if len(text) > max(MAX_SUMMARY_CHARS, len(note.text)):
            raise UserError("memory.summary_too_long", limit=MAX_SUMMARY_CHARS)
        await self._store(actor, opened, note, await actor.vetted(text))

    async def start_rewrite(self, actor: Actor, note: MemoryNote, hint: str) -> Awaitable[str]:
        """Refuses at once. What it returns is slow, and is awaited once the scene is closed."""
        db, language = actor.require(Right.PIN).db, actor.env.language
        if note.kind == "pin":
            raise UserError("memory.pin_not_rewritten")
        hint, count = await actor.vetted(hint), note.depth - note.first_depth + 1
        turns = await memory.exchanges(db, actor.scene.id, note.first_depth - 1, count)
        inputs = {
            "turns": turns_as_text(turns, language),
            "summary": Text("memory.old_summary", summary=note.text).render(language),
            "hint": hint and Text("memory.wish", hint=hint).render(language),
        }
        await self.agents.admit(actor.payer)
        return self._rewrite(actor, note, inputs)

    async def _rewrite(self, asker: Actor, note: MemoryNote, inputs: dict[str, str]) -> str:
        answer = await self.agents.ask("resummariser", inputs, asker.payer)
        text = escape_markers(summary_in(answer.text))
        if answer.finish == "length" or not 0 < len(text) <= MAX_SUMMARY_CHARS:
            raise UserError("memory.rewrite_unusable")
        async with self.access.enter(asker.scene, asker.sender) as actor:
            opened = actor.require(Right.PIN)
            if note not in await memory.notes(opened.db, actor.scene.id, "summary"):
                raise UserError("memory.changed_meanwhile")
            await self._store(actor, opened, note, text)
        return text

    async def _store(self, actor: Actor, opened: OpenScene, note: MemoryNote, text: str) -> None:
        if text == note.text:
            return
        scene = actor.scene
        async with opened.transaction() as tx:
            # A turn that is being written needs the story's end to stay: then it is no step.
            if (head := await head_of(tx, scene.id)) and not self.scheduler.is_writing(scene):
                await append_turn(tx, scene.id, head.revised())
            note_id = await memory.add_correction(tx, scene.id, note, text)
            await index_note(tx, scene.id, note.kind, note_id, text)
        self.story_memory.catch_up(scene.id, actor.payer)
