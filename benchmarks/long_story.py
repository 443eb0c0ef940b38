"""A whole turn with 10,000 turns stored against 100, and recall's part in it."""

import asyncio
from statistics import median
from time import perf_counter

from .material import Author, instant_embedder
from .playing import play, race, started, store
from .table import ratio_row

SHORT, LONG = 100, 10_000
CONTEXT_TOKENS = 32_000  # The short story overflows it too, so both send as much and both recall.
TURNS = 100
TARGET = 1.2
RECALL_TARGET = 2


def measure():
    yield from asyncio.run(_rows("keywords", None))
    yield from asyncio.run(_rows("keywords and vectors", instant_embedder))


async def _rows(how, embedder):
    author = Author()
    past, first = author.past(LONG), (author.move(), author.reply())
    async with (
        started(context_tokens=CONTEXT_TOKENS) as short,
        started(context_tokens=CONTEXT_TOKENS) as long,
    ):
        for bot, length in ((short, SHORT), (long, LONG)):
            bot.host.embedder = embedder
            await bot.say("/sc on")
            await play(bot, *first)
            await store(bot, past[-length:])
        recalls = _time_recalls(long.app.memory)
        few, many = await race([short, long], author.turns(TURNS))
        recall = median(recalls)
        questions = [(f"{words[:-1]}？", reply) for words, reply in author.turns(TURNS // 2)]
        asked_few, asked_many = await race([short, long], questions)
        assert "<memory>" in long.prompt  # A fault in recall is only logged.
    return [
        ratio_row(f"a turn with {LONG:,} turns stored, {how}", many, f"{SHORT} turns", few, TARGET),
        ratio_row(f"…whose move asks, {how}", asked_many, f"{SHORT} turns", asked_few, TARGET),
        ratio_row(
            f"recall over {LONG:,} turns, {how}",
            recall,
            "the rest of the turn",
            many - recall,
            RECALL_TARGET,
        ),
    ]


def _time_recalls(memory):
    times, recall = [], memory.recall

    async def timed(*arguments, **named):
        start = perf_counter()
        recalled = await recall(*arguments, **named)
        times.append((perf_counter() - start) * 1000)
        return recalled

    memory.recall = timed
    return times
