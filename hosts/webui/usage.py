"""Where the money went."""

from dataclasses import dataclass
from datetime import date, timedelta
from typing import Annotated, Literal

from pydantic import Field

from ...db.database import DatabaseReader
from ...db.usage import Grouping
from ...messages import Text, catalog, render
from ...scene.agents.figures import UsageFigure, figures
from ...scene.agents.prices import Pricing
from ...settings import Environment
from .calls import ALL, RowSearch, Shown, reads
from .chats import with_number

Days = Annotated[int, Field(ge=1, le=366)]
MOST_DAY_BARS = 90  # A longer time is drawn by month.
SMALLEST_SUM = 0.0001


@dataclass(frozen=True)
class UsageCalls:
    """Cost and tokens: in all, by day, and by who or what spent them."""

    db: DatabaseReader
    pricing: Pricing
    env: Environment

    @reads
    async def usage(self, days: Days) -> Shown:
        by_day = await self._figures("day", days)
        total = sum(by_day, UsageFigure("", ""))
        bars: dict[str, UsageFigure] = {}
        spent = {figure.key: figure for figure in by_day}
        for n in range(days):
            day = (self._since(days) + timedelta(n)).isoformat()
            name = day[5:] if days <= MOST_DAY_BARS else day[:7]
            nothing = UsageFigure(name, name)
            bars[name] = bars.get(name, nothing) + spent.get(day, nothing)
        totals = {
            "webui.money": self._written(total.money),
            "webui.calls": f"{total.calls:,}",
            "webui.failures": f"{total.failures:,}",
            "webui.sent": f"{total.prompt_tokens:,}",
            "webui.received": f"{total.completion_tokens:,}",
            "usage.cached_tile": f"{total.cached_percent}%",
        }
        hints = [self.pricing.guess_note(total.guessed)] if total.guessed else []
        return {
            "totals": [{"name": Text(key), "value": value} for key, value in totals.items()],
            "hints": [*hints, *await self._unused_prices()],
            "bars": [self._row(name, figure, total) for name, figure in bars.items()],
        }

    @reads
    async def spenders(
        self, days: Days, by: Literal["chat", "player", "model", "agent"], search: RowSearch = ALL
    ) -> Shown:
        found = await self._figures(by, days)
        total = sum(found, UsageFigure("", ""))
        names = {figure.key: render(_name(by, figure), self.env.language) for figure in found}
        return search.rows(
            (figure for figure in found if search.finds(names[figure.key])),
            lambda figure: self._row(names[figure.key], figure, total),
            {
                "dearest": lambda figure: -figure.money,
                "most_tokens": lambda figure: -figure.tokens,
                "most_failures": lambda figure: -figure.failures,
            },
        )

    def _since(self, days: int) -> date:
        return self.env.now().date() - timedelta(days - 1)

    async def _figures(self, by: Grouping, days: int) -> list[UsageFigure]:
        return await figures(self.db, self.pricing, by=by, since=self._since(days))

    async def _unused_prices(self) -> list[Text]:
        """A price under a mistyped name would count for nothing, unnoticed."""
        if not (prices := self.env.settings.models.prices):
            return []
        used = {figure.key.casefold() for figure in await self._figures("model", 366)}
        unused = [price.model for price in prices if price.model.strip().casefold() not in used]
        return [Text("webui.unused_prices", names=unused)] if used and unused else []

    def _row(self, name: str, figure: UsageFigure, total: UsageFigure) -> Shown:
        notes = [
            Text("webui.tokens", tokens=f"{figure.tokens:,}"),
            Text("webui.n_calls", n=figure.calls),
            Text("webui.n_failures", n=figure.failures) if figure.failures else "",
        ]
        share = figure.money / total.money if total.money else figure.tokens / (total.tokens or 1)
        return {"name": name, "notes": notes, "value": self._written(figure.money), "share": share}

    def _written(self, money: float) -> str:
        is_tiny = 0 < money < SMALLEST_SUM
        return "<" * is_tiny + self.pricing.written(SMALLEST_SUM if is_tiny else money)


def _name(by: Grouping, figure: UsageFigure) -> Text | str:
    if by == "agent" and f"agent_{figure.key}" in catalog("usage"):
        return Text(f"usage.agent_{figure.key}")
    name = with_number(figure.name, figure.key) if by in ("chat", "player") else figure.name
    return name or Text("usage.nobody")
