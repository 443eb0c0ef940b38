"""The one search table that all scenes share."""

import sqlite3
from contextlib import closing

import pytest

from maibot_scene.db import passages
from maibot_scene.db.database import Database
from maibot_scene.db.passages import NewPassage


@pytest.fixture
async def db(tmp_path):
    async with Database(tmp_path) as db:
        yield db


def pins(*texts):
    return [NewPassage("pin", n, 0, len(text), text.split()) for n, text in enumerate(texts)]


async def add(db, scene_id, *texts):
    async with db.transaction() as tx:
        await passages.add(tx, scene_id, pins(*texts))


async def erase(db, scene_id):
    async with db.transaction() as tx:
        await passages.erase(tx, scene_id)


async def find(db, scene_id, words, limit=10):
    """The numbers of the passages in their scene."""
    (ids,) = await passages.postings(db, scene_id, [words.split()], limit)
    return [id_ - passages.id_range(scene_id)[0] for id_ in ids]


async def stored_terms(db):
    return (await db.row("SELECT count(*) FROM terms_listed"))[0]


async def test_a_search_gives_its_own_scenes_newest_passages_with_all_the_terms(db):
    for scene_id in (1, 11, 2000):
        await add(db, scene_id, "灯塔 风筝", "灯塔", f"灯塔 风筝 only{scene_id}")
    assert await find(db, 1, "灯塔") == [3, 2, 1]
    assert await find(db, 11, "灯塔", limit=2) == [3, 2]
    assert await find(db, 2000, "风筝 灯塔") == [3, 1]
    assert await find(db, 1, "only11") == await find(db, 5, "灯塔") == []


async def test_a_new_scene_changes_no_schema(bot):
    def schema_version():
        with closing(sqlite3.connect(bot.data_dir / "scene.db")) as db:
            return db.execute("PRAGMA schema_version").fetchone()

    before = schema_version()
    await bot.say("/sc on")
    await bot.say("点亮提灯")
    assert "点亮提灯" in await bot.say("/sc memory search 提灯")
    assert schema_version() == before


async def test_erasing_leaves_neither_words_nor_their_key_in_the_file(db):
    await add(db, 1, "灯塔 lighthous")
    ((secret,),) = await db.rows("SELECT secret FROM terms_key")
    await add(db, 2, "风筝")
    await erase(db, 1)
    await db.shred()
    stored = b"".join(file.read_bytes() for file in db.path.parent.iterdir())
    assert not any(part in stored for part in ("灯塔".encode(), b"lighthous", secret))
    assert await find(db, 1, "灯塔") == [] and await find(db, 2, "风筝") == [1]


async def test_erasing_does_not_write_to_the_index(db):
    await add(db, 1, "灯塔 风筝")
    before = await db.rows("SELECT * FROM terms_data")
    await erase(db, 1)
    assert await db.rows("SELECT * FROM terms_data") == before


async def test_later_writes_delete_an_erased_scenes_terms_a_few_at_a_time(db, monkeypatch):
    monkeypatch.setattr(passages, "SWEEP_SIZE", 7)
    await add(db, 1, *(" ".join(f"w{n}" for n in range(20)) for _ in range(10)))
    for scene_id in range(2, 13):  # The prefixes 10 to 12 begin as the first one's does.
        await add(db, scene_id, "w1")
    await erase(db, 1)
    await add(db, 2)
    assert await stored_terms(db) == 200 + 11 - 7
    for _ in range(30):
        await add(db, 2)
    assert await stored_terms(db) == len(await db.rows("SELECT 1 FROM terms_key")) == 11
    assert await find(db, 10, "w1") == [1]
    async with db.transaction() as tx:
        await tx.execute("INSERT INTO terms (terms) VALUES ('integrity-check')")
    assert await db.is_sound()


async def test_a_scene_that_is_indexed_again_keeps_only_its_new_terms(db):
    await add(db, 1, "灯塔 风筝")
    await erase(db, 1)
    await add(db, 1, "灯塔")
    await add(db, 1)
    assert await find(db, 1, "灯塔") == [1] and await find(db, 1, "风筝") == []
    assert await stored_terms(db) == 1


async def test_a_forgotten_note_is_not_found_and_its_id_is_not_used_again(db):
    await add(db, 1, "灯塔 风筝", "灯塔")
    async with db.transaction() as tx:
        await passages.unindex(tx, 1, pins("灯塔 风筝"))
    await add(db, 1, "海图")
    assert [await find(db, 1, word) for word in ("灯塔", "风筝", "海图")] == [[2], [], [3]]
