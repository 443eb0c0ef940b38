"""Banned words, a chat's own length and point of view, regex switches and template edits."""

import pytest

from support.bot import PLAYER, give, play
from support.presets import HISTORY, entry, preset

SLIP = "上一条回复用了禁词"


@pytest.fixture(params=["scene", "tavern"])
async def laid_out(request, bot):
    bot.settings.prompt.layout = request.param
    return bot


def script(name, find, replace, **fields):
    own = {"scriptName": name, "findRegex": find, "replaceString": replace}
    return {**own, "placement": [2], **fields}


def scripted(*scripts):
    entries = [entry(f"e{n}", f"第 {n} 条规矩：多写看得见的东西。") for n in range(6)]
    return preset(*entries, HISTORY, extensions={"regex_scripts": list(scripts)})


async def reply_to(bot, text, **where):
    bot.script(text)
    return await bot.say("然后呢", **where)


async def test_banned_words_are_plain_text_and_can_be_removed(laid_out):
    bot = laid_out
    await play(bot, '/sc ban 眸光，{{char}}、"a beat" 眸光', "/sc on", "早")
    assert "「眸光」、「{{char}}」、「a beat」。" in bot.prompt
    removed = await bot.say("/sc ban clear")
    await bot.say("早")
    assert "眸光" not in bot.prompt
    await bot.say(removed[removed.index("/sc") :])
    assert "禁词里没有：风" in await bot.say("/sc 禁词 删除 眸光 风")
    assert "2 个：{{char}}、a beat" in await bot.say("/sc ban")


async def test_a_slip_is_named_at_the_end_and_follows_the_timeline(laid_out):
    bot = laid_out
    await play(bot, "/sc ban 眸光 ash", "/sc on")
    await reply_to(bot, "她眸光一闪，去 wash 杯子。")
    start = bot.story_calls[-1].messages[0]
    await bot.say("早")
    assert SLIP + "「眸光」。" in "".join(m["content"] for m in bot.story_calls[-1].messages[-2:])
    assert bot.story_calls[-1].messages[0] == start
    assert len(bot.host.calls) == 2
    await bot.say("/sc retry")
    assert SLIP in bot.prompt
    await bot.say("再说")
    assert SLIP not in bot.prompt
    await play(bot, "/sc undo", "/sc edit 满地是ASH。", "再说")
    assert SLIP + "「ash」。" in bot.prompt


async def test_banning_has_limits_and_is_the_keepers(bot):
    assert "30 字" in await bot.say("/sc ban 风 " + "长" * 31)
    assert "最多 100" in await bot.say("/sc ban " + " ".join(f"w{n}" for n in range(101)))
    assert "还没有" in await bot.say("/sc ban")
    await play(bot, "/sc on", "/sc ban 雨", group="1")
    for line in ("/sc ban 风", "/sc ban clear"):
        await bot.say(line, PLAYER, "1")
    assert "1 个：雨" in await bot.say("/sc ban", PLAYER, "1")


async def test_one_rule_is_sent_for_length_and_one_for_point_of_view(laid_out):
    bot = laid_out
    rules = preset(
        entry("p2", "称玩家为你。", name="第二人称"),
        entry("p3", "只用他和她。", name="第三人称", on=False),
        entry("size", "{{setvar::n::写满两千字}}", name="字数设定"),
        entry("guide", "多写细节。{{getvar::n}}", name="写作指南"),
        entry("digest", "摘要五十字。", name="摘要字数"),
        HISTORY,
    )
    await give(bot, 规矩=rules)
    await play(bot, "/sc use 规矩", "/sc preset toggle 第三人称", "/sc on", "早")
    assert "第三人称" in await bot.say("/sc pov 1")
    assert "字数设定" in await bot.say("/sc length 300")
    await bot.say("早")
    assert [w for w in ("只用他和她", "写满两千字") if w in bot.prompt] == []
    assert all(w in bot.prompt for w in ("第一人称", "约 300 字", "多写细节", "摘要五十字"))
    assert "视角：第一人称\n长度：约 300 字" in await bot.say("/sc status")
    await play(bot, "/sc pov default", "/sc length off", "早")
    assert all(w in bot.prompt for w in ("只用他和她", "写满两千字"))


