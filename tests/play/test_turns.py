"""A private scene, from `on` to `off`."""

import asyncio
from datetime import timedelta

import pytest

from maibot_scene.scene.ports import ModelError
from support.bot import DEFAULT_REPLY, PLAYER, Held, trailer
from support.filler import filler


async def test_talk_is_maibots_until_on_and_again_after_off(bot):
    assert not await bot.send("你好")
    assert "开演" in await bot.say("/sc 开")
    assert bot.host.calls == []
    assert await bot.say("推开门") == DEFAULT_REPLY
    assert "爱看雨的书店店员" in bot.prompt
    await bot.say("/scene off")
    assert not await bot.send("你好")


async def test_a_line_sent_right_behind_on_is_a_move(bot):
    assert await asyncio.gather(bot.send("/sc on"), bot.send("推开门")) == [True, True]
    await bot.app.settle()
    assert "推开门" in bot.prompt


@pytest.mark.parametrize("typed", ["/SC ON", "／ｓｃ　开", "/sc开", "/Scene   on", "/sc 开始"])
async def test_a_command_as_phones_type_it(bot, typed):
    assert "开演" in await bot.say(typed)


@pytest.mark.parametrize("typed", ["/score", "/scenery on", "/sc_x", "/天气 北京"])
async def test_other_plugins_commands_pass(bot, typed):
    await bot.say("/sc on")
    assert not await bot.send(typed)


async def test_a_misspelt_command_is_offered_its_neighbour(bot):
    assert "/sc retry" in await bot.say("/sc retyr")
    assert "/sc 用 治愈" in await bot.say("/sc 用治愈")


async def test_asides_and_stickers_cost_nothing_and_a_picture_gets_one_note(bot):
    await bot.say("/sc on")
    assert await bot.send("// 我去吃饭") and await bot.send("")
    assert "看不到图片" in await bot.say("", has_picture=True)
    assert await bot.say("", has_picture=True) == ""
    assert bot.host.calls == []


async def test_history_and_choices_survive_a_restart(bot):
    await bot.say("/sc on")
    await bot.say("/sc length 120")
    bot.script("门开了。")
    await bot.say("推开门")
    await bot.restart()
    await bot.say("走进去")
    assert all(text in bot.prompt for text in ("推开门", "门开了。", "走进去", "约 120 字"))


async def test_thinking_reaches_neither_the_chat_nor_the_history(bot):
    await bot.say("/sc on")
    bot.script("<think>先写雨，再写猫。</think>雨停了，橘猫跳上窗台。" + trailer({"天气": "晴"}))
    assert await bot.say("看窗外") == "雨停了，橘猫跳上窗台。"
    await bot.say("摸猫")
    assert "先写雨" not in bot.prompt and "晴" in bot.prompt


@pytest.mark.parametrize("nothing", ["", "\n ", "<think>嗯。</think>", ModelError("server")])
async def test_a_failed_turn_is_one_line_and_waits_for_retry(bot, nothing):
    await bot.say("/sc on")
    bot.script(nothing)
    notice = await bot.say("推开门")
    assert "/sc 重试" in notice and "\n" not in notice
    assert await bot.say("/sc retry") == DEFAULT_REPLY
    assert bot.prompt.count("推开门") == 1


async def test_a_new_move_takes_the_place_of_a_refused_one(bot):
    await bot.say("/sc on")
    bot.script(ModelError("refused"))
    await bot.say("推开门")
    assert (await bot.say("有人吗")).endswith(DEFAULT_REPLY)
    assert "推开门" not in bot.prompt
    assert all(message["content"].strip() for message in bot.story_calls[-1].messages)
    await bot.say("/sc retry")
    assert "推开门" not in bot.prompt


async def test_posts_late_in_a_turn_are_merged_into_the_next(bot):
    await bot.say("/sc on")
    bot.script(
        held := Held("灯亮了。" + trailer({"提灯": "亮"})), "地图展开。" + trailer({"地图": "开"})
    )
    await bot.send("点亮提灯")
    await held.asked.wait()
    bot.now += timedelta(seconds=30)
    await bot.send("打开地图")
    await bot.send("找到北方")
    assert "正在写" in await bot.ask("/sc status")
    held.release()
    await bot.app.settle()
    assert len(bot.story_calls) == 2
    assert (
        bot.prompt.index("点亮提灯")
        < bot.prompt.index("灯亮了")
        < bot.prompt.index("打开地图\n找到北方")
    )
    state = await bot.say("/sc state")
    assert "提灯" in state and "地图" in state


@pytest.mark.parametrize("command", ["off", "undo", "new", "load 起点"])
async def test_an_overtaken_turn_is_dropped(bot, command):
    await bot.say("/sc on")
    await bot.say("/sc save 起点")
    bot.script(held := Held("迟到的回复。"))
    await bot.send("推开门")
    await held.asked.wait()
    await bot.say(f"/sc {command}")
    held.release()
    await bot.say("/sc on")
    await bot.say("有人吗")
    assert "迟到的回复" not in bot.prompt
    assert ("推开门" in bot.prompt) == (command == "off")
    assert all("迟到的回复" not in text for _, text in bot.host.sent)


