"""The usage page: where the tokens went, and what one turn's prompt was made of."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime, timedelta
from itertools import groupby
from typing import Any

from ...commands.handlers.prompt import block_name, source_name
from ...commands.handlers.usage import named_figures
from ...commands.words import shortened
from ...db import traces
from ...db.database import DatabaseReader
from ...db.usage import Grouping
from ...errors import UserError
from ...messages import Text
from ...scene.agents.figures import UsageFigure, figures
from ...scene.agents.prices import Pricing
from ...scene.agents.traces import LostBlock, PromptTrace, SentBlock, load_trace
from ...scene.story.scenes import all_scenes
from ...scene.story.state import as_text
from ...scene.story.turns import turn_by_id
from ...settings import Environment
from .library import MAX_ROWS, NAME_CHARS, clipped, scene_name

PERIODS = (1, 7, 30, 365)
TABLES: tuple[Grouping, ...] = ("day", "chat", "player", "agent", "model")
TABLE_ROWS = 14
LISTED_TURNS = 100
MESSAGES_AT_EACH_END = 100


@dataclass(frozen=True)
class UsagePage:
    """The calls behind the usage page."""

    db: DatabaseReader
    pricing: Pricing
    env: Environment

    async def usage(self, days: int) -> dict[str, Any]:
        since = self.env.now().date() - timedelta(days - 1)

        async def found(by: Grouping) -> list[UsageFigure]:
            return await figures(self.db, self.pricing, by=by, since=since)

        total = sum(await found("all"), UsageFigure("", ""))
        totals = {
            "sent": f"{total.prompt_tokens:,}",
            "received": f"{total.completion_tokens:,}",
            "calls": f"{total.calls:,}",
            "failures": f"{total.failures:,}",
        }
        tiles = [{"name": Text(f"webui.{key}"), "value": n} for key, n in totals.items()]
        if total.calls:
            tiles.append({"name": Text("usage.cached_tile"), "value": f"{total.cached_percent}%"})
            name = self.pricing.guess_note(total.guessed) if total.guessed else Text("webui.money")
            tiles.append({"name": name, "value": self.pricing.written(total.money)})
        return {
            "periods": [{"id": n, "name": Text(f"webui.days_{n}")} for n in PERIODS],
            "totals": tiles,
            "tables": [_table(by, await found(by)) for by in TABLES if total.calls],
            "turns": await self._turns(),
        }

    async def prompt(self, turn: int) -> dict[str, Any]:
        trace = await load_trace(self.db, turn)
        count, context = len(trace.payload), trace.rules.context_tokens
        secrets = (await turn_by_id(self.db, turn)).state.secrets
        return {
            "secrets": [Text("state.row", name=n, value=as_text(v)) for n, v in secrets.items()],
            "summary": Text("webui.summary", tokens=trace.tokens, messages=count, context=context),
            "blocks": _blocks(trace, trace.sent),
            "cuts": _blocks(trace, trace.lost),
            "messages": [
                {"id": index, "name": f"{index + 1} {sent['role']}: {shortened(sent['content'])}"}
                for index, sent in enumerate(trace.payload)
                if min(index, count - 1 - index) < MESSAGES_AT_EACH_END
            ],
        }

    async def message(self, turn: int, index: int) -> dict[str, Any]:
        payload = (await load_trace(self.db, turn)).payload
        if index >= len(payload):
            raise UserError("webui.gone")
        return {"text": clipped(payload[index]["content"])}

    async def _turns(self) -> list[dict[str, Any]]:
        chats = {s.chat.id: scene_name(s) for s in await all_scenes(self.db) if not s.solo}
        rows, zone = [], self.env.now().tzinfo
        for turn in reversed((await traces.listing(self.db))[-LISTED_TURNS:]):
            when = f"{datetime.fromtimestamp(turn.at, zone):%m-%d %H:%M}"
            chat = chats.get(turn.chat_id, turn.chat_id)
            name = Text("webui.turn_name", when=when, chat=chat, turn=turn.depth)
            rows.append({"id": turn.turn_id, "name": name})
        return rows


def _table(by: Grouping, found: Sequence[UsageFigure]) -> dict[str, Any]:
    named = named_figures(by, found, TABLE_ROWS)
    rows = [{"name": name, "tokens": figure.tokens} for name, figure in named]
    return {"name": Text(f"webui.by_{by}"), "rows": rows}


def _blocks(trace: PromptTrace, blocks: Sequence[SentBlock | LostBlock]) -> list[dict[str, Any]]:
    """In order, with each run of history as one row."""
    rows: list[dict[str, Any]] = []
    for source, grouped in groupby(blocks, key=lambda block: block.source):
        run, kind = list(grouped), source_name(source)
        if source == "history":
            tokens = sum(block.tokens for block in run)
            rows.append({"name": kind, "note": f"×{len(run)}", "tokens": tokens})
        else:
            rows += [
                {"name": block_name(trace, block, NAME_CHARS), "note": kind, "tokens": block.tokens}
                for block in run[: max(0, MAX_ROWS - len(rows))]
            ]
    return rows
