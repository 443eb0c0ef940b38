"""Summarise the turns that have left the context, a batch at a time."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field
from itertools import accumulate

from ...assembler.blocks import Block
from ...assembler.tokens import estimate
from ...db import memory
from ...db.database import Database
from ...db.memory import TurnText
from ...db.turns import exists as turn_exists
from ...errors import UserError
from ...log import logger
from ...messages import Language, Text
from ...settings import Environment
from ..agents import Payer
from ..agents.agents import Agents
from ..agents.calls import CallFailed
from ..agents.spending import LimitReached
from ..reply import clean, split_reply
from ..reply.sequels import whole_sentences
from .backoff import Backoff
from .indexing import index_note

BATCH_TOKENS = 16_000
BATCHES_A_TURN = 5  # So that a long imported log is not all paid for at once.
MAX_SUMMARY_CHARS = 2000
MAX_REFUSALS = 5  # Then a batch is passed over: the model may never accept it.
_OF_THE_BATCH = ("refused", "filtered", "empty")


@dataclass
class Summariser:
    """Has the model summarise each batch of turns that has left the context."""

    db: Database
    agents: Agents
    env: Environment
    _backoffs: dict[int, Backoff] = field(default_factory=dict)  # Of scenes whose last call failed.
    _refusals: Counter[int] = field(default_factory=Counter)

    async def run(self, scene_id: int, payer: Payer) -> None:
        for _ in range(BATCHES_A_TURN):
            backoff = self._backoffs.get(scene_id) or Backoff(self.env.now)
            if backoff.is_waiting:
                return
            earlier = await memory.last_summary(self.db, scene_id)
            batch = await self._batch(scene_id, earlier.depth if earlier else -1)
            if not batch:
                return
            try:
                batch, text = await self._covered(batch, earlier.text if earlier else "", payer)
            except LimitReached:  # It says nothing about the batch, which a later turn takes up.
                return
            except UserError as error:
                logger.warning("Scene {} has turns left to summarise: {}", scene_id, error)
                self._backoffs[scene_id] = backoff
                backoff.fail()
                # An outage says nothing about the batch.
                is_outage = isinstance(error, CallFailed) and error.kind not in _OF_THE_BATCH
                self._refusals[scene_id] += not is_outage
                if self._refusals[scene_id] < MAX_REFUSALS:
                    return
                text = ""
            else:
                self._backoffs.pop(scene_id, None)
            del self._refusals[scene_id]
            async with self.db.transaction() as tx:
                if not await turn_exists(tx, batch[-1].turn_id):  # It was erased meanwhile.
                    return
                note_id = await memory.add_summary(tx, scene_id, batch[0], batch[-1], text)
                await index_note(tx, scene_id, "summary", note_id, text)

    async def _batch(self, scene_id: int, after_depth: int) -> list[TurnText]:
        """The next full batch, by turns or by tokens; else nothing."""
        settings = self.env.settings
        size = settings.memory.summary_turns
        window_start = await memory.window_start(self.db, scene_id)
        if not size or window_start - after_depth - 1 < size:
            return []
        turns = await memory.exchanges(self.db, scene_id, after_depth, size)
        room = min(BATCH_TOKENS, settings.prompt.context_tokens // 3)
        totals = accumulate(estimate(turn.input + turn.reply) for turn in turns)
        return turns[: max(1, sum(total <= room for total in totals))]

    async def _covered(
        self, batch: list[TurnText], earlier: str, payer: Payer
    ) -> tuple[list[TurnText], str]:
        """The turns that were summarised, and how. After a cut summary, half of them are tried."""
        text, is_cut = await self._summary(batch, earlier, payer)
        if is_cut and len(batch) > 1:
            batch = batch[: (len(batch) + 1) // 2]
            text, is_cut = await self._summary(batch, earlier, payer)
        if is_cut or len(text) > MAX_SUMMARY_CHARS:
            if not (text := whole_sentences(text[:MAX_SUMMARY_CHARS])):
                raise UserError("judging.no_summary")
            text = Text("judging.summary_cut", summary=text).render(self.env.language)
        return batch, text

    async def _summary(
        self, batch: Sequence[TurnText], earlier: str, payer: Payer
    ) -> tuple[str, bool]:
        """The text, and whether it ended at the limit."""
        language = self.env.language
        if not (turns := turns_as_text(batch, language)):
            return "", False
        before = Text("memory.earlier", summary=earlier).render(language) if earlier else ""
        inputs: dict[str, str | Sequence[Block]] = {"earlier": before, "turns": turns}
        answer = await self.agents.ask("summariser", inputs, payer, background=True)
        return summary_in(answer.text), answer.finish == "length"


def summary_in(answer: str) -> str:
    return clean(split_reply(answer).story).text


def turns_as_text(turns: Sequence[TurnText], language: Language) -> str:
    return "\n\n".join(_written(turn, language) for turn in turns if turn.input or turn.reply)


def _written(turn: TurnText, language: Language) -> str:
    parts = (("input", turn.input), ("reply", turn.reply))
    return "\n".join(
        f"[{Text(f'memory.from_{kind}', last=turn.depth).render(language)}] {text}"
        for kind, text in parts
        if text
    )
