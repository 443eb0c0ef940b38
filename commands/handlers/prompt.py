"""`/scene prompt`: how a turn's prompt was built, in a screenful."""

import asyncio
from collections import Counter
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import cast

from ...assembler.assemble import assemble
from ...assembler.blocks import name_for
from ...assembler.repeats import repeated_share, spoiler
from ...db import traces
from ...db.database import DatabaseReader
from ...errors import UserError
from ...messages import Language, Text, catalog
from ...scene.actions.rights import Right
from ...scene.agents.traces import LostBlock, PromptTrace, SentBlock, load_trace
from ...scene.answer_html import bar, box
from ...scene.outbox import Answer, PictureAnswer
from ...scene.story.turns import head_of, turn_by_id
from ...scene.turn.preprocess import PreprocessedMove
from ..command import CommandRequest, command
from ..words import number_in, shortened

MAX_SOURCES = 9
MAX_CUTS = 4
MAX_LORE_NAMES = 5
LARGEST = 3
LABEL_CHARS = 14
RESULT_CHARS = 80
GOOD_REPEAT = 0.8


@dataclass(frozen=True)
class PromptCommands:
    """`prompt`."""

    db: DatabaseReader
    data_dir: Path

    @command("prompt", "提示词", Right.INSPECT, "trace.about")
    async def prompt(self, request: CommandRequest) -> Answer:
        head = await head_of(self.db, request.scene.id)
        if not head or not (head.depth or head.reply):
            raise UserError("trace.no_turns")
        depth = number_in(request.args) if request.args else head.depth
        if depth is None or depth > head.depth:
            raise UserError("trace.which", last=head.depth)
        if (turn_id := await traces.at_depth(self.db, request.scene.id, depth)) is None:
            raise UserError("trace.gone")
        trace = await load_trace(self.db, turn_id)
        start = (await turn_by_id(self.db, turn_id)).window_start
        private = not request.chat.is_group  # Even a block's name may give away a preset or a plot.
        folder = self.data_dir.absolute() if private else Text("trace.data_folder")
        lines = [
            *_heading(trace, depth),
            *_sources(trace),
            *(_largest(trace) if private else ()),
            *_cuts(trace, private),
            *_lost_lore(trace, private),
            *([Text("trace.window", turn=start)] if start > 1 else ()),
            *await self._caching(request.scene.id, depth, trace, private),
            *_preprocessing(trace, private),
            *([Text("trace.hooks_changed")] if trace.unhooked else ()),
            *([Text("trace.hooks_failed", names=trace.failed_hooks)] if trace.failed_hooks else ()),
            Text("trace.replay", id=turn_id, folder=folder),
        ]
        return PictureAnswer(_chart(lines, trace.tokens, request.language), lines)

    async def _caching(
        self, scene_id: int, depth: int, trace: PromptTrace, private: bool
    ) -> list[Text]:
        if depth and (turn_id := await traces.at_depth(self.db, scene_id, depth - 1)) is not None:
            with suppress(UserError):  # A damaged trace of the turn before costs only these lines.
                before = await load_trace(self.db, turn_id)
                return await asyncio.to_thread(_repeated, before, trace, private)
        return []


def _repeated(before: PromptTrace, trace: PromptTrace, private: bool) -> list[Text]:
    share = repeated_share(before.payload, trace.payload)
    lines = [Text("trace.repeated", percent=int(share * 100))]
    if share < GOOD_REPEAT:
        old, new = (assemble(each.blocks, each.rules).placed for each in (before, trace))
        if block := spoiler(old, new):
            own = shortened(block.label, LABEL_CHARS) or name_for(block.id)
            name = (private and own) or source_name(block.source)
            lines.append(Text("trace.spoiler", name=name))
    return lines


def _chart(lines: list[Text], total: int, language: Language) -> str:
    """The same lines, each share of the prompt on a bar of its length."""
    title, *middle, last = lines
    drawn = (
        bar(line, cast(int, line.values["tokens"]) / max(total, 1), language)
        if line.key in ("trace.share", "trace.block")
        else box("line", [line], language)
        for line in middle
    )
    return box("title", [title], language) + "".join(drawn) + box("next", [last], language)


