"""What a card's MVU tree, schema and templates add to a turn, and the engine's memory."""

import asyncio
import json
import os
import subprocess

from support.bot import give
from support.bot import play as say_all
from support.scripted import STATE_MACRO, card_with, mvu_card

from .material import Author
from .playing import race, started
from .table import row

PEOPLE = 6
COMMANDS = 5
PLAIN_ENTRIES = 20
ENTRY_CHARACTERS = 300
TURNS = 60
SCENES = 50
TARGET_MS = 20

SCHEMA = """const person = z.object({
  好感度: z.coerce.number().transform(v => _.clamp(v, 0, LIMIT)),
  心情: z.string().prefault('平静'),
  背包: z.record(z.string(), z.object({ 数量: z.coerce.number() })).prefault({}),
});
$(() => registerMvuSchema(z.object({ 人物: z.record(z.string(), person) })));"""


def measure():
    return [*asyncio.run(_times()), asyncio.run(_memory())]


async def _times():
    author = Author()
    turns = [(author.prose(30), author.reply() + _update(turn)) for turn in range(TURNS)]
    async with started() as plain, started() as scripted:
        await _open(plain, _card(scripted=False))
        await race([plain], turns[:1])
        processes = len(_engine_processes())
        await _open(scripted, _card(scripted=True))
        without, with_scripts = await race([plain, scripted], turns)
        assert "好感度: 50" in scripted.prompt and "<%" not in scripted.prompt
    added = with_scripts - without
    return [
        row(
            "a warm turn with MVU, a schema and templates",
            f"{with_scripts:.1f} ms, {added:.1f} ms more",
            f"a plain card: {without:.1f} ms",
            f"{TARGET_MS} ms more",
            added <= TARGET_MS,
        ),
        row("engine processes for a plain card", processes, "", "none", not processes),
    ]


async def _memory():
    async with started() as bot:
        for scene in range(SCENES):
            await _open(bot, _card(scripted=True, number=scene), group=str(scene + 1))
            bot.script("雨停了。" + _update(0))
            assert "→" in await bot.say("你好", group=str(scene + 1), to_bot=True)
        size = sum(_engine_processes())
    return row(
        f"the engine's memory with {SCENES} scenes, each on its own such card", f"{size:.0f} MB"
    )


async def _open(bot, card, **where):
    await give(bot, card=card)
    await say_all(bot, f"/sc card use {card['data']['name']}", "/sc on", **where)


def _card(*, scripted, number=0):
    """The plain one has the same prose, less the branches that are not taken."""
    author, name = Author(seed=number), f"灯塔{number}号"
    lore = [author.prose(ENTRY_CHARACTERS) for _ in range(PLAIN_ENTRIES)]
    stages = [
        (author.prose(ENTRY_CHARACTERS), author.prose(ENTRY_CHARACTERS)) for _ in range(PEOPLE)
    ]
    if not scripted:
        return card_with(*lore, *(early for early, _ in stages), name=name)
    templates = [
        f"<% if (getvar('stat_data.人物.甲{n}.好感度') < 30) {{ %>{early}"
        f"<% }} else {{ %>{late}<% }} %>"
        for n, (early, late) in enumerate(stages)
    ]
    bag = {f"物{n}": {"数量": n} for n in range(5)}
    start = json.dumps({"人物": {f"甲{n}": {"好感度": 0, "背包": bag} for n in range(PEOPLE)}})
    schema = SCHEMA.replace("LIMIT", str(50 + number))
    return mvu_card(start, STATE_MACRO, *lore, *templates, scripts=[schema], name=name)


def _update(turn):
    people = ((turn + n) % PEOPLE for n in range(COMMANDS))
    patch = [{"op": "delta", "path": f"/人物/甲{n}/好感度", "value": 2} for n in people]
    commands = json.dumps(patch, ensure_ascii=False)
    return f"\n<UpdateVariable><JSONPatch>{commands}</JSONPatch></UpdateVariable>"


def _engine_processes():
    """The resident megabytes of each."""
    listing = subprocess.check_output(["ps", "-A", "-ww", "-o", "ppid=,rss=,args="], text=True)
    processes = (line.split(maxsplit=2) for line in listing.splitlines() if "worker.py" in line)
    return [int(kib) * 1024 / 1e6 for parent, kib, _ in processes if int(parent) == os.getpid()]
