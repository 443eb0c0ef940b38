"""Roll dice."""

import re
import unicodedata

from ...errors import UserError
from ...messages import Text
from ...scene.actions.dice import WantedRoll, roll_dice
from ...scene.actions.rights import Right
from ...scene.outbox import Answer
from ...scene.reply.markers import WithTrueRolls
from ..command import CommandRequest, UnusableWords, command

DEFAULT_SIDES = 100  # As QQ's dice bots have it.

_TERM = r"(?:[0-9]*d(?:[0-9]+|%|(?![a-z]))|[0-9]+(?![0-9]*d))"
# It takes in what we cannot roll, as in 3d6*5 or 4d6k3, so that this is refused and not cut off.
_FORMULA = (
    rf"(?=[0-9]*d|[0-9]+(?:[ +#*-]|$)){_TERM}(?: ?[+-] ?{_TERM})*"
    r"(?: ?[-+*/×#<>=][!-~]*|[a-z0-9!^~.][!-~]*)?"
)
_FORMULA_FIRST = re.compile(rf"(?P<formula>{_FORMULA}|[-+(][!-~]+)(?P<reason>.*)", re.IGNORECASE)
_FORMULA_LAST = re.compile(r"(?P<reason>.*?)(?<![!-~])(?P<formula>[0-9]*d[0-9][ -~]*)", re.I)
_SIDES_LEFT_OUT = re.compile(r"d(?![0-9%])", re.IGNORECASE)
_SKILL = re.compile(r"([^0-9+#-]*)([0-9]{1,3})([^0-9+#-]*)")


class DiceCommands:
    """`roll` and `skill`. Neither calls a model."""

    @command("roll", "掷骰 骰子 骰 dice", Right.PLAY, "dice.about_roll")
    async def roll(self, request: CommandRequest) -> Answer:
        words = _plain(request.args)
        found = _FORMULA_FIRST.fullmatch(words) or _FORMULA_LAST.fullmatch(words)
        formula, reason = found.group("formula", "reason") if found else ("d", words)
        formula = f"d{formula}" if formula[0] in "+-" else formula
        formula = _SIDES_LEFT_OUT.sub(f"d{DEFAULT_SIDES}", formula)
        return await _answer(request, WantedRoll(formula, reason.lstrip(" ,")))

    @command("skill", "检定", Right.PLAY, "dice.about_skill")
    async def skill(self, request: CommandRequest) -> Answer:
        if not request.args:
            raise UserError("dice.no_skill")
        if not (found := _SKILL.fullmatch(_plain(request.args))):
            raise UnusableWords
        return await _answer(request, WantedRoll("1d100", f"{found[1]} {found[3]}", int(found[2])))


def _plain(words: str) -> str:
    return " ".join(unicodedata.normalize("NFKC", words).split())


async def _answer(request: CommandRequest, wanted: WantedRoll) -> Answer:
    if not (made := await roll_dice(request.actor, request.message.id, wanted)):
        return None
    shown = WithTrueRolls.of([made.line])
    return (shown, Text("dice.what_next")) if made.is_scenes_first else shown
