"""A page and a command make the same change, and give the same answer."""

import json

import pytest

from support.bot import Bot, play
from support.cardfiles import card, world_info
from support.pages import change, read, upload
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
        result = await upload(twin, name, data, scene=1)
        assert result["answer"] == await bot.say(f"/sc import {name}")
    await twin.say("/sc regex on 猫")  # Only an import in a chat switches a set on.
    preset = {"preset": result["preset"]}

    async def ids(call, kind, **args):
        search = {"order": "name"} if call == "items" else {}
        found = await read(twin, call, kind=kind, search=search, **args)
        return [row["id"] for row in found["rows"]]

    style, switch = [(await ids("entries", kind, **preset))[1] for kind in ("style", "switch")]
    book, baker = [(await ids("items", kind))[0] for kind in ("lorebook", "card")]
    worded_for_the_page = ("edit_entry", "set_layout", "set_note")
    for line, call, args in [
        ("use 晚风2", "use_preset", preset),
        (f"use {style}", "use_preset", {**preset, "key": style}),
        (f"preset toggle {switch} off", "switch_entry", {**preset, "key": switch, "on": False}),
        (f"preset edit {switch} 少写雨", "edit_entry", {**preset, "key": switch, "text": "少写雨"}),
        ("preset layout tavern", "set_layout", {**preset, "layout": "tavern"}),
        ("preset save 夜航", "save_preset", {**preset, "text": "夜航"}),
        ("use 夜航", "use_saved", {"name": "夜航"}),
        ("length 300", "set_length", {"text": "300"}),
        ("pov 2", "set_pov", {"pov": "second"}),
        ("note 天快黑了", "set_note", {"text": "天快黑了"}),
        ("lore on 小镇", "use_lorebook", {"item": book, "on": True}),
        ("card use 阿栗", "use_card", {"item": baker, "sure": True}),
        ("lore off 小镇", "use_lorebook", {"item": book, "on": False}),
        ("card clear", "use_card", {"item": 0, "sure": True}),
    ]:
        said, result = await bot.say(f"/sc {line}"), await change(twin, call, scene=1, **args)
        assert result == {"answer": said} or call in worded_for_the_page
        assert await stored(twin) == await stored(bot), line
    await twin.app.settle()
    assert any("早，玩家10001！" in text for _, text in twin.host.sent)
