"""A full disk, and a database that is locked, damaged, empty, replaced or of another version."""

import asyncio
import shutil
import sqlite3
from contextlib import closing, contextmanager

import pytest

from maibot_scene.db import database
from maibot_scene.db.backup import back_up, restore
from maibot_scene.errors import UserError
from support.bot import DEFAULT_REPLY, PLAYER, Bot, Held
from support.filler import filler

GROUP = "30001"


@pytest.fixture
async def path(bot, monkeypatch):
    """Of a database with a story in a private chat and in a group."""
    monkeypatch.setattr(database, "LOCK_WAIT_SECONDS", 0.1)
    for group in (None, GROUP):
        await bot.say("/sc on", group=group)
        await bot.say("点亮提灯", group=group, to_bot=True)
    return bot.data_dir / "scene.db"


def run_sql(path, sql):
    with closing(sqlite3.connect(path, isolation_level=None)) as db:
        return db.execute(sql).fetchall()


@contextmanager
def locked(path):
    with closing(sqlite3.connect(path, isolation_level=None)) as db:
        db.execute("BEGIN IMMEDIATE")
        yield


async def limit_pages(bot, pages):
    async with bot.app.db.transaction() as tx:
        await tx.execute(f"PRAGMA max_page_count = {pages}")  # Never below what is in use.


async def test_a_full_disk_refuses_a_move_and_play_resumes(bot, path):
    await limit_pages(bot, 1)
    assert "磁盘满了" in await bot.say("长" * 5000)
    assert await bot.send("长" * 5000)
    await limit_pages(bot, 10**6)
    assert await bot.say("打开地图") == DEFAULT_REPLY
    assert len(bot.story_calls) == 3 and "长长" not in bot.prompt


@pytest.mark.parametrize("fault", ["full", "locked"])
async def test_a_reply_that_cannot_be_stored_is_not_shown_and_not_asked_for_again(bot, path, fault):
    bot.script(held := Held(filler(9000, "海水")))
    await bot.send("打开地图")
    await held.asked.wait()
    with closing(sqlite3.connect(path, isolation_level=None)) as other:
        await limit_pages(bot, 1) if fault == "full" else other.execute("BEGIN IMMEDIATE")
        start = len(bot.host.sent)
        held.release()
        await bot.app.settle()
    ((_, notice),) = bot.host.sent[start:]
    assert "没能保存" in notice and len(bot.story_calls) == 3
    await limit_pages(bot, 10**6)
    assert "海海" in await bot.say("/sc retry")
    assert len(bot.story_calls) == 3


async def test_a_lock_is_explained_once_and_leaves_onlookers_to_maibot(bot, path):
    with locked(path):
        assert "占用" in await bot.say("打开地图")
        assert await bot.send("打开地图") and await bot.say("打开地图") == ""
        assert DEFAULT_REPLY in await bot.say("/sc last")
        assert not await bot.send("今晚吃火锅吗", PLAYER, GROUP)
        await bot.restart()
        assert "占用" in await bot.say("打开地图")
    assert await bot.say("打开地图") == DEFAULT_REPLY


async def test_a_short_lock_is_waited_out(bot, path, monkeypatch):
    monkeypatch.setattr(database, "LOCK_WAIT_SECONDS", 60)
    with locked(path):
        answer = asyncio.create_task(bot.say("打开地图"))
        await asyncio.sleep(0.2)
    assert await answer == DEFAULT_REPLY


async def test_an_unload_does_not_wait_for_a_lock(bot, path, monkeypatch):
    monkeypatch.setattr(database, "LOCK_WAIT_SECONDS", 3600)
    bot.script(held := Held(DEFAULT_REPLY))
    await bot.send("打开地图")
    await held.asked.wait()
    with locked(path):
        await bot.send("/sc save", group=GROUP)
        await asyncio.wait_for(bot.app.close(), 60)
    await bot.start()
    assert await bot.say("/sc retry") == DEFAULT_REPLY and bot.prompt.endswith("打开地图")


async def test_a_move_that_arrives_while_the_database_opens_is_played(bot, path):
    await bot.app.close()
    path.with_name("playing.txt").unlink()
    bot.build()
    bot.app.router.start()
    assert await bot.say("打开地图") == DEFAULT_REPLY


def make_foreign(path):
    path.unlink()
    run_sql(path, "CREATE TABLE recipes (name)")


