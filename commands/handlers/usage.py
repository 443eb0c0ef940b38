"""`/scene usage`: tokens and money."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import date, timedelta

from ...db.database import DatabaseReader
from ...db.usage import Grouping
from ...errors import UserError
from ...messages import Text, catalog
from ...scene.actions.rights import Right
from ...scene.agents.figures import UsageFigure, figures
from ...scene.outbox import Answer
from ..command import CommandRequest, command
from ..words import number_in, shortened

DEFAULT_DAYS = 7
MAX_DAYS = 366
ROWS = 3
NAME_CHARS = 12


@dataclass(frozen=True)
class UsageCommands:
    """`usage`."""

    db: DatabaseReader

    @command("usage", "用量", Right.INSPECT, "usage.about")
    async def usage(self, request: CommandRequest) -> Answer:
        days = number_in(request.args) if request.args else DEFAULT_DAYS
        if not days or days > MAX_DAYS:
            raise UserError("usage.days", limit=MAX_DAYS)
        env = request.actor.env
        since = env.now().date() - timedelta(days - 1)
        chat_id = request.chat.id if request.chat.is_group else None

        async def found(by: Grouping) -> list[UsageFigure]:
            prices = env.settings.models.prices
            return await figures(self.db, prices, by=by, since=since, chat_id=chat_id)

        scope = Text("usage.this_chat" if chat_id else "usage.all_chats")
        if not (totals := await found("all")):
            return Text("usage.nothing", scope=scope, days=days)
        lines = [Text("usage.heading", scope=scope, days=days), *_total(request, totals[0])]
        sections: tuple[Grouping, ...] = ("day", "chat", "player", "agent")
        for by in sections:
            if by != "chat" or not chat_id:
                lines += [Text(f"usage.by_{by}"), *_rows(request, by, await found(by))]
        return lines


def _total(request: CommandRequest, total: UsageFigure) -> list[Text]:
    lines = [
        Text("usage.total", amount=_amount(request, total)),
        Text("usage.split", sent=_count(total.prompt_tokens), got=_count(total.completion_tokens)),
        Text("usage.calls", calls=total.calls, failures=total.failures),
    ]
    if total.money is not None and total.unpriced_tokens:
        lines.append(Text("usage.unpriced", tokens=_count(total.unpriced_tokens)))
    return lines


def _rows(request: CommandRequest, by: Grouping, found: Sequence[UsageFigure]) -> list[Text]:
    rows = named_figures(by, found, ROWS if len(found) > ROWS + 1 else len(found))
    return [Text("usage.row", name=name, amount=_amount(request, figure)) for name, figure in rows]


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


def _amount(request: CommandRequest, figure: UsageFigure) -> Text | str:
    if figure.money is None:
        return _count(figure.tokens)
    currency = request.settings.models.currency
    money = f"{figure.money:.4f}" if 0 < figure.money < 0.01 else f"{figure.money:,.2f}"
    return Text("usage.priced", tokens=_count(figure.tokens), money=currency + money)


def _count(tokens: int) -> Text | str:
    if tokens < 100_000:
        return str(tokens)
    return Text("usage.rounded", myriads=f"{tokens / 1e4:.1f}", millions=f"{tokens / 1e6:.2f}")
