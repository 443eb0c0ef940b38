import asyncio
from datetime import timedelta

import pytest

from maibot_scene.assembler.blocks import AssemblyRules, Block
from maibot_scene.errors import UserError
from maibot_scene.scene.agents import Payer
from maibot_scene.scene.agents.figures import figures
from maibot_scene.scene.agents.spending import LimitReached
from maibot_scene.scene.ports import Completion, ModelError
from maibot_scene.settings import ModelPrice
from support.bot import PLAYER, Held

HELLO = [{"role": "user", "content": "你好"}]


def call(bot, payer=None, messages=HELLO, **options):
    return bot.app.agents.call("narrator", messages, payer or Payer("chat"), **options)


async def spend(bot, tokens, chat, *players, model="甲"):
    bot.script(Completion("好", model, tokens - 10, 10))
    await call(bot, Payer(chat, players))


async def totals(bot, by="all"):
    return await figures(bot.app.db, bot.app.pricing, by=by, since=bot.now.date())


@pytest.mark.parametrize("first", [ModelError("server"), "", "\n ", "<think>嗯。</think>"])
async def test_the_fallback_takes_over_from_a_failure_or_an_empty_answer(bot, first):
    bot.settings.models.fallback = "备用"
    bot.script(first, "门开了。")
    await bot.say("/sc on")
    assert "门开了。" in await bot.say("推开门")
    assert [call.model for call in bot.story_calls] == ["", "备用"]
    assert "备用" in await bot.say("/sc status")
    (total,) = await totals(bot)
    assert (total.calls, total.failures) == (2, 1)


async def test_a_timeout_is_counted_as_billed_and_calls_no_fallback(bot):
    bot.settings.models.fallback = "备用"
    bot.script(ModelError("timeout"))
    with pytest.raises(UserError, match="too long"):
        await call(bot)
    assert len(bot.host.calls) == 1
    assert (await totals(bot))[0].prompt_tokens > 0


async def test_a_turn_given_up_still_counts(bot):
    bot.script(held := Held("迟到的回复"))
    await bot.say("/sc on")
    await bot.send("推开门")
    await held.asked.wait()
    await bot.say("/sc off")
    assert (await totals(bot))[0].prompt_tokens > 100


async def test_an_operator_picks_a_listed_model_for_one_chat(bot):
    assert "可选模型" in await bot.say("/sc model")
    bot.settings.models.choices = ["deep-chat", "quick-chat"]
    assert "3 quick-chat" in await bot.say("/sc 模型")
    assert "没有" in await bot.say("/sc model 别的")
    await bot.say("/sc model quick")
    await bot.say("/sc model 2", user=PLAYER)

    async def model_of(**where):
        await bot.say("/sc on", **where)
        await bot.say("你好", **where)
        return bot.story_calls[-1].model

    assert await model_of() == "quick-chat"
    assert await model_of(user=PLAYER) == ""
    await bot.say("/sc model default")
    assert await model_of() == ""
    await bot.say("/sc model deep")
    bot.settings.models.choices = ["quick-chat"]
    assert await model_of() == ""


async def scales_after(bot, *reports):
    scales = []
    for reported in reports:
        bot.script(Completion("好", "甲", reported, 1))
        await call(bot, messages=[{"role": "user", "content": "雨" * 996}])
        block = Block("input", "input", "user", "你好")
        prompt = await bot.app.agents.prepare("narrator", [block], AssemblyRules(1000, 100))
        scales.append(prompt.rules.token_scale)
    return scales


@pytest.mark.parametrize("true", [620, 1000, 1300, 1480])
async def test_the_estimate_settles_near_reported_usage_and_then_keeps_still(bot, true):
    scales = await scales_after(bot, *[true - 25, true + 25] * 15)
    assert set(scales[15:]) == {scales[-1]}
    assert true - 25 <= scales[-1] * 1000 <= true + 200
    await bot.restart()
    assert await scales_after(bot, 0) == scales[-1:]


async def test_an_implausible_report_teaches_nothing(bot):
    assert await scales_after(bot, 12, 12, 12, 90_000) == [1.0] * 4


async def test_a_quiet_chat_is_served_before_the_queue_of_a_busy_one(bot):
    bot.settings.limits.calls_at_once = 1
    await call(bot)
    bot.script(held := Held("好"))
    chats = ["busy", "busy", "gone", "busy", "quiet"]
    tasks = [
        asyncio.create_task(call(bot, Payer(chat), [{"role": "user", "content": chat}]))
        for chat in chats
    ]
    await held.asked.wait()
    assert len(bot.host.calls) == 2
    tasks[2].cancel()
    held.release()
    await asyncio.wait(tasks)
    assert [call.text for call in bot.host.calls[1:]] == ["busy", "quiet", "busy", "busy"]


