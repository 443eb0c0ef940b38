"""Whether recall finds a planted fact. The story, the facts and the questions are model-written.

The rows with an embedding model need `sentence-transformers`, which downloads the model.
"""

import asyncio
from statistics import mean

from maibot_scene.assembler.tokens import estimate
from maibot_scene.scene.agents import Payer

from . import embedder
from .memory_story import CHATTER, FACTS, LANGUAGES, story
from .playing import play, scene_of, started, store
from .table import not_run, row

TARGETS = {"plain": 0.95, "reworded": 0.8}
TURNS = 2000
IDLE_TOKENS = 300
MOVES = 200  # Half of them in each language.
HELD_OUT = FACTS[1::2]  # Tune on the other half only.


def measure():
    rows = asyncio.run(_rows("keywords", None))
    if not embedder.IS_INSTALLED:
        return [*rows, not_run("recall with vectors", embedder.NOT_INSTALLED)]
    return rows + asyncio.run(_rows("keywords and vectors", embedder.embed))


async def _rows(how, embed):
    turns = story(TURNS)
    async with started() as bot:
        bot.host.embedder = embed
        bot.settings.memory.summary_turns = 0  # No model here could write them.
        await bot.say("/sc on")
        await play(bot, "Hello", "Hello")
        await store(bot, turns)
        scene = await scene_of(bot)
        recent = _fitting(turns, bot.settings.prompt.context_tokens)
        baseline = f"recent history alone: {mean(fact.fact in recent for fact in FACTS):.0%}"

        async def recalled(question):  # The whole story is searched, so that each fact is asked.
            payer = Payer(scene.chat.id, exempt=True)
            memory = await bot.app.memory.recall(scene, question, 2 * TURNS, payer=payer)
            return "".join(block.content for block in memory.blocks)

        rows = []
        for kind, target in TARGETS.items():
            blocks = {fact: await recalled(getattr(fact, kind)) for fact in FACTS}
            found = [fact for fact in FACTS if fact.fact in blocks[fact]]
            share = len(found) / len(FACTS)
            each = ", ".join(f"{x} {sum(f.language == x for f in found)}" for x in LANGUAGES)
            unseen = sum(fact in found for fact in HELD_OUT)
            each += f"; {unseen} of the {len(HELD_OUT)} held out"
            figure = f"{share:.0%} ({each}), in {mean(map(estimate, blocks.values())):.0f} tokens"
            what = f"facts recalled, {kind} questions, {how}"
            rows.append(row(what, figure, baseline, f"{target:.0%}", share >= target))
        moves = [words for words, _ in turns[:MOVES]]
        idle = {
            "small talk": CHATTER,
            "a Chinese move": [words for words in moves if not words.isascii()],
            "an English move": [words for words in moves if words.isascii()],
        }
        for kind, lines in idle.items():
            tokens = [estimate(await recalled(line)) for line in lines]
            figure = (
                f"{mean(tokens):.0f} ({sum(map(bool, tokens))} of {len(lines)} recall anything)"
            )
            what = f"tokens that recall adds to {kind}, {how}"
            rows.append(row(what, figure, "", IDLE_TOKENS, mean(tokens) <= IDLE_TOKENS))
        return rows


def _fitting(turns, tokens):
    """The newest turns that would fill the whole context, with no room left for a preset."""
    kept = []
    for words, reply in reversed(turns):
        if (tokens := tokens - estimate(words + reply)) < 0:
            break
        kept.append(reply)
    return "\n".join(kept)
