import json

import pytest

from maibot_scene.scene.ports import Completion, ModelError
from support.bot import give, play, trailer
from support.cardfiles import card
from support.scripted import mvu_card

HEAD, WHOLE = "船夫解开缆绳，回头喊道：“快上", "船夫解开缆绳，回头喊道：“快上船！”"
BUSY = "当前分组上游负载已饱和，请稍后再试 (request id: 2030)"


def cut(text):
    return Completion(text, "mock", finish="length")


@pytest.mark.parametrize(
    "answer", [Completion("门开", "mock", finish="filter"), "内容未通过安全审核", BUSY]
)
async def test_a_notice_is_a_failed_turn_that_can_be_retried(bot, answer):
    bot.settings.models.fallback = "spare"
    bot.script(answer, answer, "门开了。")
    assert "/sc 重试" in await play(bot, "/sc on", "推开门")
    assert [call.model for call in bot.story_calls] == ["", "spare"]
    assert await bot.say("/sc retry") == "门开了。"
    assert "推开门" in bot.prompt and "审核" not in bot.prompt and "饱和" not in bot.prompt


async def test_a_cut_reply_is_finished_by_one_more_call(bot):
    bot.script(cut(HEAD), "快上船！”" + trailer({"船": 1}))
    assert await play(bot, "/sc on", "上船") == WHOLE
    assert bot.story_calls[1].messages[-2] == {"role": "assistant", "content": HEAD}
    assert "船：1" in await bot.say("/sc state")


@pytest.mark.parametrize(("past", "text", "calls"), [(0, HEAD, 2), (-1, HEAD, 1), (900, WHOLE, 1)])
async def test_with_no_reason_given_the_count_of_tokens_tells(bot, past, text, calls):
    await play(bot, "/sc on", "你好")
    limit = bot.story_calls[0].params["max_tokens"]
    bot.script(Completion(text, "mock", 100, limit + past))
    await bot.say("上船")
    assert len(bot.story_calls) == 1 + calls


@pytest.mark.parametrize("second", [cut("回头喊道：“快上"), ModelError("server")])
async def test_a_reply_that_stays_cut_points_to_continue(bot, second):
    bot.script(cut(HEAD), second, "“快上船！”", "车！”")
    answer = await play(bot, "/sc on", "上船")
    assert answer.startswith(HEAD) and "/sc 继续" in answer and len(bot.story_calls) == 2
    await bot.restart()
    assert await bot.say("/sc continue") == "船！”" and "截断" in bot.prompt
    assert await bot.say("/sc last") == WHOLE
    assert await play(bot, "/sc retry", "/sc last") == HEAD + "车！”"
    await bot.say("好")
    assert HEAD + "车！”" in bot.prompt


async def test_continue_finishes_a_trailer(bot):
    whole = "门开了。" + trailer({"门": "开", "金币": 15})
    at = whole.index("5")
    bot.script(cut(whole[:at]), ModelError("server"), whole[at:])
    assert "写完了" in await play(bot, "/sc on", "推门", "/sc continue")
    assert "金币：15" in await bot.say("/sc state")
    assert await bot.say("/sc last") == "门开了。"


async def test_continue_finishes_an_update_block_and_counts_each_command_once(bot):
    await give(bot, card=mvu_card("油: 90"))
    head = "他添了油。\n<UpdateVariable>\n_.add('油', 5);\n_.add('油', -2"
    bot.script(cut(head), ModelError("server"), "0);\n</UpdateVariable>")
    await play(bot, "/sc card use 1", "/sc on", "等", "/sc continue")
    assert json.loads(await bot.say("/sc state json"))["stat_data"] == {"油": 75}


async def test_thinking_that_was_cut_is_finished_and_never_shown(bot):
    bot.script(cut("<think>她会"), "进来。</think>门开了。", cut("<think>她"), cut("<think>她"))
    assert await play(bot, "/sc on", "推门") == "门开了。"
    assert "/sc 重试" in await bot.say("进去")


async def test_continue_joins_a_sentence_that_nothing_marked_as_cut(bot):
    bot.script("He untied the", "rope.")
    assert await play(bot, "/sc on", "go", "/sc continue", "/sc last") == "He untied the rope."


@pytest.mark.parametrize(
    "rest", ["当，当，当。" * 500, "<|user|>当，当，我不", "\n阿栗：当，当，我不"], ids=range(3)
)
async def test_what_is_cut_on_purpose_is_neither_finished_nor_stored(bot, rest):
    bot.script(cut("钟响了。" + rest))
    answer = await play(bot, "/sc on", "敲钟", name="阿栗")
    assert answer.startswith("钟响了。") and len(answer) < 30 and len(bot.story_calls) == 1
    await bot.say("走", name="阿栗")
    assert bot.prompt.count("当，") < 10 and "我不" not in bot.prompt


async def test_a_line_for_any_player_is_cut_and_the_trailer_counts(bot):
    bot.settings.play.round_seconds = 0
    await play(bot, "/sc on", "/sc join", group="1", name="阿北")
    await play(bot, "/sc join", group="1", user="20001", name="阿栗")
    bot.script("门开了。\n【阿栗】我不进去了。" + trailer({"门": "开"}))
    assert await bot.say("推门", group="1", to_bot=True) == "门开了。"
    assert "门：开" in await bot.say("/sc state", group="1")


async def test_a_character_keeps_her_lines_if_a_player_has_her_name(bot):
    await give(bot, 客栈=card("客栈", first_mes="阿栗：客官里面请。"))
    bot.script(story := "门开了。\n阿栗：住店吗？")
    assert await play(bot, "/sc card use 客栈", "/sc on", "推门", name="阿栗") == story
