"""How much the database grows with each turn, beyond the turn's own text."""

import asyncio
from collections import Counter

from .material import CORPUS, NO_CORPUS, Author, largest_preset, most_variables_preset
from .playing import play, started, store, use_preset
from .table import not_run, row

WHAT = "database growth a turn beyond its text"
FILLING_TURNS = 120  # More than the context holds.
WARMING_TURNS = 20
TURNS = 200
TARGET_KB = 10
PARTS = {"trace": "traces", "passage": "memory's index", "note": "summaries"}


def measure():
    rows = [asyncio.run(_row("bundled preset", None))]
    if not CORPUS:
        return [*rows, not_run(f"{WHAT}, corpus presets", NO_CORPUS)]
    presets = {"largest preset": largest_preset(), "most variables": most_variables_preset()}
    return rows + [asyncio.run(_row(*preset)) for preset in presets.items()]


async def _row(kind, preset):
    """No trace is pruned, so this is the growth before the retention setting limits it."""
    author = Author()
    async with started(trace_turns=WARMING_TURNS + TURNS + 1) as bot:
        if preset:
            await use_preset(bot, preset)
        await bot.say("/sc on")
        await play(bot, author.move(), author.reply())
        await store(bot, author.past(FILLING_TURNS))
        for turn in author.turns(WARMING_TURNS):
            await play(bot, *turn)
        before, text = await _sizes(bot), 0
        for words, reply in author.turns(TURNS):
            await play(bot, words, reply)
            text += len((words + reply.partition("\n")[0]).encode())
        growth = await _sizes(bot)
    growth.subtract(before)
    total = (growth["file"] - text) / TURNS / 1000
    parts = ", ".join(f"{name} {growth[name] / TURNS / 1000:.1f}" for name in PARTS.values())
    peer = f"the text: {text / TURNS / 1000:.1f} KB"
    figure = f"{total:.1f} KB ({parts})"
    return row(f"{WHAT}, {kind}", figure, peer, f"{TARGET_KB} KB", total < TARGET_KB)


async def _sizes(bot):
    db = bot.services.db
    (file,) = await db.row("SELECT page_count * page_size FROM pragma_page_count, pragma_page_size")
    sizes = Counter(file=file)
    for table, size in await db.rows("SELECT name, sum(pgsize) FROM dbstat GROUP BY name"):
        sizes[PARTS.get(table.partition("_")[0], table)] += size
    return sizes
