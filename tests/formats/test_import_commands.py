import os

import pytest

from maibot_scene.scene.ports import ChatFile
from maibot_scene.tavern.files import MAX_FILE_BYTES
from support.bot import PLAYER
from support.cardfiles import archive, as_json, card, card_chunk, png, world_info

PRESET = {
    "name": "晚风",
    "description": "像角色卡一样有名字和简介",
    "proxy_password": "SECRET-PLACEHOLDER",
    "prompts": [{"identifier": "main", "name": "Main", "content": "写一个温柔的故事。"}],
}
BAKER = card(description="小镇的面包师", first_mes="面包刚出炉！", system_prompt="你是面包师")
LORE = world_info({"key": ["灯塔"], "content": "灯塔每晚八点亮灯。"})
SCRIPT = {"scriptName": "猫", "findRegex": "/小猫/g", "replaceString": "橘猫", "placement": [2]}
TEMPLATE = {"system_prompt": "把结果写在 <output> 里", "user_prompt": "{{userInput}}"}
LOG = b"\n".join(
    as_json(row)
    for row in (
        {"chat_metadata": {}},
        {"name": "小林", "is_user": True, "mes": "买一个牛角包"},
        {"name": "阿栗", "mes": "给，还热着。"},
    )
)


@pytest.mark.parametrize(
    ("content", "said"),
    [
        pytest.param(as_json(PRESET), "已导入「文件」", id="preset"),
        pytest.param(as_json({"version": 1, "data": PRESET}), "已导入「文件」", id="prompts"),
        pytest.param(as_json(BAKER), "角色卡「阿栗」", id="card"),
        pytest.param(as_json(BAKER["data"]), "角色卡「阿栗」", id="v1"),
        pytest.param(as_json(card("")), "角色卡「文件」", id="nameless"),
        pytest.param(png(card_chunk(BAKER)), "角色卡「阿栗」", id="png"),
        pytest.param(archive(as_json(BAKER)), "角色卡「阿栗」", id="charx"),
        pytest.param(as_json({"name": "", "description": "", **LORE}), "世界书「文件」", id="lore"),
        pytest.param(as_json({"spec": "lorebook_v3", "data": LORE}), "世界书「文件」", id="v3"),
        pytest.param(as_json([SCRIPT]), "正则「文件」：1 条", id="scripts"),
        pytest.param(as_json(SCRIPT), "正则「文件」：1 条", id="script"),
        pytest.param(as_json(TEMPLATE), "模板「文件」", id="template"),
        pytest.param(LOG, "/sc 读档 文件", id="log"),
    ],
)
async def test_a_sent_file_is_told_by_its_content(bot, content, said):
    assert said in await bot.say("/sc 导入", file=ChatFile("文件.json.txt", content))


@pytest.mark.parametrize(
    ("command", "content", "cause"),
    [
        ("preset import", as_json(BAKER), "是角色卡，不是预设"),
        ("card import", as_json(LORE), "是世界书，不是角色卡"),
        ("lore import", LOG, "是聊天记录，不是世界书"),
        ("pre import", as_json(PRESET), "是预设，不是预处理模板"),
        ("import", as_json({"temp": 1, "rep_pen": 1.1}), "文本补全"),
        ("import", png(), "普通图片"),
        ("import", archive(as_json(BAKER))[:-9], "压缩包已损坏"),
        ("import", as_json({"entries": {}}), "没有带内容的条目"),
        ("import", as_json({"theme": "dark"}), "认不出"),
        ("import", b"Rar!\x1a\x07\xff", "RAR"),
        ("import", as_json(PRESET)[:-1], "JSON 在第 1 行"),
        ("import", b"", "文件是空的"),
    ],
    ids=range(12),
)
async def test_a_refusal_names_its_cause_and_keeps_nothing(bot, command, content, cause):
    assert cause in await bot.say(f"/sc {command}", file=ChatFile("a.json", content))
    for kind in ("preset", "card", "lorebook", "regex"):
        assert await bot.app.library.items(kind) == []


