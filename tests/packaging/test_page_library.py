"""What the pages make of players' files, deleted lore and imports from two tabs."""

import json

from maibot_scene.hosts.webui import slow_imports
from maibot_scene.scene.ports import ChatFile
from support.cardfiles import card, world_info
from support.pages import change, read, upload


async def test_an_entry_is_deleted_only_when_sure_and_can_be_brought_back(bot):
    await upload(bot, "小镇.json", world_info({"content": "有雾。"}, {"content": "有灯塔。"}))
    shown = {"item": 1, "version": (await read(bot, "item", item=1))["version"]}
    fog, lighthouse = rows = (await read(bot, "lore", item=1))["rows"]
    assert fog["name"] in (await change(bot, "delete_lore", **shown, key=fog["id"]))["question"]
    await change(bot, "delete_lore", **shown, key=fog["id"], sure=True)
    assert "error" in await change(bot, "delete_lore", **shown, key=lighthouse["id"], sure=True)
    assert (await read(bot, "lore", item=1))["rows"] == [lighthouse]
    await change(bot, "take_back", item=1, sure=True)
    assert (await read(bot, "lore", item=1))["rows"] == rows


async def test_each_tab_hears_of_its_own_import(bot, monkeypatch):
    monkeypatch.setattr(slow_imports, "PATIENCE_SECONDS", 0)
    files = {name: json.dumps(card(name, description=name)).encode() for name in ("阿栗", "小满")}
    for name, data in files.items():
        await upload(bot, f"{name}.json", data)
    await bot.app.settle()
    for name, data in files.items():
        asked = await upload(bot, f"{name}.json", b"", size=len(data), offset=len(data))
        assert name in asked["answer"]


async def test_a_players_own_file_is_marked_and_found_by_their_number(bot):
    bot.settings.access.player_files = True
    await upload(bot, "小满.json", card("小满"))
    await bot.say("/sc import", "20002", file=ChatFile("阿栗.json", json.dumps(card()).encode()))
    (row,) = (await read(bot, "items", kind="card", search={"words": "20002"}))["rows"]
    assert "玩家 20002 自己的，没有公开" in row["notes"]
