import asyncio
from datetime import timedelta

import pytest

from maibot_scene.db import usage
from maibot_scene.db.faults import StorageError
from maibot_scene.scene.agents import Payer
from maibot_scene.scene.agents.spending import LimitReached
from maibot_scene.scene.ports import Completion, ModelCatalog, ModelError, TokenPrice
from maibot_scene.settings import ModelPrice
from support.bot import DEFAULT_REPLY, OPERATOR, PLAYER, Held, play, trailer
from support.pages import read

OWNERS_CHAT = f"qq:private:{OPERATOR}"


@pytest.fixture(autouse=True)
def dear(bot):
    """A full answer of 1,000 tokens costs ¥3, and the prompt is free."""
    bot.settings.prompt.reply_cap = 1000
    tasks = {"replyer": ["cheap", "dear"], "planner": ["dear"]}
    bot.host.models = ModelCatalog({"dear": TokenPrice(0, 3000), "cheap": TokenPrice(0, 1)}, tasks)


def costing(yuan, text="好"):
    return Completion(text, "dear", 10, round(yuan * 1000 / 3), finish="stop")


def call(bot, payer):
    messages = [{"role": "user", "content": "你好"}]
    return bot.app.agents.call("narrator", messages, payer, params={"max_tokens": 1000})


async def test_the_owner_hears_twice_and_raises_the_ceiling_with_one_command(bot):
    await bot.say("/sc help")
    await bot.say("/sc on", user=PLAYER)
    bot.script(*[costing(3)] * 20)
    for _ in range(7):
        answer = await bot.say("走", user=PLAYER)
    assert "找主人加额度" in answer and len(bot.story_calls) == 6
    await bot.restart()
    assert "找主人加额度" in await bot.say("/sc retry", user=PLAYER)
    _, near, reached = [text for chat, text in bot.host.sent if chat == OWNERS_CHAT]
    assert "快到" in near and "用完" in reached and "/sc 额度 50" in reached
    await bot.say("/sc budget 500", user=PLAYER)
    assert "¥22.00，今天已用 ¥18.00" in await bot.say("/sc 额度 ２２元")
    await bot.restart()
    assert "好" in await bot.say("走", user=PLAYER)
    assert "找主人加额度" in await bot.say("走", user=PLAYER)
    bot.now += timedelta(days=1)
    assert await bot.say("走", user=PLAYER) == "好"


async def test_talk_past_the_ceiling_is_not_answered_line_by_line(bot):
    bot.settings.limits.waiting_posts = 2
    await bot.say("/sc budget 0")
    await bot.say("/sc on", user=PLAYER)
    answers = [await bot.say(words, user=PLAYER) for words in "甲乙丙丁戊"]
    assert "额度" in answers[0] and "「甲」" in answers[2] and answers[3:] == ["", ""]


async def test_an_owner_with_no_private_chat_hears_at_their_next_command(bot):
    bot.script(costing(18))
    await play(bot, "/sc on", "走", user=PLAYER)
    assert "快到" in await bot.say("/sc status", group="1")
    assert "快到" not in await bot.say("/sc status", group="1")


@pytest.mark.parametrize(("each", "answered"), [(3, 6), (0.3, 12)])
async def test_calls_at_once_stay_under_the_ceiling_and_none_is_refused_early(bot, each, answered):
    held = [Held(costing(each)) for _ in range(12)]
    bot.script(*held)
    calls = [asyncio.create_task(call(bot, Payer(f"c{n}", [f"p{n}"]))) for n in range(12)]
    await held[5].asked.wait()
    for reply in held:
        reply.release()
    results = await asyncio.gather(*calls, return_exceptions=True)
    assert len(bot.host.calls) == answered
    assert sum(isinstance(result, LimitReached) for result in results) == 12 - answered


async def test_operators_spend_outside_the_ceiling_and_pay_their_share_of_a_round(bot):
    bot.script(costing(30), costing(3))
    await play(bot, "/sc on", "走")
    await call(bot, Payer("g", ["qq:1", "qq:2"], operator_ids=["qq:1"]))
    for _ in range(2):
        assert "今天已用 ¥1.50" in await bot.say("/sc budget")
        await bot.restart()
    assert "¥33.00" in await bot.say("/sc usage")


async def test_an_operator_plays_on_in_a_round_whose_other_players_are_refused(bot):
    await play(bot, "/sc budget 0", "/sc on", "/sc join", group="1")
    await bot.say("/sc join", user=PLAYER, group="1")
    await bot.send("我敲门", user=PLAYER, group="1")
    assert DEFAULT_REPLY in await bot.say("我点灯", group="1")
    assert "我敲门" not in bot.prompt


@pytest.mark.parametrize(
    ("words", "same"), [("每人 5", Payer("b", ["1"])), ("chat 5", Payer("a", ["2"]))]
)
async def test_a_limit_in_money_for_each_player_or_chat(bot, words, same):
    await bot.say(f"/sc budget {words}")
    bot.script(costing(3))
    await call(bot, Payer("a", ["1"]))
    with pytest.raises(LimitReached):
        await call(bot, same)
    await call(bot, Payer("c", ["3"]))
    await bot.say(f"/sc budget {words[:-1]}不限")
    await call(bot, same)


@pytest.mark.parametrize("words", ["-1", "nan", "1e9", "每人", "五十", "off"])
async def test_what_is_no_amount_changes_nothing(bot, words):
    assert "没看懂" in await bot.say(f"/sc budget {words}")
    assert "¥20.00" in await bot.say("/sc budget")


async def test_a_paid_story_is_kept_when_the_next_call_of_its_turn_is_refused(bot):
    await bot.say("/sc budget 5")
    roll = trailer(mcp_tools=[{"action": "roll", "parameters": {"dice": "1d6"}}])
    bot.script(costing(3, "门开了。" + roll))
    assert "门开了。" in await play(bot, "/sc on", "推门", user=PLAYER)
    assert len(bot.host.calls) == 1


async def test_a_call_with_no_answer_counts_at_its_dearest(bot):
    bot.script(ModelError("timeout"))
    await play(bot, "/sc on", "走", user=PLAYER)
    assert "今天已用 ¥3.00" in await bot.say("/sc budget")


async def test_a_charge_that_cannot_be_stored_counts_and_is_stored_later(bot, monkeypatch):
    async def full(*_):
        raise StorageError("storage.full", file="scene.db")

    bot.script(*[costing(3)] * 7)
    with monkeypatch.context() as patch:
        patch.setattr(usage, "add", full)
        for _ in range(6):
            await call(bot, Payer("a", ["1"]))
        with pytest.raises(LimitReached):
            await call(bot, Payer("a", ["1"]))
    await bot.restart()
    assert "调用 6 次" in await bot.say("/sc usage")


async def test_the_owners_price_comes_before_the_hosts_and_a_guess_is_named(bot):
    bot.script(costing(3), Completion("好", "new", 1_000_000, 1))
    await play(bot, "/sc on", "走", "走")
    answer = await bot.say("/sc usage")
    assert "¥15.00" in answer and "\nnew 没填价格" in answer
    page = str(await read(bot, "usage", days=7))
    assert "¥15.00" in page and "new 没填价格" in page
    bot.settings.models.prices = [ModelPrice(model="Dear", output=1000)]
    assert "¥13.00" in await bot.say("/sc usage")
