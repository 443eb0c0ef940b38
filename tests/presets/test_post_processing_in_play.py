"""Play post-processes its requests, and its traces show what was sent."""

import pytest

from maibot_scene.db import traces
from maibot_scene.scene.agents.traces import load_trace
from support.bot import give, play
from support.presets import HISTORY, entry, preset
from support.scripted import card_with

ENTRIES = (
    *(entry("main", "MAIN"), entry("blank", " \n", role="assistant"), entry("rule", "RULE")),
    *(HISTORY, entry("last", "LAST")),
)


async def roles(bot, own, layout="tavern"):
    """The first letter of each message's role."""
    bot.settings.prompt.layout = layout
    await give(bot, 晚风=preset(*ENTRIES, custom_prompt_post_processing=own), 守塔人=card_with())
    await play(bot, "/sc preset use 晚风", "/sc card use 守塔人", "/sc on", "推开门")
    messages = bot.story_calls[-1].messages
    assert all(message["content"].strip() for message in messages)
    trace = await load_trace(bot.app.db, (await traces.listing(bot.app.db))[-1].turn_id)
    assert trace.replay() == trace.payload == messages and not trace.unhooked
    return "".join(message["role"][0] for message in messages)


@pytest.mark.parametrize(
    ("own", "layout", "expected"),
    [
        ("", "tavern", "sau"),
        (["nonsense"], "tavern", "sau"),
        ("claude", "tavern", "saus"),
        ("merge_tools", "tavern", "saus"),
        ("strict_tools", "tavern", "suau"),
        ("single", "tavern", "u"),
        ("", "scene", "sau"),
        ("strict", "scene", "suau"),
    ],
)
async def test_the_presets_own_mode_applies_and_else_semi(bot, own, layout, expected):
    assert await roles(bot, own, layout) == expected


async def test_the_setting_turns_it_off(bot):
    bot.settings.prompt.post_processing = False
    assert await roles(bot, "strict") == "ssauss"
