"""Put turns and notes into the keyword index, and take notes out again."""

import asyncio
from collections.abc import Sequence

from ...db import memory, passages
from ...db.database import Database, Transaction
from ...db.faults import StorageError
from ...db.memory import MemoryNote, NoteKind, TurnText
from ...db.passages import NewPassage, PassageKind
from ...db.turns import exists as turn_exists
from .passages import split_passages
from .terms import index_terms

TURNS_AT_ONCE = 50


async def index_turns(db: Database, scene_id: int) -> None:
    """If a damaged index is emptied meanwhile, or a backup restored, it starts again."""
    while True:
        generation = await db.file_generation()
        try:
            await _index_rest(db, scene_id, generation)
        except StorageError:
            if await db.file_generation() == generation:
                raise
        if await db.file_generation() == generation:
            return


async def _index_rest(db: Database, scene_id: int, generation: object) -> None:
    depth = await passages.indexed_depth(db, scene_id)
    if depth < 0 and await passages.unindexed_notes(db, scene_id):
        async with db.transaction() as tx:
            for kind, note_id, text in await passages.unindexed_notes(tx, scene_id):
                await index_note(tx, scene_id, kind, note_id, text)
    while turns := await memory.exchanges(db, scene_id, depth, TURNS_AT_ONCE):
        if new := await asyncio.to_thread(passages_of, turns):
            async with db.transaction() as tx:
                if not await turn_exists(tx, turns[-1].turn_id):  # It was erased meanwhile.
                    return
                await passages.add(tx, scene_id, new)
                if await db.file_generation() != generation:  # Earlier turns may be missing now.
                    raise StorageError("storage.mended")
        if len(turns) < TURNS_AT_ONCE:
            return
        depth = turns[-1].depth


async def index_note(
    tx: Transaction, scene_id: int, kind: NoteKind, note_id: int, text: str
) -> None:
    await passages.add(tx, scene_id, _cut(kind, note_id, text))


async def forget_note(tx: Transaction, scene_id: int, note: MemoryNote) -> None:
    if await memory.blank_note(tx, note.id):
        await passages.unindex(tx, scene_id, _cut(note.kind, note.id, note.text))


def passages_of(turns: Sequence[TurnText]) -> list[NewPassage]:
    new = []
    for turn in turns:
        new += _cut("input", turn.turn_id, turn.input) + _cut("reply", turn.turn_id, turn.reply)
    return new


def _cut(kind: PassageKind, owner_id: int, text: str) -> list[NewPassage]:
    return [
        NewPassage(kind, owner_id, start, stop, index_terms(text[start:stop]))
        for start, stop in split_passages(text)
    ]
