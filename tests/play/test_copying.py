"""A private set-up with another card than the group's."""

import pytest

from support.bot import OPERATOR, PLAYER

GROUP = "30001"


@pytest.fixture
async def playing(bot):
    for name in ("阿栗", "小满"):
        card = {"name": name, "description": f"{name}的设定", "first_mes": f"我是{name}。"}
        bot.put_import(f"{name}.json", {"spec": "chara_card_v2", "data": card})
        await bot.say(f"/sc import {name}")
    await bot.say("/sc card share 阿栗")
    await bot.say("/sc card use 小满")
    await bot.say("/sc card use 阿栗", PLAYER, GROUP)
    await bot.say("/sc on", PLAYER, GROUP)
    await move(bot, "买面包")
    return bot


async def move(bot, text):
    await bot.say(text, PLAYER, GROUP, to_bot=True)
    return bot.prompt


async def test_in_the_group_it_starts_a_new_story_and_load_brings_the_old_card_back(playing):
    answer = await playing.say("/sc copy", OPERATOR, GROUP)
    assert "/sc 读档 自动1" in answer and answer.endswith("我是小满。")
    prompt = await move(playing, "你好")
    assert "小满的设定" in prompt and "阿栗" not in prompt and "买面包" not in prompt

    await playing.say("/sc 读档 自动1", PLAYER, GROUP)
    prompt = await move(playing, "再来一个")
    assert "阿栗的设定" in prompt and "买面包" in prompt and "小满" not in prompt


async def test_from_private_it_waits_until_the_group_has_stopped(playing):
    assert "还没复制" in await playing.say(f"/sc copy {GROUP}")
    assert "阿栗的设定" in await move(playing, "再来一个")
    await playing.say("/sc off", PLAYER, GROUP)
    assert "在群里开始：/sc 开" in await playing.say(f"/sc copy {GROUP}")
    assert (await playing.say("/sc on", PLAYER, GROUP)).endswith("我是小满。")


async def test_with_no_group_known_no_number_is_offered(bot):
    assert "/sc 复制 1" not in await bot.say("/sc copy")
