"""A page and a command make the same change, and give the same answer."""

import json
from base64 import b64encode

import pytest

from support.bot import Bot, play
from support.cardfiles import card, world_info
from support.presets import evening_breeze

BAKER = card(creator="林", description="小镇的面包师，每天四点起床。", first_mes="早，{{user}}！")
FILES = [
    ("阿栗.json", BAKER),
    ("阿栗.json", BAKER),
    ("阿栗2.json", card(creator="吴", description="邮政飞行员，常在海上迷路。")),
    ("小镇.json", world_info({"constant": True, "content": "灯塔每晚八点亮灯。"})),
    ("猫.json", [{"scriptName": "猫", "findRegex": "/小猫/g", "placement": [2]}]),
    ("晚风.json", evening_breeze()),
    ("晚风2.json", evening_breeze()),
]


@pytest.fixture
async def twin(tmp_path):
    await (bot := Bot(tmp_path / "twin")).start()
    yield bot
    await bot.app.close()


async def stored(bot):
    queries = (
        "SELECT id, kind, name, version FROM item",
        "SELECT id, is_on, keeper, choices FROM scene",
        "SELECT id, reply, shown, move_id FROM turn",
        "SELECT id, cards, head_id, keeper FROM story",
        "SELECT name, turn_id FROM save",
        "SELECT * FROM path",
        "SELECT id, name FROM player",
    )
    return [[tuple(row) for row in await bot.app.db.rows(sql)] for sql in queries]


async def test_each_change_is_stored_and_answered_alike(bot, twin):
    for each in (bot, twin):
        await play(each, "/sc on", "出发")
        each.settings.prompt.context_tokens = 1000
    for name, content in FILES:
        bot.put_import(name, data := json.dumps(content).encode())
        piece = {"size": len(data), "offset": 0, "data": b64encode(data).decode()}
        result = await twin.app.pages.call("import", scene=1, name=name, **piece)
        assert "\n".join(result["report"]) == await bot.say(f"/sc import {name}")
    await twin.say("/sc regex on 猫")  # Only an import in a chat switches a set on.
    preset = result["preset"]
    view = await twin.app.pages.call("library", preset=preset)
    style, switch = view["styles"][1], view["switches"][1]
    for line, kind, key, on in [
        ("use 晚风2", "preset", preset, True),
        (f"use {style['id']}", "style", style["id"], True),
        (f"preset toggle {switch['id']} off", "switch", switch["id"], False),
        ("lore on 小镇", "lorebook", view["lorebooks"][0]["id"], True),
        ("card use 阿栗", "card", view["cards"][1]["id"], True),
        ("lore off 小镇", "lorebook", view["lorebooks"][0]["id"], False),
        ("card clear", "card", 0, True),
    ]:
        choice = {"scene": 1, "preset": preset, "kind": kind, "key": str(key), "on": on}
        assert await twin.app.pages.call("choose", **choice) == {
            "answer": await bot.say(f"/sc {line}")
        }
        assert await stored(twin) == await stored(bot), line
    await twin.app.settle()
    assert any("早，玩家10001！" in text for _, text in twin.host.sent)
