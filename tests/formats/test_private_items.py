import shutil
import sqlite3
from contextlib import closing

import pytest

from maibot_scene.db.database import Database
from maibot_scene.db.library import items, open_to
from maibot_scene.scene.ports import ChatFile
from support import ROOT
from support.bot import PLAYER, give, play
from support.cardfiles import as_json, card, world_info
from support.pages import change, read

KEEPER = card(name="灯塔看守", description="守着北角的灯塔。", first_mes="灯亮了。")
BAKER = card(name="面包师", description="天不亮就揉面。", extensions={"world": "北角地图"})
MAP = world_info({"constant": True, "content": "北角有三块礁石。"})
PROBES = ["card", "card use 1", "card use 灯塔看守", "card use 灯塔", "card use 灯塔看门"]
PROBES += ["lore", "lore on 1", "lore on 北角地图", "lore off 北角", "card share 1", "status"]


async def probe(bot, **where):
    return [await bot.say(f"/sc {words}", **where) for words in PROBES]


async def scene_of(bot, group):
    return next(row["id"] for row in (await read(bot, "chats"))["rows"] if group in row["name"])


@pytest.mark.parametrize("group", [None, "7"])
async def test_a_stranger_is_answered_as_if_there_were_no_private_item(bot, group):
    before = await probe(bot, user=PLAYER, group=group)
    assert "/sc 角色 公开 灯塔看守" in await give(bot, 北角地图=MAP, keeper=KEEPER)
    await play(bot, "/sc card use 1", "/sc lore on 1", "/sc on")
    assert await probe(bot, user=PLAYER, group=group) == before
    assert "灯塔看守（使用中）（未公开）" in await bot.say("/sc card")


async def test_an_operator_in_a_group_names_nothing_private_unasked(bot):
    await give(bot, 北角地图=MAP, 灯塔看守=KEEPER, baker=BAKER)
    for words in ("card", "lore", "card use 灯塔", "card delete 1", "import", "card use 面包师"):
        answer = await bot.say(f"/sc {words}", group="7")
        assert "看守" not in answer
        assert "地图" not in answer
    assert "面包师" in await bot.say("/sc card", PLAYER, "7")
    assert "面包师" not in await bot.say("/sc card", PLAYER, "8")
    namesake = card(name="灯塔看守", description="A retired sailor.", creator="Ann")
    answer = await bot.say("/sc import", group="7", file=ChatFile("b.json", as_json(namesake)))
    assert "「灯塔看守」" not in answer
    assert "灯塔看守 (Ann)" in await bot.say("/sc card", PLAYER, "7")


async def test_copy_and_the_page_open_what_they_choose_to_that_chat(bot):
    await give(bot, 北角地图=MAP, keeper=KEEPER)
    await play(bot, "/sc card use 1", "/sc lore on 1")
    await play(bot, "/sc copy", group="7")
    await play(bot, "/sc solo", "你好", user=PLAYER, group="7")
    assert "北角的灯塔" in bot.prompt
    assert "三块礁石" in bot.prompt
    await bot.say("/sc status", PLAYER, "8")
    (row,) = (await read(bot, "items", kind="card"))["rows"]
    await change(bot, "use_card", scene=await scene_of(bot, "群8"), item=row["id"], sure=True)
    assert "灯塔看守" in await bot.say("/sc card", PLAYER, "8")
    assert "北角地图" not in await bot.say("/sc lore", PLAYER, "8")


async def test_sharing_is_taken_back_from_a_stranger_who_chose_it(bot):
    await give(bot, 北角地图=MAP, keeper=KEEPER)
    await play(bot, "/sc card share 1", "/sc 世界书 公开 全部")
    await play(bot, "/sc card use 1", "/sc lore on 1", "/sc on", "你好", "/sc save a", user=PLAYER)
    assert "三块礁石" in bot.prompt
    await bot.say("/sc card use 1", "20002")
    await play(bot, "/sc card unshare 灯塔看守", "/sc lore unshare all")
    assert "灯亮了" not in await bot.say("/sc on", "20002")
    assert "收回" in await play(bot, "/sc load a", "再见", user=PLAYER)
    assert "北角" not in bot.prompt
    assert "灯塔" not in await bot.say("/sc status", PLAYER)
    await bot.say("/sc card share all")
    await bot.say("还在吗", PLAYER)
    assert "北角的灯塔" in bot.prompt


