import os
import sqlite3
from contextlib import closing

import pytest

from support.echo import check_story
from support.kills import kill_consoles


@pytest.mark.skipif(not hasattr(os, "fork"), reason="the consoles are forked")
def test_kills_at_random_moments_lose_nothing():
    met = kill_consoles(8, seed=0)
    assert met["kills"] == 8 and met["replies"]


@pytest.mark.parametrize(
    ("harm", "found"),
    [
        ("UPDATE turn SET reply = 'move-a-1' WHERE reply != ''", "reply that was seen"),
        ("DELETE FROM post", "accepted move"),
        ("UPDATE post SET status = 'waiting', move_id = NULL", "half a turn"),
        ("DELETE FROM path WHERE depth = 1", "stray move"),
    ],
)
async def test_the_check_after_a_kill_finds_each_kind_of_loss(bot, harm, found):
    await bot.say("/sc on")
    bot.script("reply-a move-a-1")
    await bot.say("move-a-1")
    await bot.app.close()
    assert check_story(bot.data_dir, ["reply-a"], ["move-a-1"]) == []
    with closing(sqlite3.connect(bot.data_dir / "scene.db")) as db, db:
        db.execute(harm)
    with pytest.raises(AssertionError, match=found):
        check_story(bot.data_dir, ["reply-a"], ["move-a-1"])
