"""Begin a story, and keep or go back to a place in one."""

import asyncio
import secrets
from itertools import count

from ...db import saves, turns
from ...db.database import Transaction
from ...messages import Text
from ...preset_manager.draft import greetings
from ...preset_manager.inputs import PromptSetup
from ...tavern.chance import Chance
from ..reply import clean
from ..services import Services
from .assets import cast_of
from .scenes import Scene
from .turns import NO_CARD, Turn, TurnSnapshot, add, head_of


async def greetings_of(services: Services, scene: Scene) -> list[Turn]:
    """The card's usable greetings, each as the first turn of a story."""
    setup = (await cast_of(services, scene, secrets.token_hex(4))).setup
    return await asyncio.to_thread(_greetings, services, setup)


def _greetings(services: Services, setup: PromptSetup) -> list[Turn]:
    now, found = services.now(), []
    for stored, displayed in greetings(setup, now, Chance.seeded(secrets.randbits(32))):
        cleaned = clean(displayed, stored)
        if cleaned.text:
            details = TurnSnapshot(panels=cleaned.panels, seed=setup.seed)
            found.append(Turn(lines=1, reply=stored, shown=cleaned.text, details=details))
    return found


async def begin(
    services: Services, scene: Scene, takes: list[Turn], chosen: int = 0
) -> tuple[Turn, str]:
    """Start a story that opens with one of `takes`; `swipe` reaches the others.

    Returns its first turn, and the name of the save that keeps the old story, if there was one.
    """
    await services.director.overtake(scene)
    added: list[Turn] = []
    seed = secrets.token_hex(4)
    async with services.db.transaction() as tx:
        kept = await _keep_place(services, tx, scene)
        for take in takes or [Turn()]:
            move_id = added[0].move_id if added else 0
            known = {"seed": take.details.seed or seed, "card": scene.choices.card or NO_CARD}
            details = take.details.model_copy(update=known)
            take = take.but(move_id=move_id, details=details, at=services.now().timestamp())
            added.append(await add(tx, scene.id, take))
        await turns.point_at(tx, scene.id, added[chosen].id)
    return added[chosen], kept


async def greet_again(services: Services, scene: Scene) -> None:
    """A greeting that still waits for `on` follows a change of the player's name."""
    head = await head_of(services.db, scene.id)
    if scene.is_on or head is None or not head.reply or _has_progress(head):
        return
    takes = await greetings_of(services, scene)
    offered = await turns.takes(services.db, head.move_id)
    if head.details.card == scene.choices.card and len(takes) == len(offered):
        await begin(services, scene, takes, offered.index(head.id))


async def go_to(services: Services, scene: Scene, turn_id: int) -> str:
    """Returns the name of the save that keeps the place that is left, if it needs one."""
    await services.director.overtake(scene)
    async with services.db.transaction() as tx:
        kept = await _keep_place(services, tx, scene)
        await turns.point_at(tx, scene.id, turn_id)
    return kept


async def _keep_place(services: Services, tx: Transaction, scene: Scene) -> str:
    head = await head_of(tx, scene.id)
    if head is None or not _has_progress(head):
        return ""
    known = await saves.newest_first(tx, scene.id)
    if same := [save.name for save in known if save.turn_id == head.id]:
        return same[0]
    taken = {save.name for save in known}
    names = (Text("timeline.autosave", n=n).render(services.language) for n in count(1))
    name = next(name for name in names if name not in taken)
    await saves.put(tx, scene.id, name, head.id, services.now().timestamp())
    return name


def _has_progress(head: Turn) -> bool:
    return bool(head.depth or head.details.model or head.revises_id)
