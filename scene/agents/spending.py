"""Who pays for a call, what each has spent, and the limits on that."""

import asyncio
from collections import Counter, defaultdict, deque
from collections.abc import AsyncIterator, Sequence
from contextlib import asynccontextmanager, suppress
from dataclasses import dataclass
from datetime import datetime
from math import ceil

from ...db.faults import StorageError
from ...errors import UserError
from ...messages import Text
from ...settings import Environment
from ..ports import EMBEDDING, Completion, ModelError, TokenPrice
from .budget import DailyBudget, Level
from .ledger import UsageCharge, UsageKey, UsageLedger
from .prices import Pricing

WINDOW_SECONDS = 60
ALERT_SHARE = 0.8
PROMPT_MARGIN = 1.5  # A provider may count more tokens than we estimate.
USUAL_REPLY_TOKENS = 8192  # Few replies are longer, thinking included, whatever their limit.

Account = tuple[Level, str]
BOT: Account = ("bot", "")


@dataclass(frozen=True)
class Payer:
    """The chat and the players whom a call is booked to."""

    chat_id: str
    player_ids: Sequence[str] = ()  # They share the tokens equally.
    exempt: bool = False  # Operators alone: counted, but never refused.
    operator_ids: Sequence[str] = ()  # The operators in a round that others share.

    @property
    def players(self) -> dict[str, bool]:
        """Whether each is an operator. A call that no player caused is booked to ""."""
        return {p: self.exempt or p in self.operator_ids for p in self.player_ids} or {"": False}

    @property
    def shares(self) -> dict[Account, float]:
        """The accounts whose limits bind, each with its part of a call's cost."""
        players = self.players
        bound = [player for player, is_operator in players.items() if not is_operator]
        if self.exempt or not bound:
            return {}
        shares: dict[Account, float] = {("player", p): 1 / len(players) for p in bound if p}
        together = len(bound) / len(players)
        return {**shares, ("chat", self.chat_id): together, BOT: together}


class LimitReached(UserError):
    """A spending limit refuses a turn for `seconds`. `limit` names it and its account."""

    def __init__(self, key: str, account: Account, name: str, seconds: float) -> None:
        super().__init__(key, who=Text(f"calls.{account[0]}"), seconds=ceil(seconds))
        self.limit = f"{name}:{account[1]}"
        self.seconds = seconds


