"""How much of each request repeats the start of the last, in play at a full context."""

import asyncio
from bisect import bisect_left
from datetime import timedelta
from statistics import median

from maibot_scene.assembler.tokens import estimate
from maibot_scene.messages import catalog

from .material import CORPUS, NO_CORPUS, Author
from .playing import Unplayed, play, started, store, use_preset
from .table import not_run, row

WHAT = "repeated start of a request"
CONTEXT_TOKENS = 32_000
FILLING_TURNS = 100  # More than the context holds.
TURNS = 200
TOO_BIG = catalog("assembler")["too_big"]["zh"].partition("{")[0]
PEER_TURNS = 30  # Its requests have no long cycle to average over.


def measure():
    """The peer is the `tavern` layout, which sends what SillyTavern would."""
    yield _row("bundled preset", [None], 0.9)
    what = "median corpus preset, changing entries moved"
    yield _row(what, CORPUS, 0.8) if CORPUS else not_run(f"{WHAT}, {what}", NO_CORPUS)


def _row(what, presets, target):
    ours, theirs = (
        [share for preset in presets if (share := asyncio.run(_share(preset, *how))) is not None]
        for how in (("scene", TURNS), ("tavern", PEER_TURNS))
    )
    figure = f"{median(ours):.1%}"
    if len(presets) > 1:
        figure += f" (lowest {min(ours):.1%}; {len(ours)} of {len(presets)} fit)"
    peer = f"`tavern` layout: {median(theirs):.1%}"
    return row(f"{WHAT}, {what}", figure, peer, f"{target:.0%}", median(ours) >= target)


async def _share(preset, layout, turns):
    """The mean over the turns, in tokens. None if the preset is too big for the context."""
    author = Author()
    async with started(context_tokens=CONTEXT_TOKENS, layout=layout, trace_turns=0) as bot:
        if preset:
            await use_preset(bot, preset)
        if preset and layout == "scene":
            await bot.say("/sc preset cache on")
        await bot.say("/sc on")
        try:
            await play(bot, author.move(), author.reply())
        except Unplayed as refusal:
            if TOO_BIG in str(refusal):
                return None
            raise
        await store(bot, author.past(FILLING_TURNS))
        last, total = "", 0
        for words, reply in author.turns(turns + 1):
            bot.now += timedelta(minutes=1)
            await play(bot, words, reply)
            sent = "".join(f"{m['role']}\n{m['content']}\n" for m in bot.story_calls[0].messages)
            total += estimate(_common_start(last, sent)) / estimate(sent)
            last = sent
    return total / turns


def _common_start(old, new):
    length = bisect_left(range(len(new) + 1), True, key=lambda n: not old.startswith(new[:n]))
    return new[: length - 1]
