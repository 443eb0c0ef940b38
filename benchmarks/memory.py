"""Whether recall finds a planted fact. The story, the facts and the questions are model-written.

The rows with an embedding model need `sentence-transformers`, which downloads the model.
"""

import asyncio
from importlib.util import find_spec
from statistics import mean

from maibot_scene.assembler.tokens import estimate
from maibot_scene.scene.agents import Payer
from maibot_scene.scene.ports import Embeddings

from .memory_story import CHATTER, FACTS, LANGUAGES, story
from .playing import play, scene_of, started, store
from .table import not_run, row

MODEL = "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2"
TARGETS = {"plain": 0.95, "reworded": 0.8}
TURNS = 2000
HELD_OUT = FACTS[1::2]  # Tune on the other half only.


def measure():
    rows = asyncio.run(_rows("keywords", None))
    if not find_spec("sentence_transformers"):
        return [*rows, not_run("recall with vectors", "sentence-transformers is not installed")]
    return rows + asyncio.run(_rows("keywords and vectors", _embedder()))


async def _rows(how, embedder):
    turns = story(TURNS)
    async with started() as bot:
        bot.host.embedder = embedder
        bot.settings.memory.summary_turns = 0  # No model here could write them.
        await bot.say("/sc on")
        await play(bot, "Hello", "Hello")
        await store(bot, turns)
        scene = await scene_of(bot)
        recent = _fitting(turns, bot.settings.prompt.context_tokens)
        baseline = f"recent history alone: {mean(fact.fact in recent for fact in FACTS):.0%}"

        async def recalled(question):  # The whole story is searched, so that each fact is asked.
            payer = Payer(scene.chat.id, exempt=True)
            return (await bot.app.memory.recall(scene, question, 2 * TURNS, payer=payer)).text

        rows = []
        for kind, target in TARGETS.items():
            found = [fact for fact in FACTS if fact.fact in await recalled(getattr(fact, kind))]
            share = len(found) / len(FACTS)
            each = ", ".join(f"{x} {sum(f.language == x for f in found)}" for x in LANGUAGES)
            unseen = sum(fact in found for fact in HELD_OUT)
            each += f"; {unseen} of the {len(HELD_OUT)} held out"
            what = f"facts in the top 5, {kind} questions, {how}"
            rows.append(
                row(what, f"{share:.0%} ({each})", baseline, f"{target:.0%}", share >= target)
            )
        noise = sum([bool(await recalled(line)) for line in CHATTER])
        return [
            *rows,
            row(f"small talk that recalls anything, {how}", f"{noise} of {len(CHATTER)}"),
        ]


def _fitting(turns, tokens):
    """The newest turns that would fill the whole context, with no room left for a preset."""
    kept = []
    for words, reply in reversed(turns):
        if (tokens := tokens - estimate(words + reply)) < 0:
            break
        kept.append(reply)
    return "\n".join(kept)


def _embedder():
    from sentence_transformers import SentenceTransformer

    model, known = SentenceTransformer(MODEL), {}

    def embed(texts):
        if new := [text for text in dict.fromkeys(texts) if text not in known]:
            known.update(zip(new, model.encode(new), strict=True))
        return Embeddings(MODEL, [known[text] for text in texts])

    return embed
