"""A large library and many scenes beside a few: commands, the event loop, and the file's size.

Commands are compared by the process's CPU time, in turns, so that a busy machine counts for little.
"""

import asyncio
import json
import time
from datetime import timedelta
from itertools import count
from statistics import median
from uuid import UUID

from maibot_scene.commands.handlers.presets import choosing
from maibot_scene.db import chats
from maibot_scene.library.importing.recognition import recognise
from maibot_scene.library.keeping import keep_file
from maibot_scene.preset_manager.selection import EntrySelection
from maibot_scene.scene.story.choices import PresetTuning, SceneChoices
from support.bot import PLAYER, give
from support.cardfiles import card

from .holds import watched
from .material import Author
from .playing import started, store
from .table import ratio_row, row

FEW, MANY = (5, 5, 5), (500, 1000, 2000)  # Presets, cards and scenes.
ENTRIES, STYLES, ENTRY_CHARACTERS = 100, 10, 400  # 140 KB, as the mean community preset has.
LONG_STORY = 20_000
ROUNDS, COLD_ROUNDS = 31, 5
START_SECONDS = 1  # From a start to the first command.
LISTS = ("/sc preset list", "/sc list all", "/sc card list")
TYPOS = ("/sc use 不存在的文风", "/sc card use 不存在的人")


def measure():
    return asyncio.run(_rows())


async def _rows():
    async with started() as many, started() as few:
        await stock(many, *MANY)
        await stock(few, *FEW)
        rows = [*await ratios(many, few), *await emptying(many)]
    return [*rows, *await forgetting(LONG_STORY)]


def preset(author):
    names = [f"文风：{author.prose(5)[:-1]}" for _ in range(STYLES)]
    names += [author.prose(7)[:-1] for _ in range(ENTRIES - STYLES)]
    prompts = [
        {
            "identifier": str(UUID(int=author.random.getrandbits(128))),
            "name": name,
            "role": "system",
            "content": author.prose(ENTRY_CHARACTERS),
        }
        for name in names
    ]
    order = [
        {"identifier": each["identifier"], "enabled": not n % STYLES}
        for n, each in enumerate(prompts)
    ]
    order.append({"identifier": "chatHistory", "enabled": True})
    prompts.append({"identifier": "chatHistory", "name": "Chat History", "marker": True})
    return {"prompts": prompts, "prompt_order": [{"character_id": 100001, "order": order}]}


async def stock(bot, presets, cards, scenes):
    """Every card is shared, and every scene is on, with a preset that it has tuned."""
    author, db = Author(), bot.app.db
    for n in range(presets + cards):
        name = f"{author.prose(6)[:-1]}{n}"
        raw = preset(author) if n < presets else card(name=name, description=author.prose(1000))
        await keep_file(db, recognise(f"{name}.json", json.dumps(raw).encode()), "", n)
    await bot.say("/sc card share all")
    async with db.transaction() as tx:
        for n in range(scenes):
            chat_id, item_id = f"qq:group:{n}", n % presets + 1
            tuning = PresetTuning(EntrySelection().with_edit("main", author.prose(100)))
            await chats.put(tx, chat_id, chat_id, True, "{}")
            scene_id = (await chats.scene_of(tx, chat_id, ""))["id"]
            choices = SceneChoices(item_id, {item_id: tuning})
            await chats.set_choices(tx, scene_id, choices.as_stored())
            await chats.turn_on(tx, scene_id, "qq:1", 0)
    await bot.restart()


async def ratios(many, few):
    async def compared(what, lines, users, *, cold=False):
        times = []
        for _ in range(COLD_ROUNDS if cold else ROUNDS):
            user = str(next(users)) if users else PLAYER
            times.append([await _cpu_ms(bot, lines, user, cold) for bot in (many, few)])
        ours, theirs = map(median, zip(*times, strict=True))
        return ratio_row(f"{what}, in a large library", ours, "in a small one", theirs, 2)

    rows = [await compared(f"`{line}`", [line], None) for line in (*LISTS, *TYPOS)]
    rows += [await compared(f"`{line}` after a start", [line], None, cold=True) for line in TYPOS]
    many.settings.play.pictures = False  # Only a long list is drawn, with 120 rows.
    rows += [await compared(f"`{line}` as text", [line], None) for line in LISTS[1:]]
    newcomers = count(time.time_ns())
    return [*rows, await compared("a new chat's first turn", ["/sc on", "推开门"], newcomers)]


async def _cpu_ms(bot, lines, user, cold):
    if cold:
        choosing._line.cache_clear()  # A new process would not have it.
        await bot.restart()
        await bot.app.settle()
        await asyncio.sleep(START_SECONDS)
    bot.now += timedelta(minutes=1)  # No limit on commands is met.
    start = time.process_time()
    for line in lines:
        assert await bot.say(line, user=user)
    return (time.process_time() - start) * 1000


async def emptying(bot):
    rows, new = [], preset(Author(seed=2))
    async with watched(rows, "a start"):
        await bot.restart()
        await bot.app.settle()
    async with watched(rows, "importing a preset, and its next version"):
        await give(bot, 新预设=new)
        await give(bot, 新预设=new | {"temperature": 0.5})
    before = await _size(bot)
    async with watched(rows, "deleting every preset, and shrinking the file"):
        for item in await bot.app.library.items("preset"):
            bot.now += timedelta(minutes=1)
            await bot.say(f"/sc preset delete {item.name} confirm")
        await bot.app.upkeep.tick()
    assert not await bot.app.library.items("preset")
    return [*rows, _size_row("its presets are deleted", before, await _size(bot))]


async def forgetting(turns):
    rows = []
    async with started() as bot:
        await bot.say("/sc on")
        await bot.say("推开门")
        await store(bot, Author().past(turns), window_turns=2 * turns)
        before = await _size(bot)
        async with watched(rows, f"`forget` of {turns:,} turns, and shrinking the file"):
            await bot.say("/sc forget")
            await bot.say("/sc forget confirm")
            await bot.app.upkeep.tick()
        return [*rows, _size_row("that story is erased", before, await _size(bot))]


async def _size(bot):
    await bot.app.db.shred()  # The log is no part of what there was to give back.
    return bot.app.db.path.stat().st_size / 2**20


def _size_row(when, before, after):
    figure, peer = f"{after:.1f} MB, {after / before:.0%}", f"before: {before:.1f} MB"
    return row(f"the database after {when}", figure, peer, "under 25%", after < before / 4)
