"""Usage in figures, for `/scene usage` and the WebUI."""

from dataclasses import dataclass
from datetime import date

from ...db import usage
from ...db.database import DatabaseReader
from ..ports import EMBEDDING
from .prices import Pricing


@dataclass(frozen=True)
class UsageFigure:
    """The calls, tokens and money of one day, chat, player, agent or model."""

    key: str
    name: str
    calls: int = 0
    failures: int = 0
    prompt_tokens: int = 0
    completion_tokens: int = 0
    cached_tokens: int = 0
    money: float = 0.0
    guessed: frozenset[str] = frozenset()  # The models in it whose price is a guess.

    @property
    def tokens(self) -> int:
        return self.prompt_tokens + self.completion_tokens

    @property
    def cached_percent(self) -> int:
        """Of the tokens sent."""
        return round(100 * self.cached_tokens / (self.prompt_tokens or 1))

    def __add__(self, other: "UsageFigure") -> "UsageFigure":
        return UsageFigure(
            self.key,
            self.name,
            self.calls + other.calls,
            self.failures + other.failures,
            self.prompt_tokens + other.prompt_tokens,
            self.completion_tokens + other.completion_tokens,
            self.cached_tokens + other.cached_tokens,
            self.money + other.money,
            self.guessed | other.guessed,
        )


async def figures(
    db: DatabaseReader,
    pricing: Pricing,
    *,
    by: usage.Grouping,
    since: date,
    chat_id: str | None = None,
) -> list[UsageFigure]:
    """For one chat, or all. Days come newest first, and anything else largest first."""
    found: dict[str, UsageFigure] = {}
    sums = await usage.sums(db, by, since.isoformat(), chat_id)
    for key, name, model, agent, calls, failures, sent, got, cached in sums:
        money = pricing.of(model, embeds=agent == EMBEDDING).cost(sent, got, cached)
        guessed = frozenset([model] if money and not pricing.known(model) else [])
        figure = UsageFigure(key, name, calls, failures, sent, got, cached, money, guessed)
        found[key] = found[key] + figure if key in found else figure
    return sorted(found.values(), key=lambda f: f.key if by == "day" else f.tokens, reverse=True)