async def test_a_chat_keeps_its_card_through_versions_and_deletion_until_confirmed(bot):
    await give(bot, keeper=KEEPER)
    await bot.say("/sc card use 灯塔看守", group="7")
    await give(bot, keeper={**KEEPER, "tags": ["sea"]})
    await bot.say("/sc card delete 灯塔看守 confirm")
    await give(bot, keeper=KEEPER)
    assert "还有 1 个聊天" in await bot.say("/sc card unshare 1")
    assert "灯塔看守" in await bot.say("/sc card", PLAYER, "7")
    await bot.say("/sc card unshare 1 confirm")
    assert "灯塔看守" not in await bot.say("/sc card", PLAYER, "7")
    assert "灯亮了" in await play(bot, "/sc card use 1", "/sc on")


async def test_adult_items_follow_the_groups_switch(bot):
    await give(bot, 地图R18=MAP, keeper={**KEEPER, "tags": ["NSFW"]})
    await play(bot, "/sc card share all", "/sc lore share all")
    assert "灯塔看守" in await bot.say("/sc card", PLAYER)
    choose = ("/sc card use 灯塔看守", "/sc lore on 地图R18")
    for line in choose:
        assert "标着成人" in await bot.say(line, group="7")
    assert "灯塔看守" not in await bot.say("/sc card", group="7")
    for kind in ("card", "lorebook"):
        (row,) = (await read(bot, "items", kind=kind, scene=await scene_of(bot, "群7")))["rows"]
        assert row["is_barred"]

    await play(bot, "/sc preset adult on", *choose, "/sc on", "/sc join", "你好", group="7")
    assert "北角的灯塔" in bot.prompt
    assert "全年龄" not in bot.prompt
    assert "标着成人" in await play(bot, "/sc preset adult off", "再见", group="7")
    assert "北角" not in bot.prompt
    assert "全年龄" in bot.prompt
    assert "标着成人" not in await play(bot, "/sc new", group="7")
    await play(bot, "/sc preset adult on", "还在吗", group="7")
    assert "北角的灯塔" in bot.prompt
    assert "三块礁石" in bot.prompt


@pytest.mark.parametrize("only_in_saves", [False, True])
async def test_an_upgrade_keeps_what_a_chat_uses_and_marks_adult_items(tmp_path, only_in_saves):
    shutil.copy(ROOT / "tests" / "fixtures" / "format-4.db", tmp_path / "scene.db")
    with closing(sqlite3.connect(tmp_path / "scene.db")) as old, old:
        chosen = "SELECT chat_id, choices ->> 'card' AS card FROM scene WHERE card"
        chat, card_id = old.execute(chosen).fetchone()
        old.execute("UPDATE item SET name = name || ' R18' WHERE kind = 'card'")
        if only_in_saves:
            old.execute("UPDATE scene SET choices = '{}'")
    async with Database(tmp_path) as db:
        assert card_id in await open_to(db, chat)
        assert not await open_to(db, "qq:private:5")
        assert {item.is_adult for item in await items(db, "card")} == {True}


@pytest.mark.parametrize(
    ("typed", "name", "description"),
    [
        ("Lin a kite maker", "Lin", "a kite maker"),
        ("Lin A kite maker, tall", "Lin", "A kite maker, tall"),
        ("Lin Tall and shy", "Lin", "Tall and shy"),
        ("Lin, a pilot", "Lin", "a pilot"),
        ("Mary Jane a pilot", "Mary Jane", "a pilot"),
        ("Mary Jane, a pilot", "Mary Jane", "a pilot"),
        ("mary jane, a pilot", "mary jane", "a pilot"),
        ("Ludwig van Berg, a pilot", "Ludwig van Berg", "a pilot"),
        ("“老 汤姆” 船长", "老 汤姆", "船长"),
        ("小林 爱放风筝，是学生", "小林", "爱放风筝，是学生"),
    ],
)
async def test_me_shows_the_name_and_description_that_it_took(bot, typed, name, description):
    answer = await bot.say(f"/sc me {typed}")
    assert f"你是{name}。" in answer
    assert f"人设：{description}\n" in answer


async def test_a_description_or_note_is_not_lost_in_silence(bot):
    await play(bot, "/sc me Lin a kite maker", "/sc me Linn", "/sc on", "你好")
    assert "a kite maker" in bot.prompt
    assert "a kite maker" in await bot.say("/sc me Linn a pilot")
    assert "a pilot" in await bot.say("/sc me clear")
    assert "你是Linn。人设：无" in await bot.say("/sc me")
    assert "多写天气" in await play(bot, "/sc note 多写天气", "/sc note 多写对话")
    assert "多写对话" in await bot.say("/sc note clear")
