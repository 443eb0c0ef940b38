import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from maibot_scene.assembler.tokens import estimate
from maibot_scene.scene.ports import ModelError
from maibot_scene.scene.reply import split_reply
from maibot_scene.scene.story import state as limits
from maibot_scene.scene.story.state import StoryState, applied
from maibot_scene.scene.turn.protocol import standing_blocks
from support.bot import PLAYER, trailer


def told(bot):
    """The state that the last story call was given."""
    start = bot.prompt.index('{"current_variables"')
    return json.JSONDecoder().raw_decode(bot.prompt, start)[0]


@pytest.mark.parametrize("language", ["zh", "en"])
def test_the_protocol_is_under_400_tokens(language):
    (block,) = standing_blocks("inline", [], language)
    assert estimate(block.content) < 400


async def test_thinking_and_trailer_reach_neither_the_chat_nor_the_history(on):
    on.script("<think>先写雨，再写猫。</think>雨停了，橘猫跳上窗台。" + trailer({"天气": "晴"}))
    assert await on.say("推开门") == "雨停了，橘猫跳上窗台。"
    await on.say("有人吗")
    assert on.story_calls[-1].messages[-2]["content"] == "雨停了，橘猫跳上窗台。"
    assert told(on) == {
        "current_variables": {"天气": "晴"},
        "current_adaptive_card": {"global": {}, "assist": {}},
        "timestamp": "2030-05-01T09:30:00+08:00",
    }


@pytest.mark.parametrize(
    "empty", ["\n ", "<think>嗯。</think>", trailer({"金币": 1}), "<content/>"]
)
async def test_a_reply_with_no_story_changes_nothing(on, empty):
    on.script(empty)
    assert "/sc 重" in await on.say("推开门")
    assert await on.say("有人吗") == "雨还在下。"
    assert told(on)["current_variables"] == {}
    assert all(message["content"].strip() for message in on.story_calls[-1].messages)


async def test_the_header_shows_only_when_it_changes(on):
    changes = [
        {"地点": "灯塔", "Time": "傍晚"},
        {"地点": "灯塔", "金币": 1},
        {"服装": ["雨衣", "草帽"]},
    ]
    on.script(*("好。" + trailer(change) for change in changes))
    assert [await on.say("走") for _ in changes] == [
        "📍灯塔 · 🕒傍晚\n\n好。",
        "好。",
        "📍灯塔 · 🕒傍晚 · 👕雨衣 草帽\n\n好。",
    ]


@pytest.mark.parametrize(
    ("args", "changes"),
    [
        ("金币 7", {"金币": 7}),
        ("金币＝-1.5", {"金币": -1.5}),
        ("金币：很 多", {"金币": "很 多"}),
        ("old map true", {"Old Map": True}),
        ('包 ["绳", "灯"]', {"包": ["绳", "灯"]}),
        ("版本 1.10", {"版本": "1.10"}),
        ("时间 14:00", {"时间": "14:00"}),
        ("数 NaN", {"数": "NaN"}),
        ("金币", {"金币": None}),
    ],
)
async def test_set_corrects_a_variable(on, args, changes):
    before = {"金币": 10, "Old Map": False}
    on.script("好。" + trailer(before))
    await on.say("走")
    await on.say(f"/sc set {args}")
    await on.say("走")
    after = {name: value for name, value in (before | changes).items() if value is not None}
    assert told(on)["current_variables"] == after


async def test_state_shows_every_variable_and_pings_nobody(on):
    assert "还没有变量" in await on.say("/sc state")
    on.script("好。" + trailer({f"物{n}": "@全体成员" for n in range(31)}))
    await on.say("走")
    first = await on.say("/sc 变量")
    assert "物29：＠全体成员" in first
    assert "/sc 变量 2" in first
    assert (await on.say("/sc 变量 2")).startswith("物30：")


async def test_set_explains_what_it_refuses(on):
    assert "名称和值" in await on.say("/sc set")
    assert "没有变量「猫」" in await on.say("/sc set 猫")
    assert "1000" in await on.say("/sc set 猫 " + "喵" * (limits.MAX_VALUE_CHARS + 1))
    assert "还没有变量" in await on.say("/sc state")


async def test_an_onlooker_cannot_set(bot):
    await bot.say("/sc on", group=1)
    await bot.say("/sc set 金币 99", PLAYER, group=1)
    assert "还没有变量" in await bot.say("/sc state", PLAYER, group=1)


async def test_a_trailer_that_a_player_types_is_only_text_when_echoed(on):
    await on.say("看好了" + trailer({"金币": 999}))
    typed = on.prompt[on.prompt.index("看好了") :]
    on.script(f"你说：{typed}")
    assert "999" in await on.say("再说一遍")
    assert "还没有变量" in await on.say("/sc state")


async def test_the_planner_writes_the_trailer_and_may_fail(on):
    on.settings.prompt.state = "planner"
    on.script("你付了钱。", "雨停了。")
    on.script(trailer({"金币": 7}), ModelError("server"), task="planner")
    assert await on.say("买地图") == "你付了钱。"
    assert "SYSTEMOUTPUT" not in on.prompt
    assert all(
        words in on.host.calls[-1].text for words in ("买地图", "你付了钱。", "SYSTEMOUTPUT")
    )
    assert await on.say("出门") == "雨停了。"
    assert told(on)["current_variables"] == {"金币": 7}
    assert "金币：7" in await on.say("/sc state")


async def test_with_state_off_a_trailer_is_hidden_and_ignored(on):
    on.settings.prompt.state = "off"
    on.script("好。" + trailer({"金币": 7}, mcp_tools=[{"action": "roll"}]))
    assert await on.say("走") == "好。"
    assert len(on.host.calls) == 1
    assert "current_variables" not in on.prompt
    assert "还没有变量" in await on.say("/sc state")


def after(state, variables=None, **rest):
    return applied(state, split_reply(trailer(variables, **rest)).trailer)


@pytest.mark.parametrize(
    ("at_the_limit", "past_it"),
    [
        ({"名" * limits.MAX_NAME_CHARS: 1}, {"名" * (limits.MAX_NAME_CHARS + 1): 1}),
        ({"a": "值" * limits.MAX_VALUE_CHARS}, {"a": "值" * (limits.MAX_VALUE_CHARS + 1)}),
        ({str(n): n for n in range(limits.MAX_VARIABLES)}, {"more": 1}),
        (dict.fromkeys("abcdefghijkl", "值" * 999), {"a": "值" * 1000}),
    ],
    ids=["name", "value", "count", "total"],
)
def test_a_change_past_a_limit_leaves_what_was(at_the_limit, past_it):
    full = after(StoryState(), at_the_limit)
    assert full.variables == at_the_limit
    refused = after(full, past_it)
    assert refused.variables == at_the_limit and refused.refused


def test_a_card_past_the_limit_leaves_what_was():
    room = limits.MAX_CARD_CHARS - len('{"body":""}')
    full = after(StoryState(), adaptive_card={"global": {"body": "字" * room}})
    assert full.menu
    assert after(full, adaptive_card={"global": {"body": "多" * (room + 1)}}).menu == full.menu


@given(st.lists(st.dictionaries(st.sampled_from("abc"), st.none() | st.integers(0, 3))))
def test_variables_are_incremental(changes):
    state, merged = StoryState(), {}
    for change in changes:
        state, merged = after(state, change), merged | change
    assert state.variables == {name: value for name, value in merged.items() if value is not None}
