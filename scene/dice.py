"""Roll a formula, and word the result. Nothing here does I/O."""

import re
from dataclasses import dataclass
from random import Random

import regex

from ..messages import Text
from ..unicode import folded
from .reply import escape_markers

MAX_DICE = 100
MAX_SIDES = 1_000
MAX_FORMULA_CHARS = 40
MAX_FACES_CHARS = 100  # More would fill a phone's screen, and the prompt.
MAX_LABEL_CHARS = 30

_TERM = r"(?:[0-9]*d[0-9]+|[0-9]+)"
_FORMULA = re.compile(rf"{_TERM}(?:[+-]{_TERM})*")
_NOT_IN_A_LABEL = regex.compile(r"[🎲\p{Ps}\p{Pe}\p{Pi}\p{Pf}\p{C}\"＂<>:：=＝]")


@dataclass(frozen=True)
class Thrown:
    """Dice as they fell."""

    formula: str
    faces: str
    total: int

    @property
    def working(self) -> str:
        """As in `2d6+3: [4, 2]+3 = 9`."""
        faces = self.faces if len(self.faces) <= MAX_FACES_CHARS else "[…]"
        return f"{self.formula}: {faces} = {self.total}"


def roll(formula: str, chance: Random) -> Thrown | None:
    """None if it is no formula, or is past a limit."""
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
    return Thrown(re.sub(r"(?<![0-9])d", "1d", formula), working, total)


def label(words: str) -> str:
    """A name or a reason as one short line, which cannot close its quotes or hold a result."""
    plain = " ".join(_NOT_IN_A_LABEL.sub(" ", words).split())
    return escape_markers(plain)[:MAX_LABEL_CHARS].strip()


def verdict(total: int, skill: int) -> Text:
    """A percentile check, graded as the 7th edition of Call of Cthulhu does."""
    grades = {
        "critical": total == 1,
        "fumble": total >= (96 if skill < 50 else 100),
        "extreme": total <= skill // 5,
        "hard": total <= skill // 2,
        "success": total <= skill,
    }
    grade = next((name for name, holds in grades.items() if holds), "failure")
    return Text("dice.check", skill=skill, grade=Text(f"dice.grade_{grade}"))
