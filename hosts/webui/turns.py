"""Why a turn went as it did: what its prompt held, and what was left out."""

import asyncio
from collections import Counter
from dataclasses import dataclass
from typing import Literal

from ...assembler.tokens import estimate
from ...commands.handlers.prompt import block_name, source_name
from ...commands.words import shortened
from ...db import overview
from ...db.database import Row
from ...messages import Text, render
from ...preset_manager.overruled import overruled
from ...preset_manager.survey import survey
from ...scene.agents.traces import LostBlock, PromptTrace, SentBlock, load_trace
from ...scene.story.assets import AssetLoader
from ...scene.story.state import as_text
from ...scene.story.telling import own_topics
from ...scene.story.turns import Turn, turn_by_id
from .calls import ALL, RowSearch, Shown, long_text, reads, still_there
from .chats import PageChats, names_in, scene_name

LISTED_TURNS = 1000
LABEL_CHARS = 600  # A block that joins many entries is named by all of them.


@dataclass(frozen=True)
class _Part:
    name: Text | str
    tokens: int
    notes: list[Text | str]


@dataclass(frozen=True)
class TurnCalls:
    """The turns whose prompt is on record."""

    chats: PageChats
    assets: AssetLoader

    @reads
    async def turns(self, scene: int = 0, search: RowSearch = ALL) -> Shown:
        rows = await overview.traced_turns(self.assets.db, scene or None, LISTED_TURNS)
        found = (row for row in rows if search.finds(*names_in(row), row["input"], row["reply"]))
        return await asyncio.to_thread(search.rows, found, self._listed, {"newest": None})

    @reads
    async def turn(self, turn: int) -> Shown:
        trace, played = await self._load(turn)
        total, sources = trace.tokens, Counter[str]()
        for block in trace.sent:
            sources[block.source] += block.tokens
        sizes = {"reply": trace.rules.reply_tokens, "context": trace.rules.context_tokens}
        facts = [Text("trace.sizes", tokens=total, **sizes)]
        facts += [Text("trace.model", model=model)] if (model := played.snapshot.model) else []
        facts += [Text("trace.hooks_changed")] if trace.unhooked else []
        facts += [Text("trace.hooks_failed", names=trace.failed_hooks)] * bool(trace.failed_hooks)
        return {
            "input": shortened(played.input, LABEL_CHARS),
            "reply": long_text(played.shown),
            "facts": facts,
            "secrets": secrets_of(played),
            "sources": [
                _row(_Part(source_name(s), n, []), total) for s, n in sources.most_common()
            ],
        }

    @reads
    async def blocks(
        self, turn: int, kind: Literal["sent", "lost"], search: RowSearch = ALL
    ) -> Shown:
        trace, played = await self._load(turn)
        parts = await asyncio.to_thread(_parts, trace, kind)
        hints: list[Text] = []
        if kind == "lost":
            if played.window_start > 1:
                hints.append(Text("webui.before_window", turn=played.window_start))
            if (skipped := await self._skipped(played, trace)) is None:
                hints.append(Text("webui.preset_changed"))
            parts += skipped or []
        total, language = sum(part.tokens for part in parts), self.assets.env.language
        rows = search.rows(
            (part for part in parts if search.finds(render([part.name, *part.notes], language))),
            lambda part: _row(part, total),
            {"largest": lambda part: -part.tokens, "as_sent": None},
        )
        return {**rows, "hints": hints}

    @reads
    async def messages(self, turn: int, search: RowSearch = ALL) -> Shown:
        sent = (await load_trace(self.assets.db, turn)).payload
        return search.rows(
            (n for n, message in enumerate(sent) if search.finds(message["content"])),
            lambda n: {
                "id": n,
                "name": shortened(sent[n]["content"]),
                "notes": [Text("webui.message", n=n + 1), sent[n]["role"]],
            },
            {"as_sent": None, "last_first": lambda n: -n},
        )

    @reads
    async def message(self, turn: int, index: int) -> Shown:
        sent = (await load_trace(self.assets.db, turn)).payload
        return long_text(still_there(dict(enumerate(sent)).get(index))["content"])

    async def _load(self, turn: int) -> tuple[PromptTrace, Turn]:
        return await load_trace(self.assets.db, turn), await turn_by_id(self.assets.db, turn)

    async def _skipped(self, turn: Turn, trace: PromptTrace) -> list[_Part] | None:
        """Entries that were on and never became blocks. None once the preset is tuned otherwise."""
        scene_id = still_there(await overview.scene_of_turn(self.assets.db, turn.id))
        scene = await self.chats.scene(scene_id)
        assets = await self.assets.load(scene)
        setup, was_scene = assets.setup, any(block.id == "base:task" for block in trace.blocks)
        if assets.digest != turn.snapshot.digest or was_scene != (setup.layout == "scene"):
            return None
        view = await self.assets.view(scene, assets.preset)
        found = await asyncio.to_thread(survey, setup.preset, setup.selection, setup.layout)
        topics = own_topics(self.assets.env.settings, scene)
        reasons = {
            "webui.by_layout": found.left_out,
            "webui.by_chats_rule": overruled(view.compiled, view.selection, view.layout, topics),
        }
        return [
            _Part(
                shortened(entry.name, LABEL_CHARS),
                estimate(view.text_of(entry)),
                [source_name("preset"), Text(reason)],
            )
            for reason, entries in reasons.items()
            for entry in entries
        ]

    def _listed(self, row: Row) -> Shown:
        key = "webui.take_name" if row["takes"] > 1 or row["take"] > 1 else "webui.turn_name"
        return {
            "id": row["id"],
            "name": Text(key, chat=scene_name(row), turn=row["depth"], take=row["take"]),
            "notes": [
                self.chats.when(row["at"]),
                Text("webui.continued") if row["revises_id"] else "",
                shortened(row["reply"]),
            ],
        }


def secrets_of(turn: Turn) -> list[Text]:
    return [Text("state.row", name=n, value=as_text(v)) for n, v in turn.state.secrets.items()]


def _parts(trace: PromptTrace, kind: str) -> list[_Part]:
    """Each block alone: a row that summed several would hide the largest."""
    said = {b.label or b.id: b.content for b in trace.blocks if b.source in ("history", "input")}

    def name(block: SentBlock | LostBlock) -> Text | str:
        is_said = block.source in ("history", "input")
        opening = shortened(said.get(block.label, "")) if is_said else ""
        return opening or block_name(trace, block, LABEL_CHARS)

    def notes(block: SentBlock | LostBlock) -> list[Text]:
        if isinstance(block, SentBlock):
            return [Text("webui.message", n=block.message + 1)]
        return [Text(f"trace.form_{block.form}"), Text(f"trace.reason_{block.reason}")]

    blocks = trace.sent if kind == "sent" else trace.lost
    return [_Part(name(b), b.tokens, [source_name(b.source), *notes(b)]) for b in blocks]


def _row(part: _Part, total: int) -> Shown:
    share = part.tokens / (total or 1)
    return {"name": part.name, "notes": part.notes, "value": f"{part.tokens:,}", "share": share}
