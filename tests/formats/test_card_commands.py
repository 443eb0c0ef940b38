import pytest

from maibot_scene.scene.ports import ChatFile
from support.bot import PLAYER
from support.cardfiles import as_json, card, world_info

BAKER = card(
    description="小镇的面包师",
    first_mes="",
    alternate_greetings=["面包刚出炉，{{user}}！", "<style>p{}</style>", "今天休息。"],
    character_book={"entries": [{"keys": ["烤炉"], "comment": "炉", "content": "烤炉有百年了。"}]},
    extensions={"depth_prompt": {"prompt": "", "depth": ""}},
)
TOWN = world_info(
    {"key": ["灯塔"], "comment": "灯塔", "content": "灯塔每晚八点亮灯。", "sticky": 3},
    {"key": ["cat"], "content": "The cat is called Biscuit.", "matchWholeWords": True},
    {"constant": True, "disable": True, "comment": "冬天", "content": "现在是冬天。"},
)


async def bring(bot, name, content):
    return await bot.say("/sc 导入", file=ChatFile(name, as_json(content)))


async def test_from_a_card_to_its_greeting_and_its_lore(bot):
    assert "/sc 角色 用 阿栗" in await bring(bot, "a.json", BAKER)
    offer = await bot.say("/sc 角色 用 阿栗", name="小林")
    assert "1 面包刚出炉，小林！\n2 今天休息。\n" in offer
    assert "面包刚出炉，小林！" in await bot.say("/sc 开", name="小林")
    await bot.say("看看烤炉", name="小林")
    for text in ("小镇的面包师", "面包刚出炉，小林！", "烤炉有百年了。"):
        assert text in bot.prompt
    assert "None" not in bot.prompt
    assert "1 阿栗（使用中）" in await bot.say("/sc 角色")


async def test_each_change_of_card_or_greeting_keeps_the_old_story(bot):
    await bring(bot, "a.json", BAKER)
    await bot.say("/sc 开")
    await bot.say("放风筝")
    assert "/sc 读档" in await bot.say("/sc card use 1")
    assert "1 到 2" in await bot.say("/sc card greeting 3")
    assert "今天休息。" in await bot.say("/sc card greeting 2")
    await bot.say("那明天呢")
    assert "今天休息。" in bot.prompt
    assert "放风筝" not in bot.prompt

    assert "/sc 读档" in await bot.say("/sc card clear")
    await bot.say("你好")
    assert "书店店员" in bot.prompt
    assert "面包师" not in bot.prompt
    await bot.say("/sc saves")
    await bot.say("/sc load 2")
    await bot.say("接着来")
    assert "放风筝" in bot.prompt


async def test_a_number_never_deletes_a_card_that_only_has_it_in_its_name(bot):
    await bring(bot, "a.json", card("阿栗 v2", description="小镇的面包师"))
    await bot.say("/sc card use 1")
    assert "没找到" in await bot.say("/sc card delete 2")
    assert "没找到" in await bot.say("/sc card delete")
    assert "只有管理员" in await bot.say("/sc card delete 1", user=PLAYER)
    assert "已删除" in await bot.say("/sc card delete 1 confirm")
    await bot.say("/sc on")
    await bot.say("你好")
    assert "面包师" not in bot.prompt


async def test_a_linked_lorebook_is_named(bot):
    assert "「小镇」" in await bring(bot, "a.json", card(extensions={"world": "小镇"}))
    await bring(bot, "小镇.json", TOWN)
    assert "/sc 世界书 开 小镇" in await bot.say("/sc card use 阿栗")


async def test_a_lorebook_is_on_in_one_chat_until_it_is_off(bot):
    await bring(bot, "小镇.json", TOWN)
    await bot.say("/sc 世界书 开 小镇")
    for user in (PLAYER, "10001"):
        await bot.say("/sc 开", user=user)
        await bot.say("我们去灯塔找catalog吧", user=user)
        assert ("八点亮灯" in bot.prompt) == (user != PLAYER)
    assert "Biscuit" not in bot.prompt
    await bot.say("/sc 世界书 关 1")
    await bot.say("灯塔")
    assert "八点亮灯" not in bot.prompt


async def test_a_sticky_entry_outlasts_its_keyword_and_a_restart(bot):
    await bring(bot, "小镇.json", TOWN)
    await bot.say("/sc lore on 1")
    await bot.say("/sc on")
    await bot.say("去灯塔")
    await bot.restart()
    await bot.say("坐一会")
    assert "八点亮灯" in bot.prompt
    await bot.say("回家")
    assert "八点亮灯" not in bot.prompt


async def test_single_entries_are_found_and_switched(bot):
    assert "还没有启用" in await bot.say("/sc lore entries")
    await bring(bot, "小镇.json", TOWN)
    await bot.say("/sc lore on 小镇")
    assert "1 [关键词] 灯塔\n2 [关键词] cat\n3 [关] 冬天" in await bot.say("/sc lore entries")
    assert "1 [关] 冬天" in await bot.say("/sc lore entries 冬")
    assert "已打开「冬天」" in await bot.say("/sc lore toggle 1")
    assert "已关闭「灯塔」" in await bot.say("/sc lore toggle 灯塔")
    await bot.say("/sc on")
    await bot.say("去灯塔")
    assert "现在是冬天。" in bot.prompt
    assert "八点亮灯" not in bot.prompt
    await bot.say("/sc lore delete 小镇 confirm")
    await bot.say("再看看")
    assert "现在是冬天。" not in bot.prompt


@pytest.mark.parametrize("layout", ["scene", "tavern"])
async def test_example_turns_keep_their_speakers(bot, layout):
    await bring(bot, "a.json", card(mes_example="<START>\n{{user}}: 早。\n{{char}}: 早呀。"))
    for line in ("/sc 角色 用 阿栗", f"/sc preset layout {layout}", "/sc 开", "你好"):
        await bot.say(line, name="小林")
    assert "小林: 早。\n阿栗: 早呀。" in bot.prompt.replace("\n\n", "\n")


async def test_a_greeting_that_waits_takes_the_players_new_name(bot):
    await bring(bot, "a.json", card(first_mes="早。", alternate_greetings=["你好，{{user}}。"]))
    for line in ("/sc 角色 用 阿栗", "/sc 角色 开场白 2", "/sc 我是 小林"):
        await bot.say(line)
    assert "你好，小林。" in await bot.say("/sc 开")
    for line in ("买面包", "/sc 我是 小周", "再买一个"):
        await bot.say(line)
    assert "你好，小林。" in bot.prompt
    assert "买面包" in bot.prompt