async def test_background_calls_never_hold_up_a_reply(bot):
    bot.settings.limits.calls_at_once = 1
    bot.script(held := Held("摘要"))
    background = [asyncio.create_task(call(bot, background=True)) for _ in range(3)]
    await held.asked.wait()
    await asyncio.wait_for(call(bot), 30)
    assert len(bot.host.calls) == 2
    held.release()
    await asyncio.gather(*background)


SAME_ACCOUNT = {"player": Payer("b", ["1"]), "chat": Payer("a", ["2"]), "bot": Payer("b", ["2"])}


@pytest.mark.parametrize("level", SAME_ACCOUNT)
async def test_turns_a_minute(bot, level):
    setattr(bot.settings.limits, f"{level}_turns_per_minute", 2)
    admit = bot.app.agents.admit
    await admit(Payer("a", ["1"]))
    bot.now += timedelta(seconds=20)
    await admit(Payer("a", ["1"]))
    with pytest.raises(LimitReached, match="40 seconds"):
        await admit(SAME_ACCOUNT[level])
    await admit(Payer("a", ["1"], exempt=True))
    if level != "bot":
        await admit(Payer("c", ["3"]))
    bot.now += timedelta(seconds=40)
    await admit(SAME_ACCOUNT[level])


@pytest.mark.parametrize("level", SAME_ACCOUNT)
async def test_tokens_a_day(bot, level):
    setattr(bot.settings.limits, f"{level}_tokens_per_day", 1000)
    await spend(bot, 980, "a", "1")
    await bot.app.agents.admit(SAME_ACCOUNT[level])
    await spend(bot, 20, "a", "1")
    await bot.restart()
    admit = bot.app.agents.admit
    with pytest.raises(LimitReached) as refusal:
        await admit(SAME_ACCOUNT[level])
    assert refusal.value.limit.startswith(f"{level}_tokens_per_day:")
    assert "_" not in str(refusal.value)
    await admit(Payer("a", ["1"], exempt=True))
    bot.now = bot.now.replace(hour=0, minute=0) + timedelta(days=1)
    await admit(SAME_ACCOUNT[level])


async def test_a_player_over_the_limit_is_told_once_and_costs_nothing_more(bot):
    bot.settings.limits.player_tokens_per_day = 10
    await bot.say("/sc on", user=PLAYER)
    await bot.say("一", user=PLAYER)
    assert "明天" in await bot.say("二", user=PLAYER)
    assert await bot.say("三", user=PLAYER) == ""
    for command in ("retry", "continue", "new"):
        assert "明天" in await bot.say(f"/sc {command}", user=PLAYER)
    assert len(bot.story_calls) == 1


async def test_players_share_a_turn_to_the_last_token(bot):
    await spend(bot, 111, "a", "1", "2", "3")
    shares = await totals(bot, "player")
    assert [share.tokens for share in shares] == [38, 37, 36]
    assert sum(share.calls for share in shares) == 1


async def test_usage_shows_money_and_keeps_a_group_to_itself(bot):
    bot.settings.models.prices = [ModelPrice(model="甲", input=100, output=1000)]
    for group, name in (("1", "小林"), ("2", "小周")):
        await bot.say("/sc on", group=group)
        await bot.say("/sc leave", group=group)
        bot.script(Completion("好", "甲", 9000, 100), Completion("好", "乙", 400, 100))
        await bot.say("/sc join", user=f"2000{group}", group=group, name=name)
        await bot.say("你好", user=f"2000{group}", group=group, name=name)
        await bot.say("/sc retry", user=f"2000{group}", group=group, name=name)

    in_group = await bot.say("/sc usage", group="1")
    assert "小林：9600，¥1.01" in in_group
    assert "乙 没填价格" in in_group
    assert "小周" not in in_group
    assert "群2" not in in_group
    assert "19200" not in in_group

    in_private = await bot.say("/sc 用量")
    assert "合计 19200，¥2.01" in in_private
    assert "群2：9600" in in_private
    assert "9600" not in await bot.say("/sc usage", user=PLAYER)


async def test_usage_calls_a_private_chat_by_its_player(bot):
    await bot.say("/sc on", name="小林")
    await bot.say("你好", name="小林")
    assert "【按聊天】\n小林：" in await bot.say("/sc usage")


async def test_usage_fits_a_phone_however_much_there_is(bot):
    bot.settings.models.prices = [ModelPrice(model="甲", input=1, output=1)]
    assert "没有调用" in await bot.say("/sc usage")
    for number in range(20):
        bot.now += timedelta(days=1)
        await spend(bot, 100_000, f"chat {number}", f"player {number}")
    lines = (await bot.say("/sc usage 10")).splitlines()
    assert "合计 100.0 万，¥1.00" in lines
    assert lines.count("其余 7 项：70.0 万，¥0.70") == 3
    assert len(lines) <= 25
    assert max(map(len, lines)) <= 24
    assert "366" in await bot.say("/sc usage 367")
