"""How much the database grows with each turn, beyond the turn's own text."""

import asyncio
from collections import Counter
from statistics import linear_regression

from .material import CORPUS, NO_CORPUS, Author, instant_embedder, most_variables_preset
from .playing import play, started, store, use_preset
from .table import not_run, row

WHAT = "database growth a turn beyond its text"
FILLING_TURNS = 120  # More than the context holds.
TURNS = 400
TARGET_KB = 10
INDEX = "memory's index"
PARTS = {"trace": "traces", "passage": INDEX, "terms": INDEX}  # By the start of a table's name.


def measure():
    yield asyncio.run(_row("bundled preset", None, None))
    if not CORPUS:
        yield not_run(f"{WHAT}, corpus preset", NO_CORPUS)
        return
    kind, preset = "corpus preset with most variables", most_variables_preset()
    yield asyncio.run(_row(kind, preset, None))
    yield asyncio.run(_row(f"{kind}, and vectors", preset, instant_embedder))


async def _row(kind, preset, embedder):
    """No trace is pruned, so this is the growth before the retention setting limits it."""
    author = Author()
    async with started(trace_turns=2 * TURNS) as bot:
        bot.host.embedder = embedder
        if preset:
            await use_preset(bot, preset)
        await bot.say("/sc on")
        await play(bot, author.move(), author.reply())
        await store(bot, author.past(FILLING_TURNS))
        await play(bot, author.move(), author.reply())
        before, sizes, text = await _parts(bot), [], 0
        for words, reply in author.turns(TURNS):
            await play(bot, words, reply)
            text += len((words + reply.partition("\n")[0]).encode())
            sizes.append(await _file_size(bot) - text)
        grown = await _parts(bot) - before
    assert grown["traces"] and grown[INDEX]  # Their faults are only logged.
    # The file grows in leaps, as the index merges its segments and then fills what that freed.
    growth = linear_regression(range(TURNS), sizes).slope / 1000
    parts = ", ".join(f"{name} {grown[name] / TURNS / 1000:.1f}" for name in ("traces", INDEX))
    peer = f"the text: {text / TURNS / 1000:.1f} KB"
    figure = f"{growth:.1f} KB ({parts})"
    return row(f"{WHAT}, {kind}", figure, peer, f"{TARGET_KB} KB", growth < TARGET_KB)


async def _file_size(bot):
    sql = "SELECT page_count * page_size FROM pragma_page_count, pragma_page_size"
    return (await bot.app.db.row(sql))[0]


async def _parts(bot):
    sizes, db = Counter(), bot.app.db
    for table, size in await db.rows("SELECT name, sum(pgsize) FROM dbstat GROUP BY 1"):
        sizes[PARTS.get(table.partition("_")[0])] += size
    return sizes
