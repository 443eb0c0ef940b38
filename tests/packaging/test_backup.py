import asyncio
import sqlite3
from contextlib import closing

import pytest

from maibot_scene.cli.main import main
from maibot_scene.db import backup
from maibot_scene.db.migrate import VERSION
from support.bot import DEFAULT_REPLY, PLAYER


@pytest.fixture
async def cli(bot, capsys):
    """Runs beside a bot that has played one turn, and gives the exit code and all that is said."""
    await bot.say("/sc on")
    await bot.say("推开门")

    async def run(*args):
        argv = [*map(str, args), "--data", str(bot.data_dir), "--language", "en"]
        return await asyncio.to_thread(main, argv), "".join(capsys.readouterr())

    return run


@pytest.fixture
async def saved(cli, tmp_path_factory):
    file = tmp_path_factory.mktemp("elsewhere") / "备份 #1?.db"
    assert (await cli("backup", file))[0] == 0
    assert list(file.parent.iterdir()) == [file]
    return file


def execute(path, script):
    with closing(sqlite3.connect(path)) as db:
        db.executescript(script)


def overwrite_second_half(path):
    data = path.read_bytes()
    path.write_bytes(data[: len(data) // 2].ljust(len(data), b"\xff"))


async def test_a_running_bot_goes_back_to_a_backup_and_forward_again(bot, cli, saved):
    await bot.say("点亮提灯")
    assert (await cli("restore", saved))[0] == 0
    (replaced,) = (bot.data_dir / "backups").iterdir()
    await bot.say("打开地图")
    assert "推开门" in bot.prompt
    assert "点亮提灯" not in bot.prompt
    assert [row["id"] for row in await bot.app.db.rows("SELECT id FROM turn")][-2:] == [2, 4]

    assert (await cli("restore", replaced))[0] == 0
    await bot.say("坐下")
    assert "点亮提灯" in bot.prompt
    assert "打开地图" not in bot.prompt


async def test_a_chat_that_is_on_only_in_the_backup_plays_at_once(bot, cli, saved):
    await bot.say("/sc off")
    await bot.say("/sc on", PLAYER)
    assert (await cli("restore", saved))[0] == 0
    assert await bot.say("打开地图") == DEFAULT_REPLY
    assert not await bot.send("你好", PLAYER)


async def test_a_backup_holds_no_half_of_a_transaction(bot, cli):
    async with bot.app.db.transaction() as tx:
        await tx.execute("UPDATE chat SET name = 'half'")
        assert (await cli("backup"))[0] == 0
    (file,) = (bot.data_dir / "backups").iterdir()
    with closing(sqlite3.connect(file)) as db:
        assert db.execute("SELECT name FROM chat").fetchall() == [("",)]


async def test_a_backup_overwrites_nothing(bot, cli, saved):
    before = saved.read_bytes()
    await bot.say("点亮提灯")
    assert (await cli("backup", saved))[0] == 1
    assert saved.read_bytes() == before
    for _ in range(2):
        await cli("backup", saved.parent)
    assert len(list(saved.parent.iterdir())) == 3


@pytest.mark.parametrize(
    ("spoil", "cause"),
    [
        pytest.param(lambda p: p.unlink(), "no backup file", id="missing"),
        pytest.param(lambda p: p.write_bytes(b""), "not a backup of this", id="empty"),
        pytest.param(lambda p: p.write_text("{}" * 500), "not a database", id="text"),
        pytest.param(lambda p: p.write_bytes(p.read_bytes()[:9000]), "damaged", id="cut-off"),
        pytest.param(overwrite_second_half, "damaged", id="overwritten"),
        pytest.param(lambda p: execute(p, "DROP TABLE item"), "not a backup of this", id="foreign"),
        pytest.param(
            lambda p: execute(p, f"PRAGMA user_version = {VERSION + 1}"), "newer", id="newer"
        ),
    ],
)
async def test_a_bad_backup_is_refused_and_the_story_goes_on(bot, cli, saved, spoil, cause):
    await bot.say("点亮提灯")
    spoil(saved)
    code, said = await cli("restore", saved)
    assert code == 1
    assert cause in said
    await bot.say("坐下")
    assert "点亮提灯" in bot.prompt


async def test_a_damaged_database_is_not_backed_up_but_is_kept_by_restore(bot, cli, saved):
    await bot.app.close()
    overwrite_second_half(bot.data_dir / "scene.db")
    damaged = (bot.data_dir / "scene.db").read_bytes()
    assert (await cli("backup"))[0] == 1
    assert (await cli("restore", saved))[0] == 0
    assert [file.read_bytes() for file in (bot.data_dir / "backups").iterdir()] == [damaged]
    await bot.start()
    await bot.say("坐下")
    assert "推开门" in bot.prompt


async def test_restore_gives_up_on_a_locked_database(bot, cli, saved, monkeypatch):
    monkeypatch.setattr(backup, "LOCK_WAIT_SECONDS", 0.05)
    async with bot.app.db.transaction():
        code, said = await cli("restore", saved)
    assert code == 1
    assert "locked" in said


def test_a_folder_without_a_database_is_named(tmp_path, capsys):
    assert main(["backup", "--data", str(tmp_path)]) == 1
    assert str(tmp_path) in capsys.readouterr().err
    assert not list(tmp_path.iterdir())
