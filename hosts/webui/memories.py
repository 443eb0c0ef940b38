"""Read and correct the memory of the story that a chat is in."""

import asyncio
from collections.abc import Awaitable
from dataclasses import dataclass, field

from ...commands.words import shortened
from ...db import memory
from ...db.database import DatabaseReader
from ...db.memory import MemoryNote
from ...errors import UserError
from ...messages import Text
from ...scene.actions.corrections import CorrectionActions
from ...scene.memory.block import origin
from ...scene.tasks import BackgroundTasks
from .calls import ALL, RowSearch, Shown, changes, reads, still_there
from .chats import PageChats
from .slow_imports import PATIENCE_SECONDS


@dataclass(frozen=True)
class MemoryCalls:
    """A note is changed by the id of the version shown, so that no later one is overwritten."""

    db: DatabaseReader
    chats: PageChats
    corrections: CorrectionActions
    tasks: BackgroundTasks
    _rewrites: dict[int, asyncio.Task[Shown]] = field(default_factory=dict)

    @reads
    async def memories(self, scene: int, search: RowSearch = ALL) -> Shown:
        notes = await memory.listed(self.db, scene)
        return search.rows((n for n in notes if search.finds(n.text)), _row, {"recent": None})

    @changes
    async def edit_memory(self, scene: int, note: int, text: str) -> Shown:
        async with self.chats.request(scene) as request:
            await self.corrections.edit(request.actor, await self._note(scene, note), text)
        return {"answer": Text("webui.stored")}

    @changes
    async def rewrite_memory(self, scene: int, note: int, hint: str = "") -> Shown:
        """The host gives a call 10 seconds: while `is_busy`, the page asks `rewritten`."""
        async with self.chats.request(scene) as request:
            if note not in self._rewrites or self._rewrites[note].done():
                found = await self._note(scene, note)
                work = await self.corrections.start_rewrite(request.actor, found, hint)
                self._rewrites[note] = self.tasks.start(_outcome(work))
        return await self.rewritten(note)

    @reads
    async def rewritten(self, note: int) -> Shown:
        task = still_there(self._rewrites.get(note))
        await asyncio.wait([task], timeout=PATIENCE_SECONDS)
        if not task.done():
            return {"is_busy": True}
        self._rewrites.pop(note, None)
        return still_there(None if task.cancelled() else task.result())

    async def _note(self, scene: int, note_id: int) -> MemoryNote:
        for note in await memory.listed(self.db, scene):
            if note.id == note_id:
                return note
        raise UserError("memory.changed_meanwhile")


async def _outcome(rewrite: Awaitable[str]) -> Shown:
    try:
        await rewrite
    except UserError as error:
        return {"error": error.text}
    return {"answer": Text("webui.stored")}


def _row(note: MemoryNote) -> Shown:
    return {
        "id": note.id,
        "first_id": note.first_id,
        "name": origin(note),
        "notes": [Text("webui.edited") if note.corrects_id else "", shortened(note.text)],
        "text": note.text,
        "is_summary": note.kind == "summary",
    }
