"""Pin a fact for the story to remember, and delete a pin or a summary."""

from ...db import memory
from ...db.memory import MemoryNote
from ...errors import UserError
from ..memory.indexing import forget_note, index_note
from .actor import Actor
from .rights import Right

MAX_PINS = 100
MAX_PIN_CHARS = 300


async def pin_fact(actor: Actor, text: str) -> None:
    opened, scene_id, text = actor.require(Right.PIN), actor.scene.id, await actor.vetted(text)
    if len(text) > MAX_PIN_CHARS:
        raise UserError("memory.pin_too_long", limit=MAX_PIN_CHARS)
    async with opened.transaction() as tx:
        pins = await memory.notes(tx, scene_id, "pin")
        if any(pin.text == text for pin in pins):
            return
        if len(pins) >= MAX_PINS:
            raise UserError("memory.too_many_pins", limit=MAX_PINS)
        await index_note(tx, scene_id, "pin", await memory.add_pin(tx, scene_id, text), text)


async def delete_note(actor: Actor, note: MemoryNote) -> None:
    async with actor.require(Right.UNPIN).transaction() as tx:
        for version in await memory.versions(tx, note):
            await forget_note(tx, actor.scene.id, version)
