"""Begin a story, and leave one without losing the place."""

import secrets
from collections.abc import Sequence
from dataclasses import replace
from datetime import datetime
from itertools import count

from ...db import saves
from ...db.database import Transaction
from ...messages import Text
from ...settings import Environment
from .scenes import Scene
from .turns import Turn, add_turn, end_story_at, head_of


async def begin_story(
    tx: Transaction, scene: Scene, takes: Sequence[Turn], chosen: int, now: datetime
) -> Turn:
    """Start a story that opens with one of `takes`; `swipe` reaches the others."""
    added: list[Turn] = []
    seed = takes[0].snapshot.seed or secrets.token_hex(4)
    for take in takes:
        snapshot = replace(take.snapshot, seed=seed, cards=scene.choices.cards)
        move_id = added[0].move_id if added else 0
        take = replace(take, move_id=move_id, snapshot=snapshot, at=now.timestamp())
        added.append(await add_turn(tx, scene.id, take))
    await end_story_at(tx, scene.id, added[chosen])
    return added[chosen]


async def keep_place(tx: Transaction, scene: Scene, env: Environment) -> str:
    """The name of a save at the story's end, made if need be; empty if nothing was played."""
    head = await head_of(tx, scene.id)
    return await autosave(tx, scene, head.id, env) if head and head.has_progress else ""


async def autosave(tx: Transaction, scene: Scene, turn_id: int, env: Environment) -> str:
    known = await saves.newest_first(tx, scene.id)
    if same := [save.name for save in known if save.turn_id == turn_id]:
        return same[0]
    taken = {save.name for save in known}
    names = (Text("timeline.autosave", n=n).render(env.language) for n in count(1))
    name = next(name for name in names if name not in taken)
    await saves.put(tx, scene.id, name, turn_id, env.now().timestamp())
    return name
