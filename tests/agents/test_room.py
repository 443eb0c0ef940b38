"""Room to think, time to answer, temperature, and what each costs."""

import asyncio

import pytest

from maibot_scene.scene.agents import Payer
from maibot_scene.scene.agents.figures import figures
from maibot_scene.scene.ports import Completion, ModelCatalog, ModelError, ModelLimits, TokenPrice
from maibot_scene.settings import ModelPrice
from support.bot import DEFAULT_REPLY, PLAYER, Held


async def use_preset(bot, **params):
    prompts = [{"identifier": "main", "name": "main", "content": "讲故事。", "system_prompt": True}]
    name = "预设" + "".join(map(str, params.values()))
    bot.put_import(f"{name}.json", {"prompts": prompts, **params})
    await bot.say(f"/sc preset import {name}.json")
    await bot.say(f"/sc preset use {name}")


async def sent(bot, **where):
    await bot.say("/sc on", **where)
    await bot.say("推开门", **where)
    return bot.story_calls[-1].params


def call(bot, payer, max_tokens):
    messages = [{"role": "user", "content": "你好"}]
    return bot.app.agents.call("narrator", messages, payer, params={"max_tokens": max_tokens})


@pytest.mark.parametrize(
    ("presets", "hosts", "cap", "expected"),
    [
        (4096, 32_000, 0, 32_000),
        (65_535, 8192, 0, 65_535),
        (300, 0, 0, 1024),
        (65_535, 32_000, 8192, 8192),
        (4096, 32_000, 20_000, 20_000),
    ],
)
async def test_the_larger_reply_limit_wins_within_the_owners_cap(
    bot, presets, hosts, cap, expected
):
    bot.host.models = ModelCatalog(limits={("replyer", ""): ModelLimits(hosts)})
    bot.settings.prompt.reply_cap = cap
    await use_preset(bot, openai_max_tokens=presets)
    assert (await sent(bot))["max_tokens"] == expected


async def test_a_side_call_and_a_fallback_get_their_own_models_room(bot):
    limits = {("planner", ""): ModelLimits(16_384), ("replyer", "备用"): ModelLimits(32_000)}
    bot.host.models = ModelCatalog(limits=limits)
    bot.settings.models.fallback, bot.settings.prompt.state = "备用", "planner"
    bot.script(ModelError("server"))
    await sent(bot)
    assert [call.params["max_tokens"] for call in bot.host.calls] == [4096, 32_000, 16_384]


async def test_a_long_reply_limit_leaves_the_history_alone(bot):
    bot.settings.memory.summary_turns = bot.settings.memory.recall_tokens = 0
    await use_preset(bot, openai_max_tokens=65_535)
    await bot.say("/sc on")
    for number in range(11):
        await bot.say(f"第{number}步" + "".join(chr(0x4E00 + number + n) for n in range(4500)))
    assert "第0步" in bot.prompt and "第10步" in bot.prompt


@pytest.mark.parametrize(("hosts", "owners", "waited"), [(495, 0, 495), (495, 90, 90), (0, 0, 300)])
async def test_the_wait_is_the_owners_or_else_the_hosts(bot, hosts, owners, waited):
    async def generate(messages, *, timeout, **_):
        return Completion(f"等了 {timeout:g} 秒", "甲")

    bot.host.generate = generate
    bot.host.models = ModelCatalog(limits={("replyer", ""): ModelLimits(seconds=hosts)})
    bot.settings.models.timeout_seconds = owners
    assert (await call(bot, Payer("chat"), 100)).text == f"等了 {waited} 秒"