def _heading(trace: PromptTrace, depth: int) -> Iterator[Text]:
    details, rules = trace.details, trace.rules
    yield Text("trace.heading", turn=depth, messages=len(trace.payload))
    yield Text(
        "trace.sizes", tokens=trace.tokens, reply=rules.reply_tokens, context=rules.context_tokens
    )
    if details.get("model"):
        yield Text("trace.model", model=details["model"])


def _sources(trace: PromptTrace) -> Iterator[Text]:
    tokens: Counter[str] = Counter()
    for block in trace.sent:
        tokens[block.source] += block.tokens
    counts = Counter(block.source for block in trace.sent)
    yield Text("trace.in_order")
    sources = list(tokens)
    for source in sources[:MAX_SOURCES]:
        name = source_name(source)
        yield Text("trace.share", name=name, count=counts[source], tokens=tokens[source])
    if others := sources[MAX_SOURCES:]:
        yield Text("trace.others", count=len(others), tokens=sum(tokens[name] for name in others))


def _largest(trace: PromptTrace) -> Iterator[Text]:
    blocks = [block for block in trace.sent if block.source not in ("history", "input")]
    if blocks:
        yield Text("trace.largest")
    for block in sorted(blocks, key=lambda block: -block.tokens)[:LARGEST]:
        yield Text("trace.block", name=block_name(trace, block), tokens=block.tokens)


def _cuts(trace: PromptTrace, private: bool) -> Iterator[Text]:
    kinds: dict[tuple[str, str, str], list[LostBlock]] = {}
    for cut in trace.lost:
        kinds.setdefault((cut.source, cut.form, cut.reason), []).append(cut)
    yield Text("trace.cuts" if kinds else "trace.no_cuts")
    by_size = sorted(kinds.values(), key=lambda cuts: -sum(cut.tokens for cut in cuts))
    for cuts in by_size[:MAX_CUTS]:
        first = cuts[0]
        named = private and len(cuts) == 1
        yield Text(
            "trace.cut",
            name=block_name(trace, first) if named else source_name(first.source),
            count=len(cuts),
            form=Text(f"trace.form_{first.form}"),
            reason=Text(f"trace.reason_{first.reason}"),
            tokens=sum(cut.tokens for cut in cuts),
        )
    if others := [cut for cuts in by_size[MAX_CUTS:] for cut in cuts]:
        yield Text("trace.others", count=len(others), tokens=sum(cut.tokens for cut in others))


def _lost_lore(trace: PromptTrace, private: bool) -> Iterator[Text]:
    lost = sorted((cut for cut in trace.lost if cut.source == "lore"), key=lambda cut: -cut.tokens)
    if private and len(lost) > 1:
        names = [block_name(trace, cut) for cut in lost[:MAX_LORE_NAMES]]
        yield Text("trace.lost_lore", names=names + ["…"] * (len(lost) > MAX_LORE_NAMES))
    if lost:
        yield Text("trace.more_room")


def _preprocessing(trace: PromptTrace, private: bool) -> Iterator[Text]:
    if not trace.details.get("preprocessed"):
        return
    result = PreprocessedMove.model_validate(trace.details["preprocessed"])
    key = "trace.preprocess_failed" if result.error else "trace.preprocessed"
    yield Text(
        key, template=shortened(result.template, LABEL_CHARS), seconds=round(result.ms / 1000, 2)
    )
    if private and result.error:
        yield Text("trace.error", text=shortened(result.error, RESULT_CHARS))
    if private and result.query:
        yield Text("trace.query", text=shortened(result.query))
    if private and result.output:
        yield Text("trace.output", text=shortened(result.output, RESULT_CHARS))


def block_name(
    trace: PromptTrace, part: SentBlock | LostBlock, limit: int = LABEL_CHARS
) -> Text | str:
    """A block that has only an id goes by our name for that id, else by its source."""
    if any(block.id == part.label and not block.label for block in trace.blocks):
        return name_for(part.label) or source_name(part.source)
    return shortened(part.label, limit)


def source_name(name: str) -> Text | str:
    if f"source_{name}" in catalog("trace"):
        return Text(f"trace.source_{name}")
    return shortened(name, LABEL_CHARS)