class SpendingLimits:
    """Counts turns, tokens and money against the limits. A day ends at the owner's midnight."""

    def __init__(
        self, ledger: UsageLedger, budget: DailyBudget, pricing: Pricing, env: Environment
    ) -> None:
        self._env = env
        self._ledger = ledger
        self._budget = budget
        self.pricing = pricing
        self._turns: deque[tuple[float, list[Account]]] = deque()
        self._reserved: dict[asyncio.Event, dict[Account, float]] = {}  # Set as each call ends.

    async def admit(self, payer: Payer) -> None:
        """Count one turn, or raise `LimitReached` and count nothing."""
        await self._ledger.store()
        if accounts := list(payer.shares):
            await self.check_tokens(payer)
            self._count_turn(accounts, self._env.now().timestamp())

    async def check_tokens(self, payer: Payer) -> None:
        """Raises `LimitReached`. For the start of a turn, and for each call outside one."""
        if not payer.shares:
            return
        await self._ledger.refresh()
        spent: Counter[Account] = Counter()
        for key, (sent, got, _) in self._ledger.today.items():
            for account in _accounts(key):
                spent[account] += sent + got
        for account in payer.shares:
            setting = f"{account[0]}_tokens_per_day"
            if 0 < getattr(self._env.settings.limits, setting) <= spent[account]:
                raise self._over_for_today(account, setting)

    async def affordable(self, payer: Payer, price: TokenPrice, sent: int, longest: int) -> int:
        """A reply limit, lowered until the call can cost at most half of the money that is free.

        It never goes below a usual reply, so a generous limit refuses nobody and holds nobody up.
        """
        if longest <= USUAL_REPLY_TOKENS or not price.output or not payer.shares:
            return longest
        amounts = await self._budget.amounts()
        await self._ledger.refresh()
        spent = self._money()
        for account, share in payer.shares.items():
            if (amount := amounts[account[0]]) is not None:
                held = sum(sums.get(account, 0) for sums in self._reserved.values())
                free = (amount - spent[account] - held) / share
                longest = min(longest, int((free / 2 - price.cost(sent, 0)) / price.cost(0, 1)))
        return max(longest, USUAL_REPLY_TOKENS)

    @asynccontextmanager
    async def reserve(self, payer: Payer, worst: float) -> AsyncIterator[None]:
        """Set aside the most that a call can cost, or raise `LimitReached`. `charge` it inside.

        If only what other calls have set aside is in the way, this waits to see what they cost.
        """
        needs = {account: worst * share for account, share in payer.shares.items() if worst}
        while needs and (ended := await self._in_the_way(needs)):
            await ended.wait()
        self._reserved[own := asyncio.Event()] = needs
        try:
            yield
        finally:
            del self._reserved[own]
            own.set()

    async def charge(self, payer: Payer, agent: str, cost: Completion, *, failed: bool) -> None:
        """Each request that the host made unseen counts as a failed call, with the same prompt."""
        day, players = self._env.now().date().isoformat(), payer.players
        sent, got = cost.prompt_tokens, cost.completion_tokens
        requests = [(model, (1, 1, sent, 0, 0)) for model in cost.unseen]
        requests.append((cost.model, (1, int(failed), sent, got, min(cost.cached_tokens, sent))))
        for model, amounts in requests:
            for index, (player, is_operator) in enumerate(players.items()):
                # The first get what does not divide: the call.
                shares = [n // len(players) + (index < n % len(players)) for n in amounts]
                key = UsageKey(payer.chat_id, player, agent, model, is_operator)
                self._ledger.add([UsageCharge(day, key, *shares)])
        await self._ledger.store()
        with suppress(StorageError):  # The answer is paid for, and must get through.
            ceiling = (await self._budget.amounts())["bot"] if payer.shares else None
            if ceiling and (spent := await self.spent_today()) >= ALERT_SHARE * ceiling:
                await self._budget.alert(day, ceiling, spent, is_reached=False)

    async def spent_today(self) -> float:
        """The money that counts against the ceiling."""
        await self._ledger.refresh()
        return self._money()[BOT]

    async def _in_the_way(self, needs: dict[Account, float]) -> asyncio.Event | None:
        """A call to wait for. With None there is room, until the caller next awaits."""
        amounts = await self._budget.amounts()
        await self._ledger.refresh()
        spent, blocking = self._money(), None
        for account, need in needs.items():
            if (amount := amounts[account[0]]) is None:
                continue
            if spent[account] + need > amount:
                if account == BOT:
                    day = self._env.now().date().isoformat()
                    await self._budget.alert(day, amount, spent[BOT], is_reached=True)
                # With its amount, so that a limit which was raised is announced again.
                raise self._over_for_today(account, f"{account[0]}_money_{amount}")
            held = {end: sums[account] for end, sums in self._reserved.items() if account in sums}
            if spent[account] + need + sum(held.values()) > amount:
                blocking = next(iter(held))
        return blocking

    def _money(self) -> defaultdict[Account, float]:
        """What each has spent today, less the shares of operators."""
        today = self._ledger.today
        kinds = {(key.model, key.agent == EMBEDDING) for key in today}
        prices = {kind: self.pricing.of(kind[0], embeds=kind[1]) for kind in kinds}
        spent: defaultdict[Account, float] = defaultdict(float)
        for key, tokens in today.items():
            if not key.is_operator:
                money = prices[key.model, key.agent == EMBEDDING].cost(*tokens)
                for account in _accounts(key):
                    spent[account] += money
        return spent

    def _over_for_today(self, account: Account, name: str) -> LimitReached:
        now = self._env.now()
        left = datetime.combine(now.date(), datetime.max.time(), now.tzinfo) - now
        return LimitReached("calls.day_limit", account, name, left.total_seconds())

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


def cost_of_failure(error: BaseException, model: str, sent: int, longest: int) -> Completion:
    """An answer that was empty or never waited for is billed, and may have been long."""
    known = error if isinstance(error, ModelError) else ModelError("timeout")
    *unseen, last = known.requests or [model]
    if known.kind not in ("timeout", "empty"):
        return Completion("", last, unseen=unseen)
    return Completion("", last, sent, min(longest, USUAL_REPLY_TOKENS), unseen=unseen)


def _accounts(key: UsageKey) -> tuple[Account, ...]:
    return ("player", key.player_id), ("chat", key.chat_id), BOT
