import asyncio
import io
import json

import pytest

from maibot_scene.cli.main import main
from maibot_scene.scene.agents import Payer
from maibot_scene.scene.agents.adapting import EXTRA_CALLS
from maibot_scene.scene.ports import Completion, ModelCatalog, ModelError
from support import picky
from support.bot import DEFAULT_REPLY, play, trailer
from support.picky import PROVIDERS, RULES, Picky, long_move, roles, text_of, tokens


async def start(bot, *rules, layout="tavern"):
    for name, content in picky.awkward_files().items():
        bot.put_import(f"{name}.json", content)
    await play(bot, *picky.opening(layout))
    return Picky(bot, *rules)


async def calls_for(bot, provider, move, answer=DEFAULT_REPLY):
    before = len(provider.bodies)
    assert answer in await bot.say(move)
    return len(provider.bodies) - before


async def learnt(bot):
    return [tuple(row) for row in await bot.app.db.rows("SELECT * FROM lesson")]


def filtering(body):
    return "榴莲" not in text_of(body)


@pytest.mark.parametrize("layout", ["scene", "tavern"])
@pytest.mark.parametrize("name", PROVIDERS)
def test_the_console_plays_and_after_a_restart_a_turn_is_one_call(
    name, layout, tmp_path, monkeypatch, capsys
):
    def stories(*lines):
        monkeypatch.setattr("sys.stdin", io.StringIO("\n".join(lines) + "\n"))
        main(["chat", "--data", str(tmp_path)])
        return capsys.readouterr().out.count(picky.STORY)

    (tmp_path / "imports").mkdir()
    for file, content in picky.awkward_files().items():
        (tmp_path / "imports" / f"{file}.json").write_text(json.dumps(content))
    moves = [*map(long_move, range(7))] if name in ("context", "all") else ["要一间房"]
    with picky.serving(PROVIDERS[name]) as (url, bodies):
        monkeypatch.setenv("OPENAI_BASE_URL", url)
        monkeypatch.setenv("OPENAI_MODEL", "picky")
        monkeypatch.setenv("no_proxy", "127.0.0.1")
        assert stories(*picky.opening(layout), *moves) == len(moves)
        bodies.clear()
        assert stories("上楼") == 1
        assert len(bodies) == 1


@pytest.mark.parametrize(
    ("rule", "needs"),
    [
        (RULES["temperature-1"], {"temperature": "one"}),
        (lambda body: "temperature" not in body, {"temperature": "none"}),
        (lambda body: body.get("temperature", 1) == 0.6, {"temperature": "low"}),
        (RULES["reply-limit"], {"reply_tokens": 2048}),
        (RULES["no-prefill"], {"forms": ["user_last"]}),
        (RULES["user-first"], {"forms": ["user_first"]}),
        (RULES["no-samplers"], {"forms": ["no_samplers"]}),
        (lambda body: "system" not in roles(body), {"forms": ["no_system"]}),
    ],
)
async def test_no_more_is_given_up_than_is_needed(bot, rule, needs):
    provider = await start(bot, rule)
    assert await calls_for(bot, provider, "要一间房") <= 16
    ((_, stored),) = await learnt(bot)
    assert {k: v for k, v in json.loads(stored).items() if v not in (None, [], "any")} == needs
    assert all(tokens(probe) < 100 for probe in provider.bodies[1:-1])


async def test_a_temperature_that_is_only_too_high_is_lowered(bot):
    provider = Picky(bot, lambda body: body["temperature"] <= 1)
    for asked, sent in ((1.4, 1), (0.5, 0.5)):
        hello, params = [{"role": "user", "content": "你好"}], {"temperature": asked}
        await bot.app.agents.call("narrator", hello, Payer("chat"), params=params)
        assert provider.bodies[-1]["temperature"] == sent


async def test_all_needs_at_once_are_met_in_one_turn_and_the_start_then_keeps_still(bot):
    provider = await start(bot)
    await play(bot, *map(long_move, range(12)))
    provider.rules, bot.settings.memory.summary_turns = PROVIDERS["all"], 0
    assert await calls_for(bot, provider, "上楼") <= 1 + EXTRA_CALLS
    first = provider.bodies[-1]["messages"]
    assert await calls_for(bot, provider, "开窗") == 1
    assert provider.bodies[-1]["messages"][:3] == first[:3]


async def test_no_turn_costs_more_than_the_stated_calls(bot):
    bot.settings.models.fallback = "备用"
    provider = await start(bot, *PROVIDERS["all"], filtering, lambda b: "system" not in roles(b))
    assert await calls_for(bot, provider, "榴莲", "/sc 重试") == 2 + EXTRA_CALLS == 26


@pytest.mark.parametrize("kind", ["server", "rate", "key", "refused"])
@pytest.mark.parametrize("sound_calls", [0, 2, 4])
async def test_an_outage_teaches_nothing_even_in_mid_search(bot, kind, sound_calls):
    def outage(_):
        if len(provider.bodies) > sound_calls:
            raise ModelError(kind)
        return True

    provider = await start(bot, outage, RULES["no-prefill"])
    assert await calls_for(bot, provider, "要一间房", "/sc 重试") <= 14
    assert await learnt(bot) == []


