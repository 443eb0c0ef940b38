"""Every random choice of a turn, so that a seed replays it."""

from collections.abc import Sequence
from random import Random
from typing import Self, TypeVar

T = TypeVar("T")


class Chance:
    """The source of a turn's random choices: seeded, or pinned to the first option."""

    def __init__(self, random: Random | None) -> None:
        self._random = random

    @classmethod
    def seeded(cls, seed: int | str) -> Self:
        return cls(Random(seed))

    @classmethod
    def first(cls) -> Self:
        """Pinned, as recorded cases are: the first option, the lowest face, any odds above 0."""
        return cls(None)

    def steady(self, key: str) -> "Chance":
        """A chance that depends on `key` alone, for choices that must hold from turn to turn."""
        return self if self._random is None else Chance.seeded(key.encode(errors="replace").hex())

    def pick(self, options: Sequence[T]) -> T:
        return options[0] if self._random is None else self._random.choice(options)

    def roll(self, sides: int) -> int:
        return 1 if self._random is None else self._random.randint(1, sides)

    def passes(self, percent: float) -> bool:
        return percent > 0 if self._random is None else self._random.random() * 100 < percent

    def draw(self, options: Sequence[T], weights: Sequence[float]) -> T:
        """One option, by weight. If none has any weight, the first."""
        weighted = [pair for pair in zip(options, weights, strict=True) if pair[1] > 0]
        if not weighted:
            return options[0]
        if self._random is None:
            return weighted[0][0]
        return self._random.choices(weighted, [weight for _, weight in weighted])[0][0]