HARMS = {
    "empty": (lambda path: path.write_bytes(b""), "空文件"),
    "no database": (lambda path: path.write_bytes(b"not a database\n" * 500), "损坏"),
    "cut short": (lambda path: path.write_bytes(path.read_bytes()[:9000]), "损坏"),
    "foreign": (make_foreign, "损坏"),
    "newer": (lambda path: run_sql(path, "PRAGMA user_version = 999"), "更新版本"),
}


@pytest.mark.parametrize("harm", HARMS)
async def test_a_bad_file_at_start_is_explained_kept_and_can_be_restored(bot, path, harm):
    back_up(path, backup := path.with_name("backup.db"))
    await bot.app.close()
    do_harm, named = HARMS[harm]
    do_harm(path)
    harmed = path.read_bytes()
    with pytest.raises(UserError):
        await bot.start()
    assert named in await bot.say("打开地图") and await bot.send("打开地图")
    assert named in await bot.say("/sc on", PLAYER)
    assert named in await bot.say("今晚吃火锅吗", PLAYER, GROUP)
    assert await bot.send("打开地图", PLAYER, GROUP, to_bot=True)
    assert not await bot.send("今晚吃火锅吗", PLAYER, GROUP)
    assert not await bot.send("/weather") and not await bot.send("你好", "20002")
    assert path.read_bytes() == harmed
    restore(backup, path, path.with_name("old.db"))
    assert await bot.say("打开地图") == DEFAULT_REPLY and "点亮提灯" in bot.prompt


async def test_a_newer_version_that_was_killed_is_left_as_it_is(bot, path, tmp_path):
    run_sql(path, "PRAGMA user_version = 999")
    later = Bot(shutil.copytree(bot.data_dir, tmp_path / "killed"))
    files = [later.data_dir / name for name in ("scene.db", "scene.db-wal")]
    before = [file.read_bytes() for file in files]
    with pytest.raises(UserError, match="newer"):
        await later.start()
    assert [file.read_bytes() for file in files] == before


async def test_damage_while_running_is_explained_and_a_restore_needs_no_restart(bot, path):
    back_up(path, backup := path.with_name("backup.db"))
    await bot.app.db.shred()
    ((page,),) = run_sql(path, "SELECT rootpage FROM sqlite_schema WHERE name = 'turn'")
    with path.open("r+b") as file:
        file.seek((page - 1) * 4096)
        file.write(b"\xff" * 4096)
    await bot.restart()  # Or the page would still come from the cache.
    assert "损坏" in await bot.say("打开地图")
    assert "损坏" in await bot.say("/sc doctor")
    assert restore(backup, path, path.with_name("old.db")).was_damaged
    assert await bot.say("打开地图") == DEFAULT_REPLY
    await bot.restart()
    await bot.say("往前走")
    assert "点亮提灯" in bot.prompt and "打开地图" in bot.prompt


async def test_nothing_is_written_to_a_file_that_was_deleted(bot, path):
    path.unlink()
    assert "开演" in await bot.say("/sc on")
    await bot.say("打开地图")
    await bot.restart()
    await bot.say("往前走")
    assert "打开地图" in bot.prompt and "点亮提灯" not in bot.prompt


async def test_a_folder_that_cannot_be_made_is_explained(tmp_path):
    (tmp_path / "file").touch()
    bot = Bot(tmp_path / "file" / "data")
    with pytest.raises(UserError):
        await bot.start()
    assert "权限" in await bot.say("/sc on")


async def test_a_first_start_that_was_cut_short_is_taken_up(tmp_path):
    for name in ("scene.new", "scene.db"):
        (tmp_path / name).touch()
    async with database.Database(tmp_path):
        pass
    assert [path.name for path in tmp_path.iterdir()] == ["scene.db"]


async def test_forget_during_a_backup_is_finished_by_the_next_write(bot, path):
    await bot.say("秘密的门")
    with closing(sqlite3.connect(path, isolation_level=None)) as reader:
        reader.execute("BEGIN")
        reader.execute("SELECT * FROM post").fetchall()
        await bot.say("/sc forget")
        await bot.say("/sc forget confirm")
    await bot.say("/sc on")
    assert not any("秘密".encode() in file.read_bytes() for file in bot.data_dir.glob("scene.db*"))
