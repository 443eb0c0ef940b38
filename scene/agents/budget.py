"""The limits in money, and the alerts that operators get about the ceiling."""

from contextlib import suppress
from dataclasses import dataclass, field
from json import loads
from typing import Literal

from ...db import budget
from ...db.database import Database, Row
from ...db.faults import StorageError
from ...messages import Text
from ..outbox import Outbox
from ..ports import Chat, Sender
from .prices import Pricing

Level = Literal["player", "chat", "bot"]

DEFAULT_AMOUNTS: dict[Level, float | None] = {"bot": 20.0, "chat": None, "player": None}


@dataclass(frozen=True)
class DailyBudget:
    """What those who are not operators may spend in a day. The bot's amount is the ceiling."""

    db: Database
    pricing: Pricing
    outbox: Outbox
    _raised: set[tuple[str, float, bool]] = field(default_factory=set)

    async def amounts(self) -> dict[Level, float | None]:
        """None is no limit."""
        stored = await budget.amounts(self.db)
        return {level: stored.get(level, amount) for level, amount in DEFAULT_AMOUNTS.items()}

    async def change(self, level: Level, amount: float | None) -> None:
        async with self.db.transaction() as tx:
            await budget.set_amount(tx, level, amount)

    async def alert(self, day: str, ceiling: float, spent: float, *, is_reached: bool) -> None:
        """Tell each operator who has a private chat, once for a day and a ceiling."""
        if {(day, ceiling, is_reached), (day, ceiling, True)} & self._raised:
            return
        with suppress(StorageError):  # The next call tries again.
            async with self.db.transaction() as tx:
                await budget.add_alert(tx, day, ceiling, is_reached, spent)
                alert = await budget.newest_alert(tx)
                assert alert is not None
                operators = await budget.yet_to_hear(tx, alert["id"])
                for operator_id, *_ in operators:
                    await budget.set_heard(tx, operator_id, alert["id"])
            self._raised.add((day, ceiling, is_reached))
            for _, chat_id, name, address in operators:
                self.outbox.say(Chat(chat_id, name, False, loads(address)), self._worded(alert))

    async def meet(self, chat: Chat, sender: Sender) -> None:
        """At each command: note who is an operator, and give them an alert that they missed."""
        with suppress(StorageError):  # The command may need no write.
            heard = await budget.heard_by(self.db, sender.id)
            alert = await budget.newest_alert(self.db) if sender.is_operator else None
            missed = alert if alert and alert["id"] > (heard or 0) else None
            if missed or sender.is_operator == (heard is None):
                async with self.db.transaction() as tx:
                    await budget.set_operator(tx, sender.id, sender.is_operator)
                    await budget.set_heard(tx, sender.id, missed["id"] if missed else 0)
            if missed:
                self.outbox.say(chat, self._worded(missed))

    def _worded(self, alert: Row) -> Text:
        return Text(
            "usage.ceiling_reached" if alert["is_reached"] else "usage.ceiling_near",
            day=alert["day"][5:],
            spent=self.pricing.written(alert["spent"]),
            ceiling=self.pricing.written(alert["ceiling"]),
            more=round(alert["ceiling"] * 2.5) or 20,
        )
