"""`/scene usage` and `/scene budget`: tokens and money."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import date, timedelta

from ...db.database import DatabaseReader
from ...db.usage import Grouping
from ...errors import UserError
from ...messages import Text, catalog
from ...scene.actions.rights import Right
from ...scene.agents.budget import DailyBudget, Level
from ...scene.agents.figures import UsageFigure, figures
from ...scene.agents.prices import Pricing
from ...scene.agents.spending import SpendingLimits
from ...scene.outbox import Answer
from ...unicode import folded
from ..command import CommandRequest, command
from ..words import number_in, shortened

DEFAULT_DAYS = 7
MAX_DAYS = 366
ROWS = 3
NAME_CHARS = 12

_LEVELS: dict[str, Level] = {
    "": "bot",
    "player": "player",
    "每人": "player",
    "chat": "chat",
    "每个聊天": "chat",
    "每群": "chat",
}
_BUDGET = re.compile(
    rf"(?P<level>{'|'.join(_LEVELS)})\s*"
    r"(?:[¥$]?(?P<amount>[0-9]{1,7}(?:\.[0-9]{1,4})?)\s*[元块]?|不限|unlimited)"
)


@dataclass(frozen=True)
class UsageCommands:
    """`usage` and `budget`."""

    db: DatabaseReader
    pricing: Pricing
    budget: DailyBudget
    spending: SpendingLimits

    @command("usage", "用量", Right.INSPECT, "usage.about")
    async def usage(self, request: CommandRequest) -> Answer:
        days = number_in(request.args) if request.args else DEFAULT_DAYS
        if not days or days > MAX_DAYS:
            raise UserError("usage.days", limit=MAX_DAYS)
        env = request.actor.env
        since = env.now().date() - timedelta(days - 1)
        chat_id = request.chat.id if request.chat.is_group else None

        async def found(by: Grouping) -> list[UsageFigure]:
            return await figures(self.db, self.pricing, by=by, since=since, chat_id=chat_id)

        scope = Text("usage.this_chat" if chat_id else "usage.all_chats")
        if not (totals := await found("all")):
            return Text("usage.nothing", scope=scope, days=days)
        lines = [Text("usage.heading", scope=scope, days=days), *_total(self.pricing, totals[0])]
        sections: tuple[Grouping, ...] = ("day", "chat", "player", "agent")
        for by in sections:
            if by != "chat" or not chat_id:
                lines += [Text(f"usage.by_{by}"), *_rows(self.pricing, by, await found(by))]
        return lines

    @command("budget", "额度 预算", Right.CONFIGURE, "usage.about_budget")
    async def set_budget(self, request: CommandRequest) -> Answer:
        if request.args:
            if not (typed := _BUDGET.fullmatch(folded(request.args))):
                raise UserError("usage.which_amount")
            amount = float(typed["amount"]) if typed["amount"] else None
            await self.budget.change(_LEVELS[typed["level"] or ""], amount)
        written = self.pricing.written
        amounts = {
            level: Text("usage.no_limit") if amount is None else written(amount)
            for level, amount in (await self.budget.amounts()).items()
        }
        return Text("usage.budget", spent=written(await self.spending.spent_today()), **amounts)


def _total(pricing: Pricing, total: UsageFigure) -> list[Text]:
    lines = [
        Text("usage.total", amount=_amount(pricing, total)),
        Text("usage.split", sent=_count(total.prompt_tokens), got=_count(total.completion_tokens)),
        Text("usage.cached", percent=total.cached_percent),
        Text("usage.calls", calls=total.calls, failures=total.failures),
    ]
    if total.guessed:
        lines.append(pricing.guess_note(total.guessed))
    return lines + pricing.unmatched()


def _rows(pricing: Pricing, by: Grouping, found: Sequence[UsageFigure]) -> list[Text]:
    rows = named_figures(by, found, ROWS if len(found) > ROWS + 1 else len(found))
    return [Text("usage.row", name=name, amount=_amount(pricing, figure)) for name, figure in rows]


def named_figures(
    by: Grouping, found: Sequence[UsageFigure], shown: int
) -> list[tuple[Text | str, UsageFigure]]:
    """The first so many, and then the others as one."""
    rows = [(_name(by, figure), figure) for figure in found[:shown]]
    if others := found[shown:]:
        rows.append((Text("usage.others", count=len(others)), sum(others, UsageFigure("", ""))))
    return rows


def _name(by: Grouping, figure: UsageFigure) -> Text | str:
    if by == "day":
        return f"{date.fromisoformat(figure.key):%m-%d}"
    if by == "agent" and f"agent_{figure.key}" in catalog("usage"):
        return Text(f"usage.agent_{figure.key}")
    return shortened(figure.name, NAME_CHARS) or Text("usage.nobody")


def _amount(pricing: Pricing, figure: UsageFigure) -> Text:
    return Text("usage.priced", tokens=_count(figure.tokens), money=pricing.written(figure.money))


def _count(tokens: int) -> Text | str:
    if tokens < 100_000:
        return str(tokens)
    return Text("usage.rounded", myriads=f"{tokens / 1e4:.1f}", millions=f"{tokens / 1e6:.2f}")
