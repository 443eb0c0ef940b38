"""Whether recall finds a planted fact, and what it costs.

The story, its facts and the questions are model-written. The rows with an embedding model need
`sentence-transformers`, which downloads the model.
"""

import asyncio
import sqlite3
from contextlib import asynccontextmanager, closing
from importlib.util import find_spec
from pathlib import Path
from statistics import mean, median
from tempfile import TemporaryDirectory
from time import perf_counter
from zlib import crc32

import numpy as np

from maibot_scene.assembler.tokens import estimate
from maibot_scene.scene.agents import Payer
from maibot_scene.scene.ports import Embeddings
from maibot_scene.scene.scenes import all_scenes
from maibot_scene.scene.timeline.turns import Turn, append, head_of
from support.bot import Bot

from .memory_story import CHATTER, FACTS, LANGUAGES, story

MODEL = "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2"
TARGETS = {"plain": 0.95, "reworded": 0.8}
TURNS = 2000
LONG_TURNS = 10_000
WINDOW_TURNS = 100
TIMED_TURNS = 100


def measure() -> list[dict]:
    return asyncio.run(_measure())


async def _measure():
    rows = await quality("keywords alone", None)
    if find_spec("sentence_transformers"):
        rows += await quality("with the embedding model", _real_embedder())
    else:
        rows.append(_row("recall with the embedding model", "needs sentence-transformers"))
    return rows + await cost("keywords alone", None) + await cost("with vectors", _instant_embedder)


async def quality(how, embedder):
    turns = story(TURNS)
    async with _playing(turns, embedder) as (bot, scene):
        recent = _fitting(turns, bot.settings.prompt.context_tokens)
        baseline = mean(fact.fact in recent for fact in FACTS)

        async def recalled(question):  # The whole story is searched, so that each fact is asked.
            return (await bot.services.memory.recall(scene, question, 2 * TURNS)).text

        rows = []
        for kind, target in TARGETS.items():
            found = [fact for fact in FACTS if fact.fact in await recalled(getattr(fact, kind))]
            share = len(found) / len(FACTS)
            each = ", ".join(f"{x} {sum(f.language == x for f in found)}" for x in LANGUAGES)
            rows.append(
                _row(
                    f"facts in the top 5, {kind} questions, {how}",
                    f"{share:.0%} ({each})",
                    f"recent history alone: {baseline:.0%}",
                    f"{target:.0%}",
                    share >= target,
                )
            )
        noise = sum([bool(await recalled(line)) for line in CHATTER])
        return [*rows, _row(f"chatter that recalls anything, {how}", f"{noise} of {len(CHATTER)}")]


async def cost(how, embedder):
    """Whole turns behind a fake host whose models answer at once, the two stories taking turns."""
    turns = story(LONG_TURNS)
    async with (
        _playing(turns[-WINDOW_TURNS:], embedder) as (short, _),
        _playing(turns, embedder) as (long, _),
    ):
        size = _index_bytes(long.services.db.path) / LONG_TURNS
        recalls = _timed_recall(long.services.memory)
        times = {short: [], long: []}
        for fact, (_, reply) in zip(FACTS, turns[:TIMED_TURNS], strict=True):
            for bot, taken in times.items():
                bot.script(reply)
                taken.append(await _turn_seconds(bot, fact.plain))
    few, many, recall = (1000 * median(taken) for taken in (*times.values(), recalls))
    rest = many - recall
    return [
        _row(
            f"recall over {LONG_TURNS:,} turns, {how}",
            f"{recall:.1f} ms ({recall / rest:.2f}×)",
            f"the rest of the turn: {rest:.1f} ms",
            "2×",
            recall <= 2 * rest,
        ),
        _row(
            f"a turn with {LONG_TURNS:,} turns stored, {how}",
            f"{many:.1f} ms ({many / few:.2f}×)",
            f"with {WINDOW_TURNS}: {few:.1f} ms",
            "1.2×",
            many <= 1.2 * few,
        ),
        _row(f"memory's index, {how}", f"{size / 1024:.1f} KB a turn"),
    ]


@asynccontextmanager
async def _playing(turns, embedder):
    with TemporaryDirectory() as folder:
        bot = Bot(Path(folder))
        bot.host.embedder = embedder
        bot.settings.memory.summary_turns = 0  # No model here could write them.
        await bot.start()
        try:
            await bot.say("/sc on")
            await bot.say("Hello")
            (scene,) = await all_scenes(bot.services.db)
            await _store(bot.services.db, scene.id, turns)
            bot.services.memory.catch_up(scene.id, Payer(scene.chat_id))
            await bot.desk.settle()
            yield bot, scene
        finally:
            await bot.desk.close()


async def _store(db, scene_id, turns):
    head = await head_of(db, scene_id)
    async with db.transaction() as tx:
        for words, reply in turns:
            turn = Turn(
                parent_id=head.id,
                depth=head.depth + 1,
                input=words,
                reply=reply,
                lines=head.lines + 2,
                window_start=max(0, head.depth + 2 - WINDOW_TURNS),
                details=head.details,
            )
            head = await append(tx, scene_id, turn)


def _fitting(turns, tokens):
    """The newest turns that would fill the whole context, with no room left for a preset."""
    kept = []
    for words, reply in reversed(turns):
        if (tokens := tokens - estimate(words + reply)) < 0:
            break
        kept.append(reply)
    return "\n".join(kept)


async def _turn_seconds(bot, words):
    """From the message to the reply. What memory does afterwards is not waited for by a player."""
    sent = []
    bot.host.accepts = lambda _: not sent.append(perf_counter())
    started = perf_counter()
    await bot.say(words)
    return sent[0] - started


def _timed_recall(memory):
    taken, recall = [], memory.recall

    async def timed(*arguments):
        started = perf_counter()
        recalled = await recall(*arguments)
        taken.append(perf_counter() - started)
        return recalled

    memory.recall = timed
    return taken


def _index_bytes(path):
    with closing(sqlite3.connect(path)) as db:
        return db.execute("SELECT sum(pgsize) FROM dbstat WHERE name LIKE 'passage%'").fetchone()[0]


def _real_embedder():
    from sentence_transformers import SentenceTransformer

    model = SentenceTransformer(MODEL)
    return lambda texts: Embeddings(MODEL, model.encode(list(texts)))


def _instant_embedder(texts):
    """Random vectors of a usual size: they cost recall what real ones would."""
    seeded = (np.random.default_rng(crc32(text.encode())) for text in texts)
    return Embeddings("random", [random.standard_normal(1024) for random in seeded])


def _row(what, figure, peer="", target="", met=None):
    return {"what": what, "figure": figure, "peer": peer, "target": target, "met": met}


if __name__ == "__main__":
    for row in measure():
        print(*row.values(), sep=" | ")