async def test_a_long_limit_on_a_dear_model_neither_stops_players_nor_passes_the_ceiling(bot):
    bot.host.models = ModelCatalog({"dear": TokenPrice(0, 500)}, {"replyer": ["dear"]})
    bot.script(*(held := [Held("好") for _ in range(3)]))
    calls = []
    for number, each in enumerate(held):
        calls.append(asyncio.create_task(call(bot, Payer(f"chat {number}", ["1"]), 65_535)))
        await asyncio.wait_for(each.asked.wait(), 30)
    limits = [call.params["max_tokens"] for call in bot.host.calls]
    assert limits[0] > 16_000 and min(limits) >= 8192 and sum(limits) * 500 / 1e6 <= 20
    for each in held:
        each.release()
    await asyncio.gather(*calls)
    await call(bot, Payer("chat", ["1"], exempt=True), 65_535)
    assert bot.host.calls[-1].params["max_tokens"] == 65_535


@pytest.mark.parametrize("kind", ["timeout", "empty"])
async def test_each_request_of_a_failed_call_is_booked_under_its_model(bot, kind):
    await use_preset(bot, openai_max_tokens=65_535)
    bot.script(ModelError(kind, requests=["甲", "甲", "乙"]))
    await sent(bot)
    found = await figures(bot.app.db, bot.app.pricing, by="model", since=bot.now.date())
    by_model = {figure.key: figure for figure in found}
    assert {key: figure.failures for key, figure in by_model.items()} == {"甲": 2, "乙": 1}
    assert by_model["甲"].prompt_tokens == 2 * by_model["乙"].prompt_tokens > 0
    assert sum(figure.completion_tokens for figure in found) == 8192


@pytest.mark.parametrize(
    ("hosts", "owners", "money"),
    [
        (10, None, "¥2.80"),
        (None, None, "¥10.00"),
        (10, ModelPrice(model="甲", input=100, cached=50), "¥6.00"),
        (10, ModelPrice(model="甲", input=200), "¥4.80"),
        (10, ModelPrice(model="甲"), "¥0.00"),
    ],
)
async def test_cached_tokens_are_shown_and_priced_in_the_limits_too(bot, hosts, owners, money):
    bot.host.models = ModelCatalog({"甲": TokenPrice(100, 0, hosts)})
    bot.settings.models.prices = [owners] if owners else []
    bot.settings.limits.player_tokens_per_day = 150_000
    bot.script(Completion("好", "甲", 100_000, 1, 80_000))
    await call(bot, payer := Payer("chat", ["1", "2", "3"]), 100)
    for _ in range(2):
        usage = await bot.say("/sc usage")
        assert "缓存命中 80%" in usage and money in usage
        assert f"今天已用 {money}" in await bot.say("/sc budget")
        await bot.app.agents.admit(payer)
        await bot.restart()


async def test_the_keeper_sets_the_temperature_of_one_chat(bot):
    await bot.say("/sc on", user=PLAYER, group="1")
    for typed, value in (("０。５", 0.5), ("0", 0), ("1.25", 1.25)):
        assert f"温度：{value}" in await bot.say(f"/sc 温度 {typed}", user=PLAYER, group="1")
        assert f"温度：{value}" in await bot.say("/sc status", group="1")
    for typed in ("2.1", "-1", "nan", "1e0", "高"):
        assert "0 到 2" in await bot.say(f"/sc temperature {typed}", user=PLAYER, group="1")
    await bot.say("/sc temperature 0.1", user="20009", group="1")
    await bot.restart()
    assert await bot.say("推开门", user=PLAYER, group="1", to_bot=True) == DEFAULT_REPLY
    assert bot.story_calls[-1].params["temperature"] == 1.25
    assert (await sent(bot))["temperature"] == 0.9
    assert "预设的：0.9" in await bot.say("/sc 温度 默认", user=PLAYER, group="1")
    assert "温度" not in await bot.say("/sc status", group="1")


async def test_a_temperature_of_zero_is_sent_and_the_owners_cap_binds(bot):
    await bot.say("/sc temperature 0")
    assert (await sent(bot))["temperature"] == 0
    await bot.say("/sc temperature 1.8")
    bot.settings.prompt.temperature_cap = 1
    assert (await sent(bot))["temperature"] == 1
    assert "0 到 1 " in await bot.say("/sc temperature 1.5")
