"""Which turns of a long story reach the model, as history or by recall."""

import random
import re

import pytest

from maibot_scene.assembler.tokens import estimate
from support.filler import filler

MAIN = {"identifier": "main", "name": "main", "role": "system", "content": "讲故事。"}
PROMISE = "老船长把黄铜罗盘藏在灯塔的第七级台阶下。"
QUESTION = "黄铜罗盘藏在哪里？"


@pytest.fixture(autouse=True)
def small(bot):
    bot.settings.prompt.context_tokens = 6000
    bot.settings.prompt.reply_cap = 1024
    bot.settings.memory.summary_turns = 0


@pytest.fixture(params=["scene", "tavern"])
def layout(bot, request):
    bot.settings.prompt.layout = request.param


async def start(bot, content="讲故事。", **keys):
    order = [{"identifier": name, "enabled": True} for name in ("main", "chatHistory")]
    preset = {
        "prompts": [{**MAIN, "content": content}, {"identifier": "chatHistory", "marker": True}],
        "prompt_order": [{"character_id": 100001, "order": order}],
    }
    bot.put_import("晚风.json", {"openai_max_context": 200_000} | preset | keys)
    for line in ("/sc preset import 晚风.json", "/sc use 晚风", "/sc on"):
        await bot.say(line)


async def play(bot, turns=1, words="走", length=200, **where):
    for _ in range(turns):
        bot.script(f"〔{len(bot.story_calls)}〕" + filler(length))
        await bot.say(words, **where)


def replies(bot):
    """The numbers of the replies in the last request's history."""
    said = "".join(m["content"] for m in bot.story_calls[-1].messages if m["role"] == "assistant")
    return [int(number) for number in re.findall(r"〔(\d+)〕", said)]


def emptying(placement, depth):
    script = {"scriptName": "清空", "findRegex": r"/[\s\S]*/", "replaceString": ""}
    script |= {"placement": placement, "promptOnly": True, "minDepth": depth}
    return {"regex_scripts": [script]}


async def test_a_raised_context_takes_old_turns_back(bot, layout):
    await start(bot)
    await play(bot, 30)
    assert 0 not in replies(bot)
    bot.settings.prompt.context_tokens = 64_000
    await play(bot, words="〔0〕")
    assert replies(bot) == list(range(30))
    assert bot.prompt.count("〔0〕") == 2  # In the history and the input, and not recalled too.


async def test_a_context_lowered_for_one_turn_loses_nothing(bot, layout):
    await start(bot)
    await play(bot, 10)
    bot.settings.prompt.context_tokens = 2500
    await play(bot)
    assert 2 not in replies(bot)
    bot.settings.prompt.context_tokens = 6000
    await play(bot)
    assert replies(bot)[-10:] == list(range(1, 11))


async def test_a_reply_too_long_for_the_context_keeps_its_end(bot):
    await start(bot)
    bot.script(filler(8000) + "雨门开了。")
    await bot.say("等")
    await play(bot)
    assert "雨门开了。" in bot.prompt
    assert estimate(bot.prompt) <= 6000 - 1024


async def test_a_turn_is_recalled_in_the_very_turn_that_it_leaves(bot):
    await start(bot)
    bot.script(PROMISE)
    await bot.say("听")
    for _ in range(25):
        await play(bot, words=QUESTION)
        assert bot.prompt.count(PROMISE) == 1
    assert 1 not in replies(bot)


async def test_turns_that_a_script_empties_are_recalled(bot, layout):
    await start(bot, extensions=emptying([1, 2], 6))
    bot.script(PROMISE)
    await bot.say("听")
    await play(bot, 8)
    assert PROMISE not in bot.prompt
    await play(bot, words=QUESTION)
    assert bot.prompt.count(PROMISE) == 1
    assert replies(bot) == [6, 7, 8]


async def test_a_script_that_empties_old_moves_costs_no_reply(bot, layout):
    await start(bot, extensions=emptying([1], 2))
    await play(bot, 8)
    assert replies(bot) == list(range(7))


@pytest.mark.parametrize(("entries", "is_kept"), [(100, True), (2000, False), (5000, False)])
async def test_a_presets_small_context_holds_only_if_it_leaves_room_to_play(bot, entries, is_kept):
    bot.settings.prompt.context_tokens, bot.settings.prompt.layout = 64_000, "tavern"
    await start(bot, "写" * entries, openai_max_context=4095)
    await play(bot, 16)
    assert (estimate(bot.prompt) <= 4095 - 1024) == is_kept
    assert replies(bot)[-4:] == [11, 12, 13, 14]


async def test_a_contract_gives_the_tavern_layout_a_stable_prefix(bot):
    bot.settings.prompt.layout = "tavern"
    (bot.data_dir / "contracts").mkdir()
    (bot.data_dir / "contracts/narrator.yaml").write_text(
        "{agent: narrator, version: 2, model: {task: story}, budget: {history_step: 0.5},"
        " sources: {}, order: [rest]}"
    )
    await start(bot)
    await play(bot, 2)
    firsts = set()
    for _ in range(40):
        await play(bot)
        firsts.add(replies(bot)[0])
    assert 2 <= len(firsts) <= 5


@pytest.mark.parametrize("group", [None, "30001"])
async def test_the_history_is_always_an_unbroken_end_of_the_story(bot, layout, group):
    chance, story = random.Random(4), []
    where = {"group": group, "to_bot": True}
    await bot.say("/sc on", **where)
    for _ in range(70):
        action = chance.choice(["move"] * 7 + ["retry", "undo", "edit", "style", "context"])
        number = len(bot.story_calls)
        if action == "context":
            bot.settings.prompt.context_tokens = chance.choice([4000, 6000, 20_000])
        elif action == "style":
            await bot.say(f"/sc use {chance.randint(1, 2)}", **where)
        elif action == "move" or not story:
            await play(bot, length=chance.randint(100, 500), **where)
            story.append(number)
        elif action == "retry":
            await play(bot, words="/sc retry", **where)
            story[-1] = number
        elif action == "undo":
            await bot.say("/sc undo", **where)
            story.pop()
        else:
            await bot.say(f"/sc edit 〔{story[-1]}〕改过了。", **where)
        if len(bot.story_calls) > number:
            sent, context = replies(bot), bot.settings.prompt.context_tokens
            assert sent == story[-1 - len(sent) : -1]
            assert estimate(bot.prompt) <= context - 1024
            assert len(sent) == len(story) - 1 or estimate(bot.prompt) > context / 4


async def test_a_card_too_big_for_the_context_is_named_in_plain_words(bot):
    bot.put_import("船长.json", {"name": "船长", "description": "海" * 6000, "first_mes": "上船。"})
    for line in ("/sc card import 船长.json", "/sc card use 船长", "/sc on"):
        await bot.say(line)
    refusal = await bot.say("走")
    assert "「角色设定」" in refusal
    assert "「上下文上限」" in refusal
