"""The rolls of a turn: those that it is told of, and those that the narrator asks for."""

import re
from dataclasses import dataclass, field, replace
from hashlib import sha256
from random import SystemRandom

from ...db import posts, rolls
from ...db.database import DatabaseReader
from ...db.rolls import Roll
from ...messages import Language, Text
from ..dice import MAX_DICE, MAX_SIDES, label, roll
from ..reply import ToolCall, clean
from ..reply.markers import ROLL_SIGN, escape_rolls
from ..story.opening import SceneOpener
from ..story.state import as_text
from ..story.turns import turn_by_id
from .plan import TurnPlan

MAX_KEPT_ROLLS = 20  # Each retry may add some.
_SECRET_NAME = re.compile(r"(?<![A-Za-z0-9])[_＿]|__")  # What follows may be its value.


async def with_rolls(db: DatabaseReader, plan: TurnPlan) -> TurnPlan:
    """With the rolls that stand before the call: the players', and the narrator's earlier ones."""
    snapshot, before = plan.turn.snapshot, plan.before
    made = []
    if not plan.turn.revises_id:
        made = await rolls.untold(db, before.move_id, before.snapshot.last_roll)
    if made and not plan.job.posts:  # A retry. Rolls made since the reply are for the next move.
        last = (await turn_by_id(db, plan.head_id)).snapshot.last_roll
        made = [each for each in made if each.id <= last]
    kept = (await _EarlierTries.of(db, plan)).kept
    if not (lines := [each.line for each in (*made, *kept)]):
        return plan
    last = made[-1].id if made else snapshot.last_roll
    snapshot = replace(snapshot, rolls=(*snapshot.rolls, *lines), last_roll=last)
    note = Text("dice.note", rolls="\n".join(f"{ROLL_SIGN} {line}" for line in lines))
    ask = replace(plan.ask, notes=[*plan.ask.notes, note])
    return replace(plan, turn=replace(plan.turn, snapshot=snapshot), ask=ask)


@dataclass(frozen=True)
class _EarlierTries:
    """What the narrator has rolled already for the text that a turn writes."""

    after_move: int
    name: str
    words: str
    kept: list[Roll]  # The narrator's, from earlier tries with the same words.
    was_tried: bool

    @staticmethod
    async def of(db: DatabaseReader, plan: TurnPlan) -> "_EarlierTries":
        turn, after_move = plan.turn, plan.before.move_id or plan.turn.move_id
        name = f"{turn.depth}:{turn.revises_id or ''}"  # An opening, a reply, or more of one.
        said = plan.job.posts or await posts.of_move(db, turn.move_id)
        words = sha256("\n".join(sorted(post.text for post in said)).encode()).hexdigest()[:16]
        earlier = await rolls.of_narrator(db, after_move, name)
        kept = [each for each in earlier if each.words == words][:MAX_KEPT_ROLLS]
        is_retry = bool(turn.move_id) and turn.take is None
        return _EarlierTries(after_move, name, words, kept, is_retry or bool(earlier))


@dataclass
class NarratorDice:
    """Rolls for the model. Each roll is stored at once, since the turn may yet be lost."""

    opener: SceneOpener
    plan: TurnPlan
    language: Language
    lines: list[str] = field(default_factory=list)  # Of the rolls that are new in this try.
    _tries: _EarlierTries | None = None

    async def result(self, call: ToolCall) -> str:
        """What the model is told. Dice that an earlier try rolled fall as they did then."""
        # The formula is whichever parameter is one: models name it as they please.
        values = (call.parameters.get("dice"), *call.parameters.values())
        thrown = next(filter(None, (roll(as_text(each), SystemRandom()) for each in values)), None)
        if not thrown:
            return Text("tools.bad_dice", dice=MAX_DICE, sides=MAX_SIDES).render(self.language)
        async with self.opener.open(self.plan.scene) as opened:
            tries = self._tries = self._tries or await _EarlierTries.of(opened.db, self.plan)
            for kept in tries.kept:
                if kept.working.startswith(f"{thrown.formula}:"):
                    tries.kept.remove(kept)
                    return kept.line  # With whom and what it was for, which may differ now.
            line = self._line(call, thrown.working, is_marked=tries.was_tried)
            made = Roll(
                tries.after_move, line, thrown.working, passage=tries.name, words=tries.words
            )
            async with opened.transaction() as tx:
                await rolls.add(tx, self.plan.scene.id, made)
        self.lines.append(line)
        return thrown.working

    def without_copied_rolls(self, story: str) -> str:
        """Less the lines that only copy a true roll, which the table is shown anyway."""
        true = {_bare(line) for line in (*self.plan.turn.snapshot.rolls, *self.lines)}
        lines = [
            line
            for line in story.split("\n")
            if escape_rolls(line) == line or not any(_bare(line) in each for each in true)
        ]
        return "\n".join(lines).strip() if len(lines) <= story.count("\n") else story

    def _line(self, call: ToolCall, working: str, *, is_marked: bool) -> str:
        who, reason = (
            label(_SECRET_NAME.split(clean(as_text(call.parameters.get(name) or "")).text)[0])
            for name in ("who", "reason")
        )
        return Text(
            "dice.by_narrator",
            who=who and Text("dice.who", who=who),
            reason=Text("dice.reason", reason=reason or Text("dice.for_the_story")),
            working=working,
            mark=Text("dice.anew") if is_marked else "",
        ).render(self.language)


def _bare(line: str) -> str:
    return "".join(filter(str.isalnum, line))