async def test_a_filter_teaches_nothing_and_a_prankster_pays_for_one_long_probe(bot):
    provider = await start(bot, filtering)
    await play(bot, *map(long_move, range(3)))
    assert await calls_for(bot, provider, "榴莲", "换个说法") == 3
    for _ in range(3):
        await bot.say("上楼")
        assert await calls_for(bot, provider, "榴莲", "换个说法") == 2
    assert await learnt(bot) == []


@pytest.mark.parametrize("is_near_the_limit", [False, True])
async def test_filtered_words_in_old_history_do_not_shorten_the_context(bot, is_near_the_limit):
    provider = await start(bot)
    await play(bot, "榴莲", *map(long_move, range(4)))
    limit = tokens(provider.bodies[-1]) * (1.1 if is_near_the_limit else 9)
    provider.rules = [filtering, lambda body: tokens(body) < limit]
    assert await calls_for(bot, provider, "上楼", "") <= 5
    assert await learnt(bot) == []


async def test_a_fallback_gets_a_prompt_of_its_own_size(bot):
    bot.settings.models.fallback = "备用"
    provider = await start(bot)
    await play(bot, *map(long_move, range(8)))
    provider.rules = [lambda body: body["model"] == "备用", RULES["context"]]
    await calls_for(bot, provider, "上楼")
    assert [name for name, _ in await learnt(bot)] == ["备用"]


async def test_a_lesson_follows_the_model_into_side_calls_and_not_to_its_successor(bot):
    bot.host.models = ModelCatalog(tasks={"replyer": ["甲", "乙"], "planner": ["乙", "甲"]})
    provider = await start(bot, RULES["temperature-1"])
    await bot.say("要一间房")
    provider.bodies.clear()
    await bot.app.agents.ask("summariser", {"turns": "下雨了。"}, Payer("chat"))
    assert len(provider.bodies) == 1
    bot.host.models, provider.rules = ModelCatalog(tasks={"replyer": ["丙"]}), []
    await bot.say("上楼")
    assert provider.bodies[-1]["temperature"] == 0.8


async def test_turns_that_are_refused_together_share_one_search(bot):
    provider = Picky(bot, RULES["reply-limit"])
    hello, params = [{"role": "user", "content": "你好"}], {"max_tokens": 4096}
    calls = [bot.app.agents.call("narrator", hello, Payer(c), params=params) for c in "abcd"]
    await asyncio.gather(*calls)
    assert sum(text_of(body) != "你好" for body in provider.bodies) <= 6


async def test_a_reply_is_not_read_as_the_rest_of_a_prefill_that_was_not_sent(bot):
    Picky(bot, RULES["no-prefill"])
    messages = [{"role": "user", "content": "你好"}, {"role": "assistant", "content": "<plan>"}]
    await bot.app.agents.call("narrator", messages, Payer("chat"))
    bot.script("门开了。", "<plan>先写门。</plan>门开了。")
    plain, begun = [await bot.app.agents.call("narrator", messages, Payer("c")) for _ in range(2)]
    assert plain.lacks_prefill
    assert (begun.text, begun.lacks_prefill) == ("先写门。</plan>门开了。", False)


async def test_doctor_sends_what_play_sends_shows_the_lesson_and_resets_it(bot):
    provider = await start(bot, RULES["temperature-1"], RULES["no-prefill"])
    report = await bot.say("/sc 体检")
    assert all(words in report for words in ("温度固定为 1", "预填充", "/sc 体检 重置", "一切正常"))
    assert await calls_for(bot, provider, "要一间房") == 1
    await bot.say("/sc doctor reset", user="20001")
    assert await learnt(bot)
    assert "已忘掉" in await bot.say("/sc doctor reset")
    provider.rules = []
    assert "已自动适应" not in await bot.say("/sc 体检")


@pytest.mark.parametrize("context", [8192, 32_768, 65_536])
async def test_a_huge_reply_limit_gives_way_where_the_context_counts_it(bot, context):
    files = picky.awkward_files()
    bot.put_import("晚风.json", files["晚风"] | {"openai_max_tokens": 65_000})
    bot.put_import("掌柜.json", files["掌柜"])
    await play(bot, *picky.opening("tavern"))
    bot.settings.memory.summary_turns = 0
    provider = Picky(bot, lambda body: tokens(body) + body["max_tokens"] <= context)
    calls = [await calls_for(bot, provider, long_move(n)) for n in range(6)]
    assert calls[-2:] == [1, 1] and "第4件事" in text_of(provider.bodies[-1])


async def test_tools_a_cut_reply_and_a_fallback_cost_the_stated_calls(bot):
    def is_up(body):
        if body["model"] != "备用":
            raise ModelError("server")
        return True

    bot.settings.models.fallback, provider = "备用", Picky(bot, is_up)
    roll = trailer(mcp_tools=[{"action": "roll", "parameters": {"dice": "1d6"}}])
    bot.script(
        *[f"走了{n}步。{roll}" for n in range(3)], Completion("门开了，他", "", finish="length")
    )
    await play(bot, "/sc on", "推门")
    assert len(provider.bodies) == 10
