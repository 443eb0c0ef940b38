"""Who pays for a call, what each has spent, and the limits on that."""

from collections import Counter, deque
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime
from math import ceil
from typing import Literal

from ...db import usage
from ...db.database import DatabaseReader, Transaction
from ...errors import UserError
from ...messages import Text
from ...settings import Environment
from ..ports import Completion

WINDOW_SECONDS = 60

Level = Literal["player", "chat", "bot"]
Account = tuple[Level, str]


@dataclass(frozen=True)
class Payer:
    """The chat and the players whom a call is booked to."""

    chat_id: str
    player_ids: Sequence[str] = ()  # They share the tokens equally.
    exempt: bool = False  # An operator: counted, but never refused.


class LimitReached(UserError):
    """A spending limit refuses a turn for `seconds`. `limit` names it and its account."""

    def __init__(self, key: str, account: Account, setting: str, seconds: float) -> None:
        who = Text(f"calls.{account[0]}")
        super().__init__(key, who=who, setting=setting, seconds=ceil(seconds))
        self.limit = f"{setting}:{account[1]}"
        self.seconds = seconds


class SpendingLimits:
    """Counts turns and tokens against the owner's limits. A day ends at the owner's midnight."""

    def __init__(self, db: DatabaseReader, env: Environment) -> None:
        self._env = env
        self._db = db
        self._turns: deque[tuple[float, list[Account]]] = deque()

    async def admit(self, payer: Payer) -> None:
        """Count one turn, or raise `LimitReached` and count nothing."""
        if payer.exempt:
            return
        accounts: list[Account] = [("player", player) for player in payer.player_ids]
        accounts += [("chat", payer.chat_id), ("bot", "")]
        now = self._env.now()
        await self._check_tokens(accounts, now)
        self._count_turn(accounts, now.timestamp())

    async def charge(
        self, tx: Transaction, payer: Payer, agent: str, cost: Completion, *, failed: bool
    ) -> None:
        day = self._env.now().date().isoformat()
        players = list(dict.fromkeys(payer.player_ids)) or [""]
        amounts = (1, int(failed), cost.prompt_tokens, cost.completion_tokens)
        for index, player in enumerate(players):  # The first get what does not divide: the call.
            shares = [n // len(players) + (index < n % len(players)) for n in amounts]
            await usage.add(tx, day, payer.chat_id, player, agent, cost.model, *shares)

    async def _check_tokens(self, accounts: list[Account], now: datetime) -> None:
        spent: Counter[Account] = Counter()
        for chat_id, player_id, tokens in await usage.tokens_on(self._db, now.date().isoformat()):
            spent["player", player_id] += tokens
            spent["chat", chat_id] += tokens
            spent["bot", ""] += tokens
        for account in accounts:
            setting = f"{account[0]}_tokens_per_day"
            if 0 < getattr(self._env.settings.limits, setting) <= spent[account]:
                left = datetime.combine(now.date(), datetime.max.time(), now.tzinfo) - now
                raise LimitReached("calls.day_limit", account, setting, left.total_seconds())

    def _count_turn(self, accounts: list[Account], now: float) -> None:
        # A turn in the future means that the clock was set back.
        while self._turns and not now - WINDOW_SECONDS < self._turns[0][0] <= now + WINDOW_SECONDS:
            self._turns.popleft()
        for account in accounts:
            setting = f"{account[0]}_turns_per_minute"
            times = [at for at, counted in self._turns if account in counted]
            if 0 < (limit := getattr(self._env.settings.limits, setting)) <= len(times):
                wait = times[-limit] + WINDOW_SECONDS - now
                raise LimitReached("calls.minute_limit", account, setting, wait)
        self._turns.append((now, accounts))
