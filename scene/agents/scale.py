"""Correct the token estimate by what providers report."""

from dataclasses import dataclass
from math import ceil

from ...db import usage
from ...db.database import DatabaseReader
from .calls import ModelRoute

MIN_SAMPLE_TOKENS = 500  # In less, a provider's own framing outweighs the text.
# Outside this, a report is not a count of the whole prompt: some leave out the cached part.
PLAUSIBLE = (0.4, 3.0)
DAMPING = 0.3
STEP = 0.1


@dataclass(frozen=True)
class TokenScale:
    """How many tokens a model counts for each that we estimate.

    `ratio` follows its reports, and `applied` is what the budget uses.
    Each change of `applied` may move the start of the history and so spoil the provider's cache.
    It therefore keeps still until the ratio is above it, or two steps below.
    """

    ratio: float = 1.0
    applied: float = 1.0

    def after(self, estimated: int, reported: int) -> "TokenScale":
        lowest, highest = PLAUSIBLE
        if estimated < MIN_SAMPLE_TOKENS or not lowest <= reported / estimated <= highest:
            return self
        ratio = self.ratio + DAMPING * (reported / estimated - self.ratio)
        if self.applied - 2 * STEP < ratio <= self.applied + STEP / 5:
            return TokenScale(ratio, self.applied)
        return TokenScale(ratio, round(ceil(ratio / STEP) * STEP, 2))


async def learnt_scale(db: DatabaseReader, route: ModelRoute) -> TokenScale:
    return TokenScale(*await usage.scale(db, route.task, route.model) or ())
