"""Tokens spent, and what reported usage has taught about the estimate."""

from collections.abc import Iterable
from dataclasses import astuple, dataclass
from typing import Literal

from .database import DatabaseReader, Transaction

Grouping = Literal["all", "day", "chat", "player", "agent", "model"]

_KEY_AND_NAME: dict[Grouping, str] = {
    "all": "'', ''",
    "day": "day, day",
    "chat": """usage.chat_id, coalesce(
        nullif(max(chat.name), ''), max(iif(is_group, NULL, player.name)), usage.chat_id)""",
    "player": "player_id, coalesce(max(player.name), player_id)",
    "agent": "agent, agent",
    "model": "model, model",
}


@dataclass(frozen=True)
class UsageCharge:
    """One player's share of a model call. Of a shared call, only one share counts in `calls`."""

    day: str
    chat_id: str
    player_id: str
    agent: str
    model: str
    calls: int
    failures: int
    prompt_tokens: int
    completion_tokens: int


@dataclass(frozen=True)
class UsageSum:
    """What one model was used for under one key of a `Grouping`, such as a day or a chat."""

    key: str
    name: str
    model: str
    calls: int
    failures: int
    prompt_tokens: int
    completion_tokens: int


async def add(tx: Transaction, charges: Iterable[UsageCharge]) -> None:
    await tx.execute_many(
        """INSERT INTO usage VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?) ON CONFLICT DO UPDATE SET
           calls = calls + excluded.calls,
           failures = failures + excluded.failures,
           prompt_tokens = prompt_tokens + excluded.prompt_tokens,
           completion_tokens = completion_tokens + excluded.completion_tokens""",
        [astuple(charge) for charge in charges],
    )


async def tokens_on(db: DatabaseReader, day: str) -> list[tuple[str, str, int]]:
    """A day's tokens for each chat and player in it."""
    rows = await db.rows(
        """SELECT chat_id, player_id, sum(prompt_tokens + completion_tokens) FROM usage
           WHERE day = ? GROUP BY chat_id, player_id""",
        (day,),
    )
    return [(row[0], row[1], row[2]) for row in rows]


async def sums(db: DatabaseReader, by: Grouping, since: str, chat_id: str | None) -> list[UsageSum]:
    """One sum for each key and model, since models differ in price."""
    rows = await db.rows(
        f"""SELECT {_KEY_AND_NAME[by]}, model,
                   sum(calls), sum(failures), sum(prompt_tokens), sum(completion_tokens)
            FROM usage
            LEFT JOIN chat ON chat.id = usage.chat_id
            LEFT JOIN player ON player.chat_id = usage.chat_id AND player.id = player_id
            WHERE day >= :since AND (:chat IS NULL OR usage.chat_id = :chat)
            GROUP BY 1, 3""",
        {"since": since, "chat": chat_id},
    )
    return [UsageSum(*row) for row in rows]


async def scale(db: DatabaseReader, task: str, model: str) -> tuple[float, float] | None:
    row = await db.row(
        "SELECT ratio, applied FROM token_scale WHERE task = ? AND model = ?", (task, model)
    )
    return (row["ratio"], row["applied"]) if row else None


async def set_scale(tx: Transaction, task: str, model: str, ratio: float, applied: float) -> None:
    await tx.execute("REPLACE INTO token_scale VALUES (?, ?, ?, ?)", (task, model, ratio, applied))