async def test_a_slow_turn_says_once_that_it_is_writing(bot):
    bot.settings.play.slow_seconds = 0.01
    await bot.say("/sc on")
    bot.script(held := Held("写好了。"))
    assert "还在写" in await bot.ask("推开门")
    held.release()
    await bot.app.settle()
    assert [text for _, text in bot.host.sent[1:]] == ["还在写，请稍等……", "写好了。"]


async def test_a_message_delivered_twice_plays_once(bot):
    await bot.say("/sc on")
    await bot.say("推开门", id="m1")
    await bot.restart()
    assert await bot.say("推开门", id="m1") == ""
    assert await bot.say("/sc retry", id="m2")
    assert await bot.say("/sc retry", id="m2") == ""
    assert len(bot.story_calls) == 2


@pytest.mark.parametrize(
    "reply",
    ["\n\n".join(f"第{n}段。" + filler(195 - n) for n in range(30)), filler(6000)],
    ids=["paragraphs", "no-break"],
)
async def test_a_long_reply_arrives_whole_where_forwards_are_refused(bot, reply):
    await bot.say("/sc on")
    bot.host.forwards, bot.host.accepts = False, lambda text: len(text) <= 1500
    bot.script(reply)
    assert "".join((await bot.say("讲吧")).split()) == "".join(reply.split())
    assert len(bot.host.sent) <= 1 + 5


async def test_a_very_long_reply_is_one_forward(bot):
    await bot.say("/sc on")
    bot.script("\n\n".join(filler(1000 + n) for n in range(4)))
    assert (await bot.say("讲吧")).startswith("[forward]")
    assert len(bot.host.sent) == 2


async def test_a_refused_move_stays_replaced_when_the_next_is_cut_short(bot):
    await bot.say("/sc on")
    held = Held(DEFAULT_REPLY)
    bot.script(ModelError("refused"), "OK", "OK", held)  # Two probes look into the refusal.
    await bot.say("撬开门")
    await bot.send("敲敲门")
    await held.asked.wait()
    await bot.restart()
    assert await bot.say("/sc retry") == DEFAULT_REPLY
    assert "敲敲门" in bot.prompt and "撬开门" not in bot.prompt


async def test_banned_words_are_refused_coming_in_and_masked_going_out(bot):
    await bot.say("/sc on")
    bot.host.banned = ["榴莲"]
    assert "屏蔽词" in await bot.say("买榴莲")
    bot.script("摊上有榴莲。")
    assert await bot.say("看看水果") == "摊上有**。"
    assert "买榴莲" not in bot.prompt


async def test_the_owner_can_list_who_may_play(bot):
    bot.settings.access.players = ["20002"]
    assert "允许的玩家" in await bot.say("/sc on", PLAYER)
    assert "开演" in await bot.say("/sc on", "20002")
    bot.settings.access.chats = ["30001"]
    assert not await bot.send("推开门", "20002")
    assert "开演" in await bot.say("/sc on", "20002", "30001")


async def test_a_refusal_of_rank_gives_the_line_to_add(bot):
    assert PLAYER in await bot.say("/sc preset import 晚风.json", PLAYER)


async def test_the_presets_sizes_reach_the_model_within_the_owners_caps(bot):
    prompts = [{"identifier": "main", "name": "main", "content": "讲故事。", "system_prompt": True}]
    sizes = {"temperature": 1.6, "openai_max_tokens": 65535, "openai_max_context": 2_000_000}
    bot.put_import("大.json", {"prompts": prompts, **sizes})
    bot.settings.prompt.temperature_cap, bot.settings.prompt.reply_cap = 1.2, 8192
    for line in ("/sc preset import 大.json", "/sc preset use 大", "/sc on", "推开门"):
        await bot.say(line)
    params = bot.story_calls[-1].params
    assert (params["temperature"], params["max_tokens"]) == (1.2, 8192)


async def test_the_schedule_leads_an_opening_and_a_return_after_hours(bot):
    await bot.say("/sc schedule on")
    bot.script("9:00 书店 整理新书\n15:00 河边 散步", task="planner")
    await bot.say("/sc new")
    assert "整理新书" in bot.prompt and "09:30" in bot.prompt
    await bot.say("早上好")
    assert "整理新书" not in bot.prompt
    bot.now = bot.now.replace(hour=15, minute=40)
    await bot.say("我回来了")
    assert "6 小时" in bot.prompt and "河边" in bot.prompt
    assert "河边" in await bot.say("/sc schedule")
    assert sum(call.task == "planner" for call in bot.host.calls) == 1


async def test_point_of_view_persona_and_note_reach_the_prompt(bot):
    for line in ("/sc on", "/sc pov 3", "/sc me 小林 爱放风筝", "/sc note 多写天气", "推开门"):
        await bot.say(line)
    assert all(text in bot.prompt for text in ("第三人称", "小林", "爱放风筝", "多写天气"))
    for line in ("/sc 视角 默认", "/sc 注释 清除", "走进去"):
        await bot.say(line)
    assert "用第三人称叙述" not in bot.prompt and "多写天气" not in bot.prompt
