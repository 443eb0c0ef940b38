"""Greetings, replies, edits, continuations and logs all come in one way."""

import json

import pytest

from maibot_scene.scene.ports import ModelError
from support.bot import give, play, trailer
from support.cardfiles import card

PANEL = "<details><summary>行囊</summary>{}</details>"
LOVE = {"scriptName": "好感", "findRegex": r"/\[好感\+(\d+)\]/g", "placement": [2]}
LOVE["replaceString"] = "{{addvar::love::$1}}"


async def with_love(bot, **flags):
    extensions = {"regex_scripts": [LOVE | flags]}
    await give(bot, 阿栗=card(description="好感：{{getvar::love}}。", extensions=extensions))
    await play(bot, "/sc card use 阿栗", "/sc on")


async def test_each_greeting_sets_its_own_variables_and_they_outlast_a_change_of_style(bot):
    greetings = {
        "first_mes": "{{setvar::gold::50}}早",
        "alternate_greetings": ["{{addvar::gold::7}}晚"],
    }
    await give(bot, 阿栗=card(description="金币：{{getvar::gold}}。", **greetings))
    await play(bot, "/sc card use 阿栗", "/sc on", "你好", "/sc use 2", "再见")
    assert all("金币：50。" in call.text for call in bot.story_calls)
    await play(bot, "/sc card greeting 2", "你好")
    assert "金币：7。" in bot.prompt


@pytest.mark.parametrize(
    "flags", [{}, {"markdownOnly": True}, {"markdownOnly": True, "promptOnly": True}]
)
async def test_a_scripts_variable_counts_once_for_the_take_that_stands(bot, flags):
    await with_love(bot, **flags)
    bot.script(*["<think>[好感+3]</think>她笑了。[好感+3]"] * 2)
    assert await play(bot, "送花", "/sc retry") == "她笑了。"
    for words in ("你好", "再见"):
        await bot.say(words)
        assert "好感：3。" in bot.prompt


@pytest.mark.parametrize("flags", [{}, {"markdownOnly": True}])
@pytest.mark.parametrize(
    ("edit", "love"), [("她点头。[好感+5]", "6"), ("她点头。", "1"), ("笑 改成 哭", "4")]
)
async def test_an_edit_counts_its_own_marks_in_place_of_the_old(bot, flags, edit, love):
    await with_love(bot, **flags)
    bot.script("早。[好感+1]", "她笑了。[好感+3]")
    await play(bot, "早", "送花", f"/sc edit {edit}", "你好")
    assert f"好感：{love}。" in bot.prompt


async def test_an_edit_brings_its_own_panels(bot):
    bot.script("到了。" + PANEL.format("旧海图") + trailer({"金币": 7}))
    await play(bot, "/sc on", "出发")
    assert "纸海图" in await play(bot, "/sc edit 旧 改成 纸", "/sc more")
    assert "新海图" in await play(bot, "/sc edit 到了。" + PANEL.format("新海图"), "/sc more")
    assert "没有状态栏" in await play(bot, "/sc edit 到了。", "/sc more")
    assert "金币：7" in await bot.say("/sc state")


async def test_only_the_model_can_change_state_with_a_trailer(bot):
    await give(bot, 阿栗=card(first_mes="早。" + trailer({"甲": 1})))
    await play(bot, "/sc card use 阿栗", "/sc on", "你好", "/sc edit 好。" + trailer({"乙": 1}))
    state = await bot.say("/sc state")
    assert "甲" not in state and "乙" not in state


async def test_a_retry_after_continue_writes_only_the_continuation_again(bot):
    bot.script("门开了。" + trailer({"门": "开"}), "猫进来了。" + trailer({"猫": 1}), "狗进来了。")
    assert await play(bot, "/sc on", "推门", "/sc continue", "/sc retry") == "狗进来了。"
    assert "门开了。" in bot.prompt and "猫" not in bot.prompt
    assert await bot.say("/sc last") == "门开了。\n\n狗进来了。"
    state = await bot.say("/sc state")
    assert "门：开" in state and "猫" not in state
    assert "门开了。\n\n猫进来了。" in await bot.say("/sc swipe")
    assert await play(bot, "/sc undo", "/sc last") == "门开了。"
    assert await play(bot, "/sc retry", "/sc last") == "雨还在下。"


async def test_a_retry_after_a_failed_continue_continues_even_after_a_restart(bot):
    bot.script("门开了。", ModelError("server"), "猫进来了。", "窗开了。")
    await play(bot, "/sc on", "推门", "/sc save 门", "/sc continue")
    await bot.restart()
    assert await play(bot, "/sc retry", "/sc last") == "门开了。\n\n猫进来了。"
    assert await play(bot, "/sc load 门", "/sc retry", "/sc last") == "窗开了。"


async def test_a_rewording_of_a_continued_reply_outlasts_a_retry(bot):
    bot.script("门开了。" + PANEL.format("海图"), "猫来了。" + PANEL.format("宝剑"), "狗来了。")
    panels = await play(bot, "/sc on", "推门", "/sc continue", "/sc edit 门 改成 窗", "/sc more")
    assert panels == "【行囊】\n宝剑"
    assert (await play(bot, "/sc retry", "/sc last")).startswith("窗开了。\n\n狗来了。")


async def test_a_rewording_of_a_mark_counts_and_an_edit_keeps_a_greetings_variables(bot):
    await with_love(bot, markdownOnly=True)
    bot.script("她笑了。[好感+3]")
    await play(bot, "送花", "/sc edit +3 改成 +5", "你好")
    assert "好感：5。" in bot.prompt
    await give(
        bot, 阿岚=card(name="阿岚", description="金{{getvar::g}}", first_mes="{{setvar::g::50}}早")
    )
    await play(bot, "/sc card use 阿岚", "/sc edit 晚上好。", "你好")
    assert "金50" in bot.prompt


async def test_a_logs_reply_has_panels_and_passes_no_script_again(bot):
    await with_love(bot)
    lines = [{"user_name": "小林", "character_name": "阿栗"}]
    lines += [{"name": "阿栗", "is_user": False, "mes": "到了。[好感+3]" + PANEL.format("海图")}]
    await give(bot, 旧事="\n".join(map(json.dumps, lines)).encode())
    assert "海图" in await play(bot, "/sc load 旧事", "/sc more")
    await bot.say("你好")
    assert "好感：。" in bot.prompt and "[好感+3]" in bot.prompt


async def test_deleting_an_object_deletes_its_members_and_no_namesake(bot):
    bag = {"bag": {"colour": "blue", "lid": {"open": True}}, "bag_shop": "码头", "baggage": 2}
    bot.script(
        "一" + trailer(bag), "二" + trailer({"bag": {"lid": None}}), "三" + trailer({"bag": None})
    )
    state = await play(bot, "/sc on", "一", "二", "/sc state")
    assert "bag_colour" in state and "bag_lid" not in state
    state = await play(bot, "三", "/sc state")
    assert "bag_colour" not in state and "bag_shop" in state and "baggage" in state


async def test_a_value_takes_the_place_of_an_object(bot):
    bot.script("一" + trailer({"bag": {"colour": "blue"}}), "二" + trailer({"bag": "空"}))
    state = await play(bot, "/sc on", "一", "二", "/sc state")
    assert "bag：空" in state and "bag_colour" not in state
