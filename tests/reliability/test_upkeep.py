"""Backups that make themselves, and damage that stops no story."""

import asyncio
import json
import os
import shutil
import sqlite3
import tempfile
from contextlib import closing
from datetime import timedelta
from pathlib import Path
from types import SimpleNamespace

import pytest

from maibot_scene.cli.main import main
from maibot_scene.db import preset_names, upkeep
from maibot_scene.db.backup import back_up
from maibot_scene.db.database import Database
from maibot_scene.db.faults import StorageError
from maibot_scene.library import indexing
from maibot_scene.settings import ToolServerSettings, read_settings
from support import ROOT
from support.bot import DEFAULT_REPLY, PLAYER, Bot, give, play
from support.presets import evening_breeze

KEYS = {"args": ["sk-1"], "env": ["A=sk-2"], "url": "http://sk-3.invalid", "headers": ["B: sk-4"]}


async def cli(*args):
    assert await asyncio.to_thread(main, [*map(str, args)]) == 0


async def wait(bot, **time):
    bot.now += timedelta(**time)
    await bot.app.upkeep.tick()


def automatic(bot):
    return sorted(bot.data_dir.glob("backups/auto-*"))


def query(path, sql):
    with closing(sqlite3.connect(path)) as db:
        return db.execute(sql).fetchall()


def zero_root(path, name):
    ((page,),) = query(path, f"SELECT rootpage FROM sqlite_schema WHERE name = '{name}'")
    with path.open("r+b") as file:
        file.seek((page - 1) * 4096)
        file.write(bytes(4096))


async def damage(bot, name):
    await bot.app.close()
    zero_root(bot.data_dir / "scene.db", name)
    await bot.start()


async def test_three_days_of_play_outlive_the_database(bot, tmp_path):
    contract = (ROOT / "presets/contracts/narrator.yaml").read_text("utf-8")
    rules = "sources:\n  rules: {adapter: file, path: notes/rules.md, role: user, depth: 1}\n"
    files = {
        "contracts/narrator.yaml": contract.replace("sources:\n", rules),
        "notes/rules.md": "灯塔里不许点火。",
        "templates/mine.json": (ROOT / "presets/templates/director.json").read_text("utf-8"),
        "extensions/idle.py": "def register(agents): pass",
    }
    for name, text in files.items():
        (bot.data_dir / name).parent.mkdir(exist_ok=True)
        (bot.data_dir / name).write_text(text, "utf-8")
    bot.settings.prompt.include_guidelines = False
    await bot.say("/sc on")
    for day in range(3):
        await bot.say(f"第{day}天，推开门")
        await wait(bot, days=1)
    assert len(automatic(bot)) == 3
    await bot.say("坐下")
    (bot.data_dir / "scene.db").write_bytes(b"gone")

    again = Bot(tmp_path / "empty")
    await cli("restore", automatic(bot)[-1], "--data", again.data_dir)
    again.settings, again.now = read_settings(again.data_dir / "config.toml")[0], bot.now
    await again.start()
    try:
        await again.say("坐下")
    finally:
        await again.app.close()
    assert again.story_calls[-1].messages == bot.story_calls[-1].messages
    assert "灯塔里不许点火" in again.prompt and "第2天" in again.prompt
    assert {name: (again.data_dir / name).read_text("utf-8") for name in files} == files


async def test_the_timer_backs_up_unasked(bot, monkeypatch):
    monkeypatch.setattr(upkeep, "TICK_SECONDS", 0.01)
    await play(bot, "/sc on", "推开门")
    await bot.restart()
    async with asyncio.timeout(30):
        while not automatic(bot):
            await asyncio.sleep(0.01)


async def test_a_few_are_kept_and_what_was_erased_ages_out_of_them(bot):
    await wait(bot, days=1)
    assert not automatic(bot)
    await bot.say("/sc on")
    assert "管理" in await bot.say("/sc backup", PLAYER)
    assert "backups/scene-" in await bot.say("/sc 备份")
    (old := bot.data_dir / "scene.v4.bak").touch()
    os.utime(old, (bot.now.timestamp(),) * 2)
    for _ in range(10):
        await bot.say("推开门")
        await wait(bot, hours=12)
    before = automatic(bot)
    assert [path.name[5:13] for path in before] == ["20300504", "20300505", "20300506"]
    assert old.exists()
    for _ in range(upkeep.BACKUP_DAYS + 1):
        await wait(bot, days=1)
    assert automatic(bot) and not {*automatic(bot)} & {*before} and not old.exists()
    assert len(list(bot.data_dir.glob("backups/scene-*"))) == 1


