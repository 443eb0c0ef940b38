"""Whole turns behind a fake host whose models answer at once."""

from contextlib import asynccontextmanager
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory
from time import perf_counter

from maibot_scene.scene.agents import Payer
from maibot_scene.scene.story.scenes import all_scenes
from maibot_scene.scene.story.turns import Turn, append_turn, head_of
from maibot_scene.settings import PromptSettings
from support.bot import Bot

from .material import Author

WINDOW_TURNS = 100
SUMMARIES = 1200  # Enough for the longest story.
SUMMARY_CHARACTERS = 200


class Unplayed(Exception):
    """A move did not reach the model. The argument is what the bot answered."""


@asynccontextmanager
async def started(**prompt_settings):
    with TemporaryDirectory() as folder:
        bot = Bot(Path(folder))
        bot.settings.prompt = PromptSettings(**prompt_settings)
        author = Author(seed=1)
        bot.script(*(author.prose(SUMMARY_CHARACTERS) for _ in range(SUMMARIES)), task="planner")
        await bot.start()
        try:
            yield bot
        finally:
            await bot.app.close()


async def use_preset(bot, path):
    bot.put_import("preset.json", path.read_bytes())
    await bot.say("/sc preset import preset.json")
    await bot.say("/sc preset use preset")
    assert (await scene_of(bot)).choices.preset


async def scene_of(bot):
    (scene,) = await all_scenes(bot.app.db)
    return scene


async def store(bot, turns, window_turns=WINDOW_TURNS):
    """Add inputs and replies to the story without playing them, and let memory catch up."""
    db, scene = bot.app.db, await scene_of(bot)
    head = await head_of(db, scene.id)
    async with db.transaction() as tx:
        for words, reply in turns:
            turn = Turn(
                parent_id=head.id,
                depth=head.depth + 1,
                input=words,
                reply=reply,
                shown=reply,
                lines=head.lines + 2,
                window_start=max(0, head.depth + 2 - window_turns),
                snapshot=head.snapshot,
            )
            head = await append_turn(tx, scene.id, turn)
    while True:  # Each round writes only a few summaries.
        bot.host.calls.clear()
        bot.app.memory.catch_up(scene.id, Payer(scene.chat.id, exempt=True))
        await bot.app.settle()
        if not bot.host.calls:
            return


async def play(bot, words, reply):
    """One turn. Returns its milliseconds, with the indexing that follows the reply."""
    bot.host.calls.clear()
    bot.script(reply)
    start = perf_counter()
    answer = await bot.say(words)
    taken = (perf_counter() - start) * 1000
    if not bot.story_calls:
        raise Unplayed(answer)
    return taken


async def race(bots, turns):
    """Each bot's median time for the same turns. They alternate, so noise falls on all alike."""
    times = [[await play(bot, words, reply) for bot in bots] for words, reply in turns]
    return [median(column) for column in zip(*times, strict=True)]
