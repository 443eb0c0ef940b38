import asyncio
import sqlite3
from contextlib import closing

import pytest

from maibot_scene.db import quick
from maibot_scene.db.database import Database

COUNT = """WITH RECURSIVE n (i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n WHERE i < ?)
           SELECT count(*) FROM n"""


@pytest.fixture
async def db(tmp_path):
    async with Database(tmp_path) as db:
        yield db


@pytest.fixture
def slow_clock(monkeypatch):
    """Each look at it takes a millisecond, so that being late depends on steps alone."""

    class Clock:
        now = 0.0

        def perf_counter(self):
            self.now += 0.001
            return self.now

    monkeypatch.setattr(quick, "time", Clock())


async def read(db, sql, *parameters):
    """The first value, and whether the event loop was free meanwhile."""
    ticks = []
    asyncio.get_running_loop().call_soon(ticks.append, True)
    return (await db.row(sql, parameters))[0], bool(ticks)


async def test_a_long_read_leaves_the_loop_and_a_short_one_does_not(db, slow_clock):
    assert await read(db, COUNT, 50_000) == (50_000, True)
    assert await read(db, COUNT, 3) == (3, False)


async def test_a_large_value_is_read_off_the_loop(db):
    body = "x" * (quick.MAX_VALUE_BYTES + 1)
    async with db.transaction() as tx:
        await tx.execute("INSERT INTO version VALUES ('big', ?)", (body,))
    assert await read(db, "SELECT body FROM version") == (body, True)


async def test_reads_are_quick_again_after_a_large_schema_has_changed(db, slow_clock):
    await read(db, "SELECT count(*) FROM version")
    with closing(sqlite3.connect(db.path)) as other:
        tables = "".join(f"CREATE TABLE extra_{n} (a);" for n in range(300))
        other.executescript(f"BEGIN; {tables} INSERT INTO version VALUES ('v', ''); COMMIT")
    assert await read(db, "SELECT count(*) FROM version") == (1, True)
    assert await read(db, "SELECT count(*) FROM version") == (1, False)


async def test_a_read_sees_nothing_of_an_open_transaction_and_all_of_a_committed_one(db):
    async with db.transaction() as tx:
        await tx.execute("INSERT INTO version VALUES ('v', '')")
        assert not await db.rows("SELECT 1 FROM version")
    assert await db.rows("SELECT 1 FROM version")
