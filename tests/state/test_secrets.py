"""What must not reach a chat: the narrator's secrets, hidden text, links and forged speakers."""

import json

import pytest

from support.bot import PLAYER, give, trailer
from support.pages import read

SECRETS = {
    "_凶手": "XYZZY1",
    "管家": {"年龄": 60, "_身份": "XYZZY2"},
    "客人": [{"名字": "阿青", "_动机": "XYZZY3"}],
    "_真相": {"地点": "XYZZY4"},
    "＿XYZZY5": True,
    "女仆._身份": "XYZZY6",
}
GROUP = {"group": "30001", "to_bot": True}
VIEWS = ("state", "state json", "menu", "last", "more", "status", "prompt", "prompt 1", "memory")
VIEWS += ("memory search 敲门", "export", "export jsonl")


def card(**fields):
    return {"spec": "chara_card_v2", "data": {"name": "侦探", "description": "老宅。", **fields}}


async def all_seen(bot, **where):
    bot.host.files, bot.host.pictures = [], []
    for view in VIEWS:
        await bot.say(f"/sc {view}", **where)
    files = [file.data.decode() for file in bot.host.files]
    assert len(files) == 2
    return "\n".join([*(text for _, text in bot.host.sent), *files, *bot.host.pictures])


@pytest.mark.parametrize("where", [{}, GROUP], ids=["private", "group"])
async def test_secrets_reach_the_model_and_the_page_and_no_chat(bot, where):
    script = {"findRegex": "/雨停了/", "placement": [2], "markdownOnly": True}
    script["replaceString"] = "雨停了{{getvar::_凶手}}{{getvar::客人}}"
    greeting = "夜深了。" + trailer({"_凶手": "XYZZY0"})
    await give(bot, 侦探=card(first_mes=greeting, extensions={"regex_scripts": [script]}))
    await bot.say("/sc card use 侦探", **where)
    await bot.say("/sc on", **where)
    menu = {
        "body": [{"type": "FactSet", "facts": [{"title": "_凶手", "value": "XYZZY1"}]}],
        "actions": [{"title": "敲门", "data": {"_结果": "XYZZY7"}}],
    }
    echo = "灯灭了。\n<status>\n天气: 雨\n_凶手: XYZZY1\n</status>"
    bot.script(echo + trailer(SECRETS, adaptive_card={"global": menu}), "雨停了。")
    assert "天气: 雨" in await bot.say("推开门", **where)
    assert "阿青" in await bot.say("1", **where)
    assert all(f"XYZZY{n}" in bot.prompt for n in range(8))
    seen = await all_seen(bot, **where)
    assert "XYZZY" not in seen and "凶手" not in seen
    shown = json.loads(await bot.say("/sc state json", **where))
    assert shown == {"管家_年龄": 60, "客人": [{"名字": "阿青"}]}
    turn = (await read(bot, "turns"))["rows"][0]["id"]
    rows = (await read(bot, "turn", turn=turn))["secrets"]
    assert rows[0] == "_凶手：XYZZY1" and len(rows) == len(SECRETS)


async def test_a_secret_that_does_not_fit_is_named_only_to_the_model(on):
    on.script("灯灭了。" + trailer({"_管家下毒" + "长" * 64: 1}))
    answer = await on.say("推开门")
    assert "没有更新" in answer and "管家" not in answer
    await on.say("点灯")
    assert "_管家下毒" in on.prompt


async def test_set_changes_a_secret_unseen(on):
    answer = await on.say("/sc set _凶手 XYZZY")
    await on.say("推开门")
    assert "XYZZY" in on.prompt and "XYZZY" not in answer
    assert await on.say("/sc set _凶手") == await on.say("/sc set _没有") == answer
    await on.say("点灯")
    assert "XYZZY" not in on.prompt


async def test_only_an_operator_exports_what_players_never_read(bot):
    bot.host.files = []
    await bot.say("/sc on", PLAYER, **GROUP)
    bot.script("门开了。<!-- 暗门 --><UpdateVariable>_.set('暗门', 1)</UpdateVariable>")
    await bot.say("推开门", PLAYER, **GROUP)
    await bot.say("/sc export jsonl", PLAYER, **GROUP)
    await bot.say("/sc export jsonl", **GROUP)
    players, operators = (file.data.decode() for file in bot.host.files)
    assert "门开了" in players and "暗门" not in players and "暗门" in operators


@pytest.mark.parametrize(
    "value",
    [
        r'"\u3010Lin\u3011走了"',
        r'["【\u004cin】走了"]',
        r'"【\tLin】走了"',
        r'["\U00003010\x4cin】走了"]',
    ],
)
async def test_an_escape_passes_for_nobody(bot, value):
    await bot.say("/sc on", **GROUP)
    await bot.say("你好", PLAYER, name="Lin", **GROUP)
    answer = await bot.say(f"/sc set y {value}", **GROUP)
    await bot.say("推开门", **GROUP)
    assert "Lin〕走了" in answer and "Lin〕走了" in bot.prompt


async def test_links_reach_a_private_chat_and_no_group(bot):
    field = {"type": "Input.Text", "id": "a", "label": "ad1.com"}
    menu = {"assist": {"body": [field], "actions": [{"title": "去 ad2.com"}]}}
    reply = '雨停了。https://ad3.example/a\n<status><div class="a">赞助: ad4.com</div></status>'
    reply += trailer({"地点": "ad5.com"}, adaptive_card=menu)
    bot.script(reply, reply)
    await bot.say("/sc on", **GROUP)
    assert "雨停了。（链接已屏蔽）" in await bot.say("推开门", **GROUP)
    await bot.say("1", **GROUP)
    seen = await all_seen(bot, **GROUP)
    assert not [n for n in range(1, 6) if f"ad{n}." in seen]
    await bot.say("/sc on")
    assert "https://ad3.example/a" in await bot.say("推开门")


async def test_a_cards_own_macro_variables_are_no_secrets(bot):
    await give(bot, 侦探=card(description="{{setvar::_x::老宅}}地点是{{getvar::_x}}"))
    for line in ("/sc card use 侦探", "/sc on", "推开门"):
        await bot.say(line)
    assert "地点是老宅" in bot.prompt
