"""What ten times the usual size costs, and how long heavy work keeps the event loop waiting."""

import asyncio
import selectors
import sqlite3
import time
import tracemalloc
from contextlib import closing
from statistics import median

from maibot_scene.scene.ports import ChatFile
from support.bot import Held, trailer
from support.cardfiles import as_json, card, card_chunk, png, world_info
from support.edges import HANGING, LAUGHTER, chat_log, playing
from support.presets import entry, preset

from .material import CORPUS, NO_CORPUS, Author, largest_preset
from .playing import started
from .table import not_run, row

MAX_RATIO = 13  # "About ten times."
MAX_STALL_MS = 100
UNLOAD_MS = 1500


def _preset(author, size):
    macros = "{{{{setvar::v{0}::{1}}}}}{{{{getvar::v{0}}}}}{{{{user}}}}"
    entries = [
        entry(
            f"e{n}",
            name=author.prose(8),
            content=author.prose(100) + macros.format(n, author.prose(10)),
        )
        for n in range(size)
    ]
    return as_json(preset(*entries)), ["/sc use file", "/sc on", "推开门"], []


def _card(author, size):
    data = png(card_chunk(card(description=author.prose(size), first_mes="早。"), "zTXt"))
    return data, ["/sc card use 阿栗", "/sc on", "推开门"], []


def _lorebook(author, size):
    entries = ({"key": [author.prose(5)], "content": author.prose(100)} for _ in range(size))
    return as_json(world_info(*entries)), ["/sc lore on file", "/sc on", "推开门"], []


def _log(author, size):
    return chat_log(size, author.prose(200)), ["/sc load file", "推开门"], []


def _turn(author, size):
    paragraphs = (f"<p>**{author.prose(10)}**{author.prose(90)}</p>\n" for _ in range(size // 25))
    reply = "".join(paragraphs) + trailer({f"v{n}": n for n in range(size // 25)})
    return None, ["/sc on", author.prose(size)], [reply]


SIZES = {
    "a preset of {:,} entries, imported and played": (_preset, 200),
    "a PNG card of {:,} characters, imported and played": (_card, 10_000),
    "a lorebook of {:,} entries, imported and played": (_lorebook, 500),
    "a chat log of {:,} messages, imported and played": (_log, 200),
    "a move of {:,} characters with a reply four times as long": (_turn, 500),
}


def measure():
    return [
        *(_ten_times(what, *made) for what, made in SIZES.items()),
        *_stalls(),
        asyncio.run(_unload()),
    ]


def _ten_times(what, make, size):
    costs = []
    for scale in (1, 10):
        seconds = [asyncio.run(_cost(make(Author(seed), size * scale))) for seed in range(3)]
        made = make(Author(3), size * scale)
        tracemalloc.start()
        asyncio.run(_cost(made))
        costs.append((median(seconds) * 1000, tracemalloc.get_traced_memory()[1] / 2**20))
        tracemalloc.stop()
    (ms, megabytes), (more_ms, more_megabytes) = costs
    ratios = (more_ms / ms, more_megabytes / megabytes)
    return row(
        what.format(size * 10),
        "{:.1f}× the CPU time, {:.1f}× the peak memory".format(*ratios),
        f"a tenth of it: {ms:.0f} ms, {megabytes:.1f} MB",
        f"{MAX_RATIO}×",
        max(ratios) <= MAX_RATIO,
    )


async def _cost(made):
    data, lines, replies = made
    async with started(context_tokens=10**6) as bot:
        bot.script(*replies)
        start = time.process_time()
        if data:  # Sent in the chat: reading from the folder reserves room for the largest file.
            await bot.say("/sc import", file=ChatFile("file.json", data))
        answers = [await bot.say(line) for line in lines]
        assert bot.story_calls, answers
        return time.process_time() - start


async def _unload():
    async with started() as bot:
        bot.script(*(Held("") for _ in range(50)))
        for player in map(str, range(50)):
            await bot.send("/sc on", player)
            await bot.send("推开门", player)
        with closing(sqlite3.connect(bot.app.db.path, isolation_level=None, timeout=60)) as db:
            await asyncio.sleep(3)
            db.execute("BEGIN IMMEDIATE")
            await bot.send("/sc on")
            start = time.perf_counter()
            await bot.app.close()
            ms = (time.perf_counter() - start) * 1000
    what = "an unload with 50 turns being written and the database locked"
    return row(what, f"{ms:.0f} ms", "", f"{UNLOAD_MS} ms", ms <= UNLOAD_MS)


class _Watch(selectors.DefaultSelector):
    """The process's CPU time between the loop's looks at its sockets.

    It counts a thread that keeps the interpreter's lock, and not other programs on a busy machine.
    """

    longest = 0.0
    last = None

    def select(self, timeout=None):
        now = time.process_time()
        self.longest, self.last = max(self.longest, now - (self.last or now)), now
        return super().select(0.002 if timeout is None else min(timeout, 0.002))


def _stalls():
    watch = _Watch()
    with asyncio.Runner(loop_factory=lambda: asyncio.SelectorEventLoop(watch)) as runner:
        return runner.run(_watched(watch))


async def _watched(watch):
    rows = []

    async def during(what, work, expected):
        watch.longest, watch.last = 0, None
        assert expected in (answer := await work), answer
        ms = watch.longest * 1000
        what = f"longest wait of the event loop, in CPU time: {what}"
        rows.append(row(what, f"{ms:.0f} ms", "", f"{MAX_STALL_MS} ms", ms <= MAX_STALL_MS))

    async with started() as bot:
        await bot.say("/sc on")
        await bot.say("推开门")
        if CORPUS:
            bot.put_import("large.json", largest_preset().read_bytes())
            await during("importing the largest preset", bot.say("/sc import large.json"), "large")
            await bot.say("/sc use large")
            await bot.restart()
            await during("its first turn", bot.say("推开门"), "雨还在下")
            await during("its export", bot.say("/sc preset export"), "exports")
        else:
            rows.append(not_run("the event loop during the largest preset", NO_CORPUS))
        bot.put_import("log.jsonl", chat_log(10_000, Author().prose(200)))
        await during("importing a log of 10,000 messages", bot.say("/sc import log.jsonl"), "5000")
        hanging = playing(scripts=HANGING[:1], reply=LAUGHTER)
        await during("a script that hangs", hanging(bot), "小猫笑了")
    return rows
