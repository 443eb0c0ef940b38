"""Honest dice: the program rolls them, and the table sees each one."""

import re
from random import Random

from ...unicode import folded

MAX_DICE = 100
MAX_SIDES = 1_000
MAX_FORMULA_CHARS = 40

_TERM = r"(?:[0-9]*d[0-9]+|[0-9]+)"
_FORMULA = re.compile(rf"{_TERM}(?:[+-]{_TERM})*")


def roll(formula: str, chance: Random) -> str | None:
    """`2d6+3` gives `2d6+3: [4, 2]+3 = 9`. None if it is no formula, or is past a limit."""
    formula = re.sub(r" ?([+-]) ?", r"\1", folded(formula)).replace("d%", "d100")
    if len(formula) > MAX_FORMULA_CHARS or not _FORMULA.fullmatch(formula) or "d" not in formula:
        return None
    total, dice, working = 0, 0, ""
    for sign, count, sides, constant in re.findall(r"([+-]?)(?:(\d*)d(\d+)|(\d+))", formula):
        if constant:
            value, shown = int(constant), constant
        else:
            dice += (count := int(count or 1))
            if not (count >= 1 and dice <= MAX_DICE and 1 <= int(sides) <= MAX_SIDES):
                return None
            faces = [chance.randint(1, int(sides)) for _ in range(count)]
            value, shown = sum(faces), str(faces)
        total += -value if sign == "-" else value
        working += sign + shown
    return f"{formula}: {working} = {total}"
