"""A migration or a restore loses nothing, whenever it is cut short."""

import shutil
import sqlite3
import subprocess
import sys
from contextlib import closing

import pytest

from maibot_scene.db import migrate, passages, traces
from maibot_scene.db.backup import back_up, restore
from maibot_scene.db.database import Database
from maibot_scene.scene.agents.traces import load_trace
from support import ROOT

FORMAT_4 = ROOT / "tests" / "fixtures" / "format-4.db"


@pytest.fixture
def path(tmp_path):
    return shutil.copy(FORMAT_4, tmp_path / "scene.db")


def run_sql(path, *statements):
    with closing(sqlite3.connect(path, isolation_level=None)) as db:
        return [db.execute(sql).fetchall() for sql in statements][-1]


def dump(path, like=None):
    """The rows of each table, in the tables and columns that the file `like` has."""
    tables = run_sql(
        like or path,
        """SELECT t.name, group_concat(c.name) FROM sqlite_schema AS t, pragma_table_info(t.name) c
           WHERE t.type = 'table' AND t.name NOT GLOB 'terms*' AND t.name NOT GLOB 'sqlite*'
           GROUP BY 1""",
    )
    # A scene's card becomes the first of a list, and the regex sets that it had are written out.
    choices = """json_remove(choices, '$.card', '$.cards', '$.script_switches'),
        coalesce(json_extract(choices, '$.card'), json_extract(choices, '$.cards[0]'))"""
    tables = [(name, columns.replace("choices", choices)) for name, columns in tables]
    return {name: set(run_sql(path, f"SELECT {columns} FROM {name}")) for name, columns in tables}


@pytest.fixture(scope="module")
def old_terms():
    """For each scene of the old file, the passages of each term, newest first."""
    scenes = {}
    with closing(sqlite3.connect(f"{FORMAT_4.as_uri()}?immutable=1", uri=True)) as db:
        for (n,) in db.execute("SELECT id FROM scene").fetchall():
            db.execute(f"CREATE VIRTUAL TABLE temp.v{n} USING fts5vocab(main, terms_{n}, instance)")
            for term, id_ in db.execute(f"SELECT term, doc FROM v{n} ORDER BY doc DESC"):
                scenes.setdefault(n, {}).setdefault(term, []).append(id_)
    assert len(scenes) == 4
    return scenes


async def check_whole(path, old_terms):
    async with Database(path.parent) as db:
        for scene_id, terms in old_terms.items():
            found = await passages.postings(db, scene_id, [[term] for term in terms], 1000)
            assert found == list(terms.values())
        assert await db.is_sound() and not await db.rows("PRAGMA foreign_key_check")
    assert dump(path, like=FORMAT_4) == dump(FORMAT_4)
    assert not run_sql(path, "SELECT name FROM sqlite_schema WHERE name GLOB 'terms_[0-9]*'")
    # The first is the greeting that `card use` left behind.
    assert run_sql(path, "SELECT id, scene_id, keeper, cards, head_id FROM story") == [
        (1, 1, "qq:10001", "[2]", 2),
        (2, 1, "qq:10001", "[2]", 9),
        (5, 2, "qq:20001", "[]", 11),
        (7, 3, "qq:20002", "[]", 13),
        (9, 4, "qq:20003", "[]", 40),
    ]
    moves = "SELECT story_id, count(*) FROM move GROUP BY 1"
    assert run_sql(path, moves) == [(1, 1), (2, 3), (5, 2), (7, 2), (9, 27)]


@pytest.mark.parametrize("how", ["in place", "as a backup"])
async def test_format_4_opens_whole_with_its_search_and_traces(path, old_terms, how):
    if how == "as a backup":
        restore(path.rename(path.with_name("backup.db")), path, path.with_name("old.db"))
    await check_whole(path, old_terms)
    async with Database(path.parent) as db:
        loaded = [await load_trace(db, turn.turn_id) for turn in await traces.listing(db)]
    assert len(loaded) == 31 and all(trace.replay() == trace.payload for trace in loaded)


def test_the_old_search_tables_leave_no_words_behind(path, monkeypatch):
    class Connection(sqlite3.Connection):
        def __init__(self, *args, **options):
            super().__init__(*args, **options)
            self.execute("PRAGMA secure_delete = OFF")  # The default, except on some Linuxes.

    words = " ".join(f"{n}lighthous" for n in range(20_000))
    run_sql(
        path,
        "PRAGMA secure_delete = ON",
        f"INSERT INTO terms_1 (rowid, terms) VALUES (1, '{words}')",
    )
    assert b"lighthous" in path.read_bytes()
    monkeypatch.setattr(sqlite3, "connect", Connection)
    migrate.migrate(path)
    assert b"lighthous" not in path.read_bytes()


