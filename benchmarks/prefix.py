"""How much of each request repeats the start of the last, in play at a full context."""

import asyncio
from datetime import timedelta
from statistics import mean, median

from maibot_scene.assembler.repeats import repeated_share
from maibot_scene.messages import catalog
from maibot_scene.scene.story.turns import head_of

from .material import CORPUS, NO_CORPUS, Author
from .playing import Unplayed, play, scene_of, started, store, use_preset
from .table import not_run, row

WHAT = "repeated start of a request"
FILLING_TURNS = 130  # More than the default context holds.
SETTLING_TURNS = 2
MAX_TURNS = 60  # Longer than the history takes from one step to the next.
TOO_BIG = catalog("assembler")["too_big"]["zh"].partition("{")[0]
LAYOUTS = ("scene", "tavern")


def measure():
    """With default settings, and no command but those that choose the preset."""
    scene, tavern = (asyncio.run(share(None, layout)) for layout in LAYOUTS)
    yield row(f"{WHAT}, bundled preset", f"{scene:.0%}", _tavern(tavern), "90%", scene >= 0.9)
    if not CORPUS:
        yield not_run(f"{WHAT}, corpus presets", NO_CORPUS)
        return
    taverns = []
    for path in CORPUS:
        scene, tavern = (asyncio.run(share(path, layout)) for layout in LAYOUTS)
        taverns += [] if tavern is None else [tavern]
        if scene is None:
            yield not_run(f"{WHAT}, {path.stem}", "too big for the context")
        else:
            yield row(f"{WHAT}, {path.stem}", f"{scene:.0%}", _tavern(tavern), "80%", scene >= 0.8)
    middle = median(taverns)
    yield row(f"{WHAT}, median corpus preset, `tavern`", f"{middle:.0%}", "", "70%", middle >= 0.7)


def _tavern(figure):
    return "`tavern` layout: " + ("too big" if figure is None else f"{figure:.0%}")


async def share(preset, layout, **settings):
    """The mean from one step of the history to the next. None if the preset does not fit."""
    author = Author()
    async with started(layout=layout, trace_turns=0, **settings) as bot:
        if preset:
            await use_preset(bot, preset)
        await bot.say("/sc on")
        try:
            await play(bot, author.move(), author.reply())
        except Unplayed as refusal:
            if TOO_BIG in str(refusal):
                return None
            raise
        await store(bot, author.past(FILLING_TURNS), window_turns=FILLING_TURNS)
        scene, last, last_start, shares, steps = await scene_of(bot), [], 0, [], []
        while len(steps) < 2 and len(shares) < MAX_TURNS * (1 + len(steps)) + SETTLING_TURNS:
            bot.now += timedelta(minutes=1)
            await play(bot, author.move(), author.reply())
            sent = bot.story_calls[0].messages
            start = (await head_of(bot.app.db, scene.id)).window_start
            shares.append(repeated_share(last, sent))
            # A script that empties old messages moves the window by a turn, which is no step.
            if start > last_start + 1 and len(shares) > SETTLING_TURNS:
                steps.append(len(shares))
            last, last_start = sent, start
    return mean(shares[steps[0] if len(steps) == 2 else SETTLING_TURNS :])