async def test_scripts_are_listed_and_switched_one_by_one(bot):
    twins = [script("换", "/猫/g", "虎", id="x"), script("换", "/狗/g", "狼", id="x")]
    card = {"name": "阿雾", "description": "灯塔看守", "first_mes": "你好。"}
    card["extensions"] = {"regex_scripts": [script("鸟", "/鸟/g", "鹰", disabled=True)]}
    await give(bot, 甲=scripted(*twins), 阿雾={"spec": "chara_card_v2", "data": card})
    await play(bot, "/sc use 甲", "/sc card use 阿雾", "/sc on")
    assert "1 换 ● 预设\n2 换 ● 预设\n3 鸟 ○ 角色卡" in await bot.say("/sc regex off 1")
    assert "「换」" in await bot.say("/sc regex 2 off")
    assert "不能单独删除" in await bot.say("/sc regex delete 1")
    await bot.say("/sc regex on 鸟")
    assert "虎狗鹰" in await reply_to(bot, "猫狗鸟。")


@pytest.mark.parametrize(("name", "key"), [("猫", "new"), ("大猫", "old")])
async def test_a_switch_outlasts_an_update_that_keeps_the_id_or_the_name(bot, name, key):
    await give(bot, 甲V1=scripted(script("猫", "/猫/g", "虎", id="old")))
    await play(bot, "/sc use 甲V1", "/sc on", "/sc regex off 猫")
    await give(bot, 甲V2=scripted(script("狗", "/狗/g", "狼"), script(name, "/猫/g", "豹", id=key)))
    await bot.say("/sc preset update")
    assert "猫狼" in await reply_to(bot, "猫狗。")


async def test_a_set_applies_only_where_it_is_on(bot):
    await bot.say("/sc on", PLAYER)
    await give(bot, 动物=[script("猫", "/猫/g", "虎"), script("狗", "/狗/g", "狼")])
    await bot.say("/sc on")
    assert "虎狼" in await reply_to(bot, "猫狗。")
    assert "猫狗" in await reply_to(bot, "猫狗。", user=PLAYER)
    await play(bot, "/sc regex on 动物", "/sc regex off 狗", "/sc regex delete 1 确认", user=PLAYER)
    assert "虎狗来" in await reply_to(bot, "猫狗来了。", user=PLAYER)


async def test_a_bundled_template_is_edited_taken_back_and_restored(bot):
    first = await bot.say("/sc pre show 1")
    assert "{{userInput}}" in first
    assert "<output>" in await bot.say("/sc pre edit 1 system 随便写写")
    await play(
        bot, "/sc pre edit 1 system append 多想一步。", "/sc pre edit user 看：{{userInput}}"
    )
    await play(bot, "/sc pre use 1", "/sc on", "早")
    assert any("多想一步。" in call.text and "看：早" in call.text for call in bot.host.calls)
    edited = await bot.say("/sc pre show")
    assert await play(bot, "/sc pre edit 1 reset", "/sc pre show 1") == first
    assert await play(bot, "/sc pre edit 1 undo", "/sc pre show 1") == edited
    assert await play(bot, *["/sc pre edit 1 undo"] * 2, "/sc pre show 1") == first
    assert "没有可以撤销" in await bot.say("/sc pre edit 1 undo")
    assert not list(bot.data_dir.glob("templates/*.json"))


async def test_a_copy_is_a_template_of_its_own_and_only_operators_write(bot):
    await play(bot, "/sc pre copy 1 my own", "/sc pre edit my own description 自用")
    assert "已经有" in await bot.say("/sc pre copy 2 My Own")
    assert "只有自带" in await bot.say("/sc pre edit my own reset")
    await play(bot, "/sc pre edit my own description 乱写", "/sc pre copy 1 别的", user=PLAYER)
    listed = await bot.say("/sc pre")
    assert "my own：自用" in listed
    assert (listed.count("自用"), listed.count("别的")) == (1, 0)


async def test_a_group_is_not_shown_a_script_that_is_marked_adult(bot):
    await give(bot, 甲=scripted(script("NSFW", "/猫/g", "虎"), script("狗", "/狗/g", "狼")))
    assert "1 狗" in await play(bot, "/sc use 甲", "/sc regex", group="1")
    assert "2 狗" in await play(bot, "/sc use 甲", "/sc regex")
