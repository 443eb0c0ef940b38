"""Usage in figures, for `/scene usage` and the WebUI."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import date

from ...db import usage
from ...db.database import Reader
from ...settings import Price

PRICED_TOKENS = 1_000_000


@dataclass
class Figure:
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

    def add(self, part: usage.Sum, price: Price | None) -> None:
        self.calls += part.calls
        self.failures += part.failures
        self.prompt_tokens += part.prompt_tokens
        self.completion_tokens += part.completion_tokens
        if price:
            cost = part.prompt_tokens * price.input + part.completion_tokens * price.output
            self.money = (self.money or 0) + cost / PRICED_TOKENS
        else:
            self.unpriced_tokens += part.prompt_tokens + part.completion_tokens


async def figures(
    db: Reader,
    prices: Sequence[Price],
    *,
    by: usage.Grouping,
    since: date,
    chat_id: str | None = None,
) -> list[Figure]:
    """For one chat, or all. Days come newest first, and anything else largest first."""
    price_of = {price.model.strip().casefold(): price for price in prices}
    found: dict[str, Figure] = {}
    for part in await usage.sums(db, by, since.isoformat(), chat_id):
        figure = found.setdefault(part.key, Figure(part.key, part.name))
        figure.add(part, price_of.get(part.model.casefold()))
    return sorted(found.values(), key=lambda f: f.key if by == "day" else f.tokens, reverse=True)
