"""A large library costs a command nothing, and what is deleted leaves the file."""

import json
import shutil
import sqlite3
from contextlib import closing
from random import Random

import pytest

from maibot_scene.library import library
from maibot_scene.library.indexing import catch_up
from maibot_scene.scene.story import scenes
from support import ROOT
from support.bot import PLAYER, Bot, give, play
from support.cardfiles import card
from support.presets import STYLES, entry, evening_breeze, preset

SECRET = "灯塔下埋着一只铜哨"


def styled(name, *more):
    styles = [entry(f"{name}-{end}", f"像{name}。", name=f"文风：{name}{end}") for end in "晨昏"]
    return preset(*styles, *more)


def bulky(seed, characters=400_000):
    return entry(f"bulk{seed}", Random(seed).randbytes(characters // 2).hex(), on=False)


def on_disk(bot):
    return b"".join(path.read_bytes() for path in bot.data_dir.glob("scene.db*"))


@pytest.fixture
async def parsed(bot, monkeypatch):
    """The names of the imported presets that are parsed after a restart."""
    await give(bot, 甲=styled("海港", entry("x", "慢。", name="慢节奏")), 乙=styled("雪原"))
    await give(bot, 丙=styled("沙漠"))
    await bot.restart()
    names, compile_preset = [], library.compile_preset

    def counted(raw, name):
        names.extend({name} & {"甲", "乙", "丙"})
        return compile_preset(raw, name)

    monkeypatch.setattr(library, "compile_preset", counted)
    return names


@pytest.mark.parametrize(
    ("word", "answer", "needed"),
    [
        ("没有这个", "没有这个", []),
        ("雪原辰", "雪原晨 · 乙", []),
        ("雪原", "雪原昏 · 乙", []),
        ("雪原昏", "雪原昏", ["乙"]),
        ("雪原-昏", "雪原昏", ["乙"]),
        ("慢节奏", "慢节奏", ["甲"]),
    ],
)
async def test_only_the_preset_that_is_meant_is_parsed(bot, parsed, word, answer, needed):
    assert answer in await bot.say(f"/sc use {word}", user=PLAYER)
    assert parsed == needed


async def test_a_suggested_style_is_picked_by_its_number(bot, parsed):
    await play(bot, "/sc use 雪原", "/sc use 2")
    assert "雪原昏" in await bot.say("/sc preset status")


async def test_a_style_is_found_before_its_preset_is_indexed_and_after(bot, parsed):
    async with bot.app.db.transaction() as tx:
        await tx.execute("DELETE FROM indexed_preset")
        await tx.execute("UPDATE library_stamp SET stamp = 0")
    assert "雪原晨 · 乙" in await bot.say("/sc use 雪原辰")
    await catch_up(bot.app.db)
    await bot.restart()
    parsed.clear()
    assert "雪原晨 · 乙" in await bot.say("/sc use 雪原辰") and not parsed


async def test_a_near_miss_is_found_at_the_end_of_a_long_list(bot):
    await give(bot, **{f"路人{n}": card(f"路人{n}") for n in range(30)}, 守塔人=card("守塔人"))
    assert "守塔人" in await bot.say("/sc card use 首塔人")


async def test_a_list_shows_what_another_process_changed(bot):
    await give(bot, 阿栗=card())
    assert "阿栗" in await bot.say("/sc card list")
    with closing(sqlite3.connect(bot.app.db.path, isolation_level=None)) as other:
        other.execute("UPDATE item SET name = '小满'")
    assert "小满" in await bot.say("/sc card list")


@pytest.mark.parametrize("line", ["/sc on", "/sc whisper", "/sc preset delete 甲", "/sc doctor"])
async def test_a_command_reads_no_scene_that_it_does_not_concern(bot, monkeypatch, line):
    await give(bot, 甲=styled("海港"))
    await bot.say("/sc on", user=PLAYER, group="30001")
    read, made = set(), scenes._scene
    monkeypatch.setattr(scenes, "_scene", lambda row: read.add(row["chat_id"]) or made(row))
    await bot.say(line)
    assert read == {"qq:private:10001"}


async def test_a_deleted_preset_leaves_with_its_earlier_versions_and_edits(bot):
    first = styled("海港", entry("x", SECRET, name="秘密"))
    await give(bot, 甲=first)
    await give(bot, 甲=first | {"temperature": 0.5})
    await play(bot, "/sc use 甲", *(f"/sc preset edit 秘密 {SECRET}{n}" for n in (1, 2)))
    assert all(f"{SECRET}{end}".encode() in on_disk(bot) for end in '"12')
    await bot.say("/sc preset delete 甲 confirm")
    assert SECRET.encode() not in on_disk(bot) and "海港".encode() not in on_disk(bot)


async def test_a_text_stays_while_another_item_has_it(bot):
    await give(bot, 甲=evening_breeze(), 乙=evening_breeze())
    await bot.say("/sc preset delete 甲 confirm")
    await bot.restart()
    await play(bot, "/sc use 日系治愈", "/sc on", "你好")
    assert STYLES["日系治愈"] in bot.prompt


async def test_a_card_with_no_fingerprint_leaves_too_and_can_still_come_back(bot):
    await give(bot, 阿栗=card(description=SECRET))
    async with bot.app.db.transaction() as tx:
        await tx.execute("UPDATE item_identity SET fingerprint = NULL")
    (before,) = await bot.app.library.items("card")
    await bot.say("/sc card delete 阿栗 confirm")
    await catch_up(bot.app.db)
    assert SECRET.encode() not in on_disk(bot)
    await give(bot, 阿栗=card(description=f"{SECRET}。"))
    assert [item.id for item in await bot.app.library.items("card")] == [before.id]


@pytest.mark.parametrize("start", [None, "format-4.db"])
async def test_the_space_comes_back_by_itself(tmp_path, start):
    if start:
        shutil.copy(ROOT / "tests" / "fixtures" / start, tmp_path / "scene.db")
    bot = Bot(tmp_path)
    await bot.start()
    try:
        await give(bot, **{f"大{n}": preset(bulky(n)) for n in range(12)})
        await bot.app.db.shred()
        full = len(on_disk(bot))
        await play(bot, *(f"/sc preset delete 大{n} confirm" for n in range(12)))
        await bot.app.upkeep.tick()
        assert len(on_disk(bot)) < full / 4 and await bot.app.db.is_sound()
    finally:
        await bot.app.close()


async def test_what_format_4_kept_of_deleted_presets_goes(bot):
    async with bot.app.db.transaction() as tx:
        await tx.execute("INSERT INTO version VALUES ('old', ?)", (json.dumps("copper whistle"),))
    await catch_up(bot.app.db)
    assert b"copper whistle" not in on_disk(bot)


async def test_an_erased_storys_search_terms_go_with_no_more_play(bot):
    size = "SELECT sum(length(block)) FROM terms_data"
    bot.script(SECRET)
    await play(bot, "/sc on", "你好", user=PLAYER)
    random = Random(0)
    bot.script(
        *("".join(chr(random.randint(0x4E00, 0x8000)) for _ in range(900)) for _ in range(9))
    )
    await play(bot, "/sc on", *(f"走{n}" for n in range(9)), "/sc forget", "/sc forget confirm")
    (before,) = await bot.app.db.column(size)
    await bot.app.upkeep.tick()
    assert (await bot.app.db.column(size))[0] < before / 10
    assert SECRET in await bot.say("/sc memory search 铜哨", user=PLAYER)