async def test_a_photo_is_asked_for_as_a_file(bot):
    assert "作为「文件」发送" in await bot.say("/sc card import", has_picture=True)


async def test_a_quoted_file_is_imported_by_operators_only(bot):
    await bot.say("看这个", file=ChatFile("a.png", png(card_chunk(BAKER))), id="upload")
    assert "只有管理员" in await bot.say("/sc 导入", user=PLAYER, quoted_id="upload")
    assert "已导入角色卡" in await bot.say("/sc 导入", quoted_id="upload")
    assert "已更新" in await bot.say("/sc 导入", quoted_id="upload")


async def test_a_preset_is_kept_without_its_secrets(bot):
    await bot.say("/sc 导入", file=ChatFile("晚风.json", as_json(PRESET)))
    (item,) = await bot.app.library.items("preset")
    kept = await bot.app.library.raw(item)
    assert kept == {key: value for key, value in PRESET.items() if key != "proxy_password"}


@pytest.mark.parametrize(
    "typed",
    [
        "Sea Town v1.2.json",
        "sea town V1.2",
        '"Sea Town v1.2.json"',
        "“Sea Town v1.2”",
        r"imports\books\Sea Town v1.2.json",
        "books/Sea Town v1.2",
    ],
)
async def test_a_name_as_people_type_it(bot, typed):
    (bot.data_dir / "imports/books").mkdir(parents=True)
    bot.put_import("books/Sea Town v1.2.json", LORE)
    bot.put_import("Sea Town v1.2 old.json", LORE)
    assert "世界书「Sea Town v1.2」" in await bot.say(f"/sc import {typed}")


async def test_nothing_outside_the_two_folders_can_be_named(bot):
    outside = bot.data_dir / "private.json"
    outside.write_bytes(as_json(LORE))
    bot.put_import("other.json", BAKER)
    if os.name != "nt":
        (bot.data_dir / "imports/private.json").symlink_to(outside)
    for typed in ("../private.json", r"..\private.json", outside):
        assert "只能导入" in await bot.say(f"/sc import {typed}")
    assert "已导入" not in await bot.say("/sc import private.json")
    bot.host.reads_any_path = True
    assert "已导入世界书" in await bot.say(f'/sc import "{outside}"')


async def test_files_are_listed_in_pages_and_picked_by_number(bot):
    for number in range(13):
        bot.put_import(f"book{number}.json", LORE)
        os.utime(bot.data_dir / f"imports/book{number}.json", (number, number))
    first = await bot.say("/sc 导入")
    assert "1 book12.json" in first
    assert "/sc 导入 列表 2" in first
    assert "13 book0.json" in await bot.say("/sc 导入 列表 2")
    assert "「book0」" in await bot.say("/sc 导入 13")
    assert "「book11」" in await bot.say("/sc 导入 2")


async def test_a_file_past_the_size_limit_is_refused(bot):
    bot.put_import("big.json", as_json(LORE).ljust(MAX_FILE_BYTES + 1))
    assert "32 MB" in await bot.say("/sc 导入 big")


async def test_a_regex_set_runs_until_it_is_deleted(bot):
    await bot.say("/sc 导入", file=ChatFile("猫.json", as_json([SCRIPT])))
    await bot.say("/sc 开")
    bot.script("小猫醒了。", "小猫睡了。")
    assert "橘猫醒了" in await bot.say("早")
    assert "1 猫" in await bot.say("/sc 正则")
    assert "已删除" in await bot.say("/sc 正则 删除 1 确认")
    assert "小猫睡了" in await bot.say("晚安")


async def test_a_chat_log_becomes_a_save_and_replaces_none(bot):
    assert "/sc 读档 旧事" in await bot.say("/sc 导入", file=ChatFile("旧事.jsonl", LOG))
    assert "/sc 读档 旧事-2" in await bot.say("/sc 导入", file=ChatFile("旧事.jsonl", LOG))
    await bot.say("/sc 读档 旧事")
    await bot.say("谢谢")
    assert "买一个牛角包" in bot.prompt
    assert "给，还热着。" in bot.prompt