async def test_the_last_sound_backup_outlasts_a_damaged_database(bot):
    await play(bot, "/sc on", "推开门")
    await wait(bot, hours=1)
    before = automatic(bot)
    await damage(bot, "save")
    await wait(bot, days=30)
    assert automatic(bot) == before != []
    answer = await bot.say("/sc doctor")
    assert "30 天前" in answer and "自动备份没做成" in answer


async def test_a_nearly_full_disk_is_left_for_play(bot, monkeypatch):
    await play(bot, "/sc on", "推开门")
    with monkeypatch.context() as patch:
        patch.setattr(shutil, "disk_usage", lambda _: SimpleNamespace(free=upkeep.SPARE_BYTES))
        await wait(bot, hours=1)
        assert not automatic(bot) and "空间不够" in await bot.say("/sc doctor")
    await wait(bot, hours=1)
    assert automatic(bot) and "一切正常" in await bot.say("/sc doctor")


async def test_doctor_gives_the_version_and_a_template_that_is_gone(bot):
    await bot.say("/sc on")
    async with bot.app.db.transaction() as tx:
        await tx.execute("UPDATE scene SET choices = json_set(choices, '$.template', 'mine')")
    answer = await bot.say("/sc doctor")
    assert json.loads((ROOT / "_manifest.json").read_bytes())["version"] in answer
    assert "✗ 有聊天在用模板「mine」" in answer and "还没有备份" in answer


async def test_in_maibots_folder_settings_come_back_and_keys_stay(bot, tmp_path, monkeypatch):
    await play(bot, "/sc on", "推开门")
    bot.settings.play.group_length = 77
    bot.settings.tools.servers = [ToolServerSettings(name="shop", tools=["buy"], **KEYS)]
    await wait(bot, hours=1)
    assert b"sk-" not in automatic(bot)[0].read_bytes()
    plugin = tmp_path / "MaiBot/plugins/renamed"
    for folder in (plugin, tmp_path / "MaiBot/src/plugin_runtime"):
        folder.mkdir(parents=True)
    shutil.copy(ROOT / "_manifest.json", plugin)
    (config := plugin / "config.toml").write_text(
        '# Mine.\n[tools]\nservers = [{name = "new", url = "k1"}, {name = "shop", env = ["k2"]}]\n'
    )
    monkeypatch.chdir(plugin)
    monkeypatch.setattr(Path, "home", lambda: tmp_path / "home")
    await cli("restore", automatic(bot)[0])
    settings = read_settings(config)[0]
    assert settings.play.group_length == 77 and "# Mine." in config.read_text()
    servers = [(each.name, each.tools, each.env, each.url) for each in settings.tools.servers]
    assert servers == [("shop", ["buy"], ["k2"], ""), ("new", [], [], "k1")]
    monkeypatch.chdir(tmp_path / "MaiBot")
    await cli("backup")
    (made,) = tmp_path.glob("MaiBot/data/plugins/maibot-scene.scene/backups/scene-*")
    assert b'"group_length": 77' in made.read_bytes() and not (tmp_path / "home").exists()


async def test_a_restore_that_replaces_a_file_can_be_taken_back(bot, tmp_path):
    (rules := bot.data_dir / "rules.md").write_text("old")
    await cli("backup", tmp_path / "copy", "--data", bot.data_dir)
    rules.write_text("new")
    await cli("restore", tmp_path / "copy", "--data", bot.data_dir)
    assert rules.read_text() == "old"
    await cli("restore", *bot.data_dir.glob("backups/replaced-*"), "--data", bot.data_dir)
    assert rules.read_text() == "new"


