"""Tokens spent, and what reported usage has taught about the estimate."""

from typing import Literal

from .database import DatabaseReader, Row, Transaction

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


async def add(
    tx: Transaction, day: str, chat_id: str, player_id: str, agent: str, model: str, *counts: int
) -> None:
    """`counts` are the calls, the failures, and the tokens sent, got and cached."""
    await tx.execute(
        """INSERT INTO usage (day, chat_id, player_id, agent, model,
                              calls, failures, prompt_tokens, completion_tokens, cached_tokens)
           VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?) ON CONFLICT DO UPDATE SET
           calls = calls + excluded.calls,
           failures = failures + excluded.failures,
           prompt_tokens = prompt_tokens + excluded.prompt_tokens,
           completion_tokens = completion_tokens + excluded.completion_tokens,
           cached_tokens = cached_tokens + excluded.cached_tokens""",
        (day, chat_id, player_id, agent, model, *counts),
    )


async def tokens_on(db: DatabaseReader, day: str) -> list[Row]:
    """Rows of chat, player, agent, model, whether an operator's, and tokens sent, got, cached."""
    return await db.rows(
        """SELECT chat_id, player_id, agent, model, player_id IN (SELECT id FROM operator),
                  prompt_tokens, completion_tokens, cached_tokens FROM usage WHERE day = ?""",
        (day,),
    )


async def sums(db: DatabaseReader, by: Grouping, since: str, chat_id: str | None) -> list[Row]:
    """Rows of key, name, model, agent and the five counts. The price depends on the middle two."""
    return await db.rows(
        f"""SELECT {_KEY_AND_NAME[by]}, model, agent,
                   sum(calls), sum(failures), sum(prompt_tokens), sum(completion_tokens),
                   sum(cached_tokens)
            FROM usage
            LEFT JOIN chat ON chat.id = usage.chat_id
            LEFT JOIN player ON player.chat_id = usage.chat_id AND player.id = player_id
            WHERE day >= :since AND (:chat IS NULL OR usage.chat_id = :chat)
            GROUP BY 1, 3, 4""",
        {"since": since, "chat": chat_id},
    )


async def scale(db: DatabaseReader, task: str, model: str) -> Row | None:
    sql = "SELECT ratio, applied FROM token_scale WHERE task = ? AND model = ?"
    return await db.row(sql, (task, model))


async def set_scale(tx: Transaction, task: str, model: str, ratio: float, applied: float) -> None:
    await tx.execute("REPLACE INTO token_scale VALUES (?, ?, ?, ?)", (task, model, ratio, applied))
