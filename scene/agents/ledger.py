"""What was spent today. A charge counts from the moment it is made, stored yet or not."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

from ...db import budget, usage
from ...db.database import Database
from ...db.faults import StorageError
from ...log import logger
from ...settings import Environment


class UsageKey(NamedTuple):
    """Whose tokens they are, and what they went on."""

    chat_id: str
    player_id: str
    agent: str
    model: str
    is_operator: bool


@dataclass(frozen=True)
class UsageCharge:
    """One player's share of a call."""

    day: str
    key: UsageKey
    calls: int
    failures: int
    sent: int
    got: int
    cached: int


class UsageLedger:
    """Keeps today's tokens in memory, and each charge until the database takes it."""

    def __init__(self, db: Database, env: Environment) -> None:
        self._db = db
        self._env = env
        self._read: tuple[str, object] = ("", None)  # The day and the file of `today`.
        self._unstored: list[UsageCharge] = []
        self.today: dict[UsageKey, tuple[int, int, int]] = {}  # Tokens sent, got and cached.

    async def refresh(self) -> None:
        """Read `today` if it is of another day, or a backup was restored."""
        day = self._env.now().date().isoformat()
        if self._read == (current := (day, await self._db.file_generation())):
            return
        async with self._db.transaction() as tx:  # So that no charge is on its way in.
            rows = await usage.tokens_on(tx, day)
            self.today = {UsageKey(*row[:5]): (row[5], row[6], row[7]) for row in rows}
            self._read = current
            self._count(self._unstored)

    def add(self, charges: Sequence[UsageCharge]) -> None:
        self._unstored += charges
        self._count(charges)

    async def store(self) -> None:
        if not self._unstored or not self._db.is_connected:
            return
        taken: list[UsageCharge] = []
        try:
            async with self._db.transaction() as tx:
                taken, self._unstored = self._unstored, []
                for each in taken:
                    counts = (each.calls, each.failures, each.sent, each.got, each.cached)
                    await usage.add(tx, each.day, *each.key[:4], *counts)
                    await budget.set_operator(tx, each.key.player_id, each.key.is_operator)
            taken = []
        except StorageError as error:
            logger.warning("Usage is counted, and will be stored later: {}", error)
        finally:
            self._unstored[:0] = taken

    def _count(self, charges: Sequence[UsageCharge]) -> None:
        for charge in charges:
            if charge.day == self._read[0]:
                sent, got, cached = self.today.get(charge.key, (0, 0, 0))
                self.today[charge.key] = (
                    sent + charge.sent,
                    got + charge.got,
                    cached + charge.cached,
                )