@pytest.mark.parametrize(
    "name",
    [
        "trace",
        "trace_scene",
        "token_scale",
        "passage",
        "passage_owner",
        "terms_data",
        "terms_idx",
        "terms_config",
        "terms_key",
        "embedder",
        "passage_code",
        "recap",
    ],
)
async def test_damage_to_what_can_be_spared_stops_nothing(bot, tmp_path, name):
    await play(bot, "/sc on", "我把钥匙藏进灯塔", "/sc memory add 船长怕乌鸦")
    await bot.app.close()
    zero_root(path := bot.data_dir / "scene.db", name)
    await cli("backup", tmp_path / "copy.db", "--data", bot.data_dir)
    assert query(tmp_path / "copy.db", "PRAGMA integrity_check") == [("ok",)]
    await bot.start()
    assert await bot.say("坐下") == DEFAULT_REPLY and len(bot.story_calls) == 2
    assert "藏进灯塔" in await bot.say("/sc memory search 钥匙")
    assert "船长怕" in await bot.say("/sc memory search 乌鸦")
    await wait(bot, hours=1)
    assert query(path, "PRAGMA integrity_check") == [("ok",)]


@pytest.mark.parametrize("name", ["indexed_preset", "style_name", "entry_key"])
async def test_a_damaged_index_of_presets_is_made_again(bot, name):
    await give(bot, 晚风=evening_breeze())
    assert (styles := await preset_names.styles(bot.app.db))
    stamp = await bot.app.db.column("SELECT stamp FROM library_stamp")
    await damage(bot, name)
    assert await bot.app.db.checked_size()
    assert await bot.app.db.column("SELECT stamp FROM library_stamp") != stamp
    await indexing.catch_up(bot.app.db)
    assert await preset_names.styles(bot.app.db) == styles


async def test_damage_met_while_a_reply_is_stored_does_not_lose_it(bot):
    await play(bot, "/sc on", "推开门")
    bot.settings.prompt.trace_turns = 0  # So that nothing reads a trace beforehand.
    await damage(bot, "trace_scene")
    assert await bot.say("坐下") == DEFAULT_REPLY
    await bot.say("起身")
    assert bot.prompt.count("坐下") == 1 and len(bot.story_calls) == 3


async def test_a_damaged_search_table_does_not_stop_a_migration(tmp_path):
    path = Path(shutil.copy(ROOT / "tests/fixtures/format-4.db", tmp_path / "scene.db"))
    turns = query(path, "SELECT id, reply FROM turn")
    zero_root(path, "terms_1_data")
    async with Database(tmp_path) as db:
        assert await db.is_sound()
    assert query(path, "SELECT id, reply FROM turn") == turns


async def test_the_file_alone_is_whole_once_the_bot_is_idle(bot, tmp_path):
    await play(bot, "/sc on", "推开门")
    for _ in range(2):
        await wait(bot, seconds=15)
    copy = shutil.copy(bot.data_dir / "scene.db", tmp_path)
    assert query(copy, "SELECT count(*) FROM move WHERE input = '推开门'") == [(1,)]


@pytest.mark.skipif(os.name == "nt", reason="Windows has no read-only folders of this kind")
async def test_a_read_only_folder_can_be_backed_up(bot):
    await play(bot, "/sc on", "推开门")
    with tempfile.TemporaryDirectory() as scratch:
        data = shutil.copytree(bot.data_dir, Path(scratch, "data"))
        (data / "scene.db-shm").unlink()
        data.chmod(0o555)
        Path(scratch).chmod(0o777)
        user = os.geteuid()
        os.seteuid(user or 65534)  # Permissions do not bind root.
        try:
            back_up(data / "scene.db", copy := Path(scratch, "copy.db"))
        finally:
            os.seteuid(user)
        assert query(copy, "SELECT count(*) FROM move WHERE input = '推开门'") == [(1,)]


async def test_an_old_sqlite_is_refused_at_load(tmp_path, monkeypatch):
    monkeypatch.setattr(sqlite3, "sqlite_version_info", (3, 34, 1))
    with pytest.raises(StorageError) as refusal:
        await Database(tmp_path).connect()
    assert "3.35" in refusal.value.text.render("zh") and not list(tmp_path.iterdir())
