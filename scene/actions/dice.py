"""A player's roll."""

from dataclasses import dataclass
from random import SystemRandom

from ...db import rolls
from ...db.rolls import Roll
from ...errors import LastingRefusal, UserError
from ...messages import Text
from ..dice import MAX_DICE, MAX_SIDES, label, roll, verdict
from ..story.turns import last_turn
from .actor import Actor
from .rights import Right

MAX_OWN_ROLLS = 10  # In one round, since the narrator is told of each.
MAX_ROUND_ROLLS = 40


@dataclass(frozen=True)
class WantedRoll:
    """What a player asks to roll."""

    formula: str
    reason: str
    skill: int | None = None  # Of a check: the most that succeeds.


@dataclass(frozen=True)
class MadeRoll:
    """A roll as the table reads it."""

    line: str
    is_scenes_first: bool


async def roll_dice(actor: Actor, message_id: str, wanted: WantedRoll) -> MadeRoll | None:
    """Roll, and keep the result for the next round. None if the message was delivered before."""
    opened, sender = actor.require(Right.PLAY, playing=True), actor.sender
    db, scene = opened.db, opened.scene
    if await rolls.is_known(db, scene.id, message_id):
        return None
    reason, head = label(await actor.vetted(wanted.reason)), await last_turn(db, scene.id)
    waiting = await rolls.untold(db, head.move_id, head.snapshot.last_roll)
    number = 1 + sum(each.player_id == sender.id for each in waiting)
    if number > MAX_OWN_ROLLS or len(waiting) >= MAX_ROUND_ROLLS:
        raise LastingRefusal("dice.enough")
    if not (thrown := roll(wanted.formula, SystemRandom())):
        raise UserError("dice.unusable", dice=MAX_DICE, sides=MAX_SIDES)
    is_first = not await rolls.any_by_players(db, scene.id)
    async with opened.transaction() as tx:
        line = Text(
            "dice.by_player",
            name=(await actor.take_seat(tx)).name.replace("🎲", ""),
            reason=reason and Text("dice.reason", reason=reason),
            working=thrown.working,
            check="" if wanted.skill is None else verdict(thrown.total, wanted.skill),
            mark=Text("dice.again", number=number) if number > 1 else "",
        ).render(actor.env.language)
        made = Roll(head.move_id, line, thrown.working, sender.id, message_id)
        await rolls.add(tx, scene.id, made)
    return MadeRoll(line, is_first)