def migrate_until(path, step):
    command = [sys.executable, "-m", "support.dying", path, str(step)]
    return subprocess.run(command, cwd=ROOT / "tests", stdout=subprocess.PIPE, text=True)


async def test_a_kill_at_any_step_loses_nothing(path, old_terms, tmp_path):
    kinds = migrate_until(path, 0).stdout.split()
    assert {"copy", "within", "DROP", "COMMIT"} <= set(kinds)
    chosen = {kinds.index(kind) for kind in kinds} | {*range(0, len(kinds), len(kinds) // 10)}
    chosen |= {kinds.index("copy") + 2, kinds.index("COMMIT") - 1}
    for step in sorted(chosen):
        (folder := tmp_path / str(step)).mkdir()
        killed, copy = shutil.copy(FORMAT_4, folder / "scene.db"), folder / "scene.v4.bak"
        if step % 2:  # As an earlier attempt would have left it.
            shutil.copy(FORMAT_4, copy)
        assert migrate_until(killed, step + 1).returncode not in (0, 1)
        if step % 2 or copy.exists():  # Read alone, without any journal beside it.
            assert dump(shutil.copy(copy, tmp_path / "alone.db")) == dump(FORMAT_4)
        await check_whole(killed, old_terms)
        assert dump(copy) == dump(FORMAT_4) and run_sql(copy, "PRAGMA user_version") == [(4,)]
        assert {file.name for file in folder.iterdir()} == {killed.name, copy.name}


async def test_a_journal_that_a_kill_left_is_rolled_back(path, old_terms, tmp_path_factory):
    with closing(sqlite3.connect(path, isolation_level=None)) as db:
        db.executescript("PRAGMA cache_size = 2; BEGIN; UPDATE turn SET reply = '';")
        killed = shutil.copytree(path.parent, tmp_path_factory.mktemp("kill") / "data")
    await check_whole(killed / path.name, old_terms)


@pytest.mark.parametrize("fails", [False, True])
def test_a_migration_backs_up_first_and_is_all_or_nothing(path, monkeypatch, fails):
    path.with_name("005_a.sql").write_text("DELETE FROM save; -- The end.")
    path.with_name("006_b.sql").write_text("SELECT nothing_;" if fails else "")
    monkeypatch.setattr(migrate, "STEPS", path.parent)
    monkeypatch.setattr(migrate, "VERSION", 6)
    if fails:
        with pytest.raises(sqlite3.Error):
            migrate.migrate(path)
    else:
        migrate.migrate(path)
    state = "SELECT user_version, (SELECT count(*) FROM save) FROM pragma_user_version"
    assert run_sql(path.with_name("scene.v4.bak"), state) == [(4, 1)]
    assert run_sql(path, state) == [(4, 1) if fails else (6, 0)]


@pytest.mark.parametrize("replaced", ["format 4", "this format", "damaged"])
def test_a_restore_keeps_what_was_spent_and_counts_nothing_twice(path, replaced):
    back_up(path, backup := path.with_name("backup.db"))
    if replaced != "format 4":
        migrate.migrate(path)
    run_sql(
        path,
        "UPDATE usage SET calls = calls + 1, prompt_tokens = 90000 WHERE agent = 'narrator'",
        "UPDATE usage SET day = '2030-05-02' WHERE agent = 'scheduler'",
    )
    usage = "SELECT day, chat_id, player_id, agent, model, calls, failures, prompt_tokens,"
    usage += " completion_tokens FROM usage"
    only_in_backup = run_sql(backup, f"{usage} WHERE agent = 'scheduler'")
    spent = {*run_sql(path, usage), *only_in_backup}
    if replaced == "damaged":
        ((page,),) = run_sql(path, "SELECT rootpage FROM sqlite_schema WHERE name = 'turn'")
        with path.open("r+b") as file:
            file.seek((page - 1) * 4096)
            file.write(b"\xff" * 4096)
    assert restore(backup, path, path.with_name("old.db")).was_damaged == (replaced == "damaged")
    assert set(run_sql(path, usage)) == spent
    restore(backup, path, path.with_name("older.db"))
    assert set(run_sql(path, usage)) == spent
