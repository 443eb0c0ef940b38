"""Each released format opens whole. `tests/fixtures/make_database.py` says what is in the files."""

import shutil
from datetime import timedelta

import pytest

from maibot_scene.db.migrate import VERSION
from support import ROOT
from support.bot import DEFAULT_REPLY, PLAYER, Bot
from support.presets import STYLES

FILES = sorted((ROOT / "tests" / "fixtures").glob("format-*.db"))
GROUP, SOLO, LONG = "30001", "20002", "20003"


@pytest.fixture(params=FILES, ids=lambda path: path.stem)
async def old(request, tmp_path):
    shutil.copy(request.param, tmp_path / "scene.db")
    bot = Bot(tmp_path)
    bot.now += timedelta(minutes=30)
    await bot.start()
    yield bot
    await bot.app.close()


def test_this_format_has_its_file():
    assert f"format-{VERSION}.db" in [path.name for path in FILES]


async def test_it_ends_up_with_the_tables_of_a_new_one(old, bot):
    """This fails if a released migration is edited in place."""
    columns = (
        "SELECT s.type, s.name, c.name FROM sqlite_schema AS s"
        " LEFT JOIN pragma_table_info(s.name) AS c"
    )
    ours, new = [set(map(tuple, await each.app.db.rows(columns))) for each in (old, bot)]
    assert new <= ours


async def test_the_story_goes_on_with_all_its_choices(old):
    old.script("小猫醒了。")
    assert "橘猫醒了。" in await old.say("往前走")
    kept = [
        STYLES["日系治愈"],
        "多写声音。",
        "小镇的面包师",
        "八点亮灯",
        "背着风筝的旅人",
        "天要黑了",
    ]
    kept += [
        "面包刚出炉！",
        "白色的灯塔",
        "新海图",
        "欠小林一个面包",
        '"金币":8',
        '"天气":"晴"',
        "看海",
    ]
    assert [text for text in kept if text not in old.prompt] == []
    assert "码头封了" not in old.prompt and "旧海图" not in old.prompt


async def test_takes_saves_panels_traces_and_usage_are_there(old):
    assert "海图一张" in await old.say("/sc more")
    assert "mock-replyer" in await old.say("/sc prompt 1")
    assert "群30001" in await old.say("/sc usage")
    assert "旧海图" in await old.say("/sc swipe")
    assert "金币：7" in await old.say("/sc state")
    assert "白色的灯塔" in await old.say("/sc load 灯塔下")
    await old.say("/sc undo")
    assert "到了灯塔。" in await old.say("/sc undo")
    assert await old.app.db.is_sound()


async def test_the_group_its_failed_move_and_its_solo_scene_are_there(old):
    assert "酒馆布局" in await old.say("/sc status", PLAYER, GROUP)
    assert await old.say("/sc retry", PLAYER, GROUP) == DEFAULT_REPLY
    assert "风筝飞起来了。" in old.prompt and f"【玩家{PLAYER}】我收起线" in old.prompt
    await old.say("靠岸", SOLO, GROUP)
    assert "你独自出海。" in old.prompt and "风筝" not in old.prompt


async def test_memory_the_day_plan_and_an_open_form_are_there(old):
    assert "住了十天" in await old.say("/sc memory list", LONG)
    assert "信藏在钟楼里" in await old.say("/sc memory search 钟楼", LONG)
    assert "上午烤面包" in await old.say("/sc schedule", LONG)
    await old.say("3", LONG)
    assert '"count":3' in old.prompt
    assert any("<query>" in call.text for call in old.host.calls)
