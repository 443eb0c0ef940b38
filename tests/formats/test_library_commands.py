"""What importing and deleting do to the stories that use a file."""

import pytest

from support.bot import give, play
from support.cardfiles import card, world_info
from support.presets import evening_breeze

BAKER = card(name="Alice", creator="Lin", description="A baker who gets up at four every morning.")
PILOT = card(name="Alice", creator="Wu", description="A pilot who flies the mail over the sea.")


@pytest.fixture
async def baking(bot):
    await give(bot, baker=BAKER)
    await play(bot, "/sc card use Alice", "/sc on", "早")
    return bot


async def test_a_namesake_is_kept_beside_a_card_and_the_story_keeps_its_character(baking):
    answer = await give(baking, pilot=PILOT)
    assert "另一份文件" in answer and "Alice (Wu)" in answer
    await baking.say("你好")
    assert "baker" in baking.prompt and "pilot" not in baking.prompt


async def test_importing_a_deleted_card_again_mends_its_story_and_saves(baking):
    await play(baking, "/sc save 早上", "/sc card delete Alice confirm")
    assert "角色卡已被删除" in await baking.say("你好")
    assert "角色卡已被删除" in await play(baking, "/sc new", "/sc load 早上")
    assert "接回" in await give(baking, again=BAKER)
    assert "已被删除" not in await play(baking, "/sc load 自动1")
    await baking.say("你好")
    assert "baker" in baking.prompt


async def test_a_card_that_comes_back_does_not_take_over_a_story_begun_without_it(baking):
    await play(baking, "/sc card delete Alice confirm", "/sc new")
    await give(baking, again=BAKER)
    await baking.say("你好")
    assert "baker" not in baking.prompt


@pytest.mark.parametrize(
    ("uses", "delete"),
    [
        ([], "card delete Ali"),
        ([], "preset delete 晚"),
        (["card use Alice", "on", "save 1", "card clear"], "card delete Alice"),
        (["use 晚风"], "preset delete 晚风"),
        (["use 治愈", "preset layout tavern", "use 内置"], "preset delete 晚风"),
        (["lore on 小镇"], "lore delete 小镇"),
    ],
)
async def test_deleting_what_is_used_or_half_named_asks_first(bot, uses, delete):
    await give(bot, baker=BAKER, 小镇=world_info({"content": "灯塔"}), 晚风=evening_breeze())
    for line in uses:
        await bot.say(f"/sc {line}")
    question = await bot.say(f"/sc {delete}")
    assert "已删除" not in question
    assert "已删除" in await bot.say(question[question.index("/sc") :])


async def test_a_part_of_a_name_deletes_only_after_its_question(bot):
    await give(bot, baker=BAKER, 小镇=world_info({"content": "灯塔"}))
    assert "已删除" not in await bot.say("/sc card delete Ali confirm")
    assert "已删除" in await bot.say("/sc card delete Ali confirm")
    assert "已删除" in await bot.say("/sc lore delete 小镇")


@pytest.mark.parametrize("creator", ["", "Lin"])
async def test_a_shared_book_or_block_of_rules_does_not_make_one_character(bot, creator):
    rules = "Answer in two short paragraphs. Never speak for the player. Keep the pace slow."
    entries = [
        {"keys": [f"k{n}"], "content": f"Harbour number {n} lies to the north."} for n in range(30)
    ]
    for name, who in (
        ("x", "A fox spirit who guards a shrine."),
        ("y", "A robot that mends boats."),
    ):
        shared = {"creator": creator, "character_book": {"entries": entries}}
        answer = await give(bot, **{name: card(description=f"{who} {who[::-1]} {rules}", **shared)})
    assert "另一份文件" in answer


async def test_a_regex_set_under_two_names_runs_once(bot):
    scripts = [
        {"scriptName": "下", "findRegex": "/下/g", "replaceString": "下下", "placement": [2]}
    ]
    await give(bot, **{"雨": scripts, "雨 (1)": scripts})
    assert await play(bot, "/sc on", "早") == "雨还在下下。"
