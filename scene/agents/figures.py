"""Usage in figures, for `/scene usage` and the WebUI."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import date

from ...db import usage
from ...db.database import DatabaseReader
from ...settings import ModelPrice

PRICED_TOKENS = 1_000_000


@dataclass(frozen=True)
class UsageFigure:
    """The calls, tokens and money of one day, chat, player, agent or model."""

    key: str
    name: str
    calls: int = 0
    failures: int = 0
    prompt_tokens: int = 0
    completion_tokens: int = 0
    money: float | None = None  # None if no model in it has a price.
    unpriced_tokens: int = 0  # Those that `money` leaves out.

    @property
    def tokens(self) -> int:
        return self.prompt_tokens + self.completion_tokens

    def __add__(self, other: "UsageFigure") -> "UsageFigure":
        priced = [figure.money for figure in (self, other) if figure.money is not None]
        return UsageFigure(
            self.key,
            self.name,
            self.calls + other.calls,
            self.failures + other.failures,
            self.prompt_tokens + other.prompt_tokens,
            self.completion_tokens + other.completion_tokens,
            sum(priced) if priced else None,
            self.unpriced_tokens + other.unpriced_tokens,
        )


async def figures(
    db: DatabaseReader,
    prices: Sequence[ModelPrice],
    *,
    by: usage.Grouping,
    since: date,
    chat_id: str | None = None,
) -> list[UsageFigure]:
    """For one chat, or all. Days come newest first, and anything else largest first."""
    price_of = {price.model.strip().casefold(): price for price in prices}
    found: dict[str, UsageFigure] = {}
    sums = await usage.sums(db, by, since.isoformat(), chat_id)
    for key, name, model, calls, failures, sent, got in sums:
        price = price_of.get(model.casefold())
        money = (sent * price.input + got * price.output) / PRICED_TOKENS if price else None
        unpriced = 0 if price else sent + got
        figure = UsageFigure(key, name, calls, failures, sent, got, money, unpriced)
        found[key] = found[key] + figure if key in found else figure
    return sorted(found.values(), key=lambda f: f.key if by == "day" else f.tokens, reverse=True)
