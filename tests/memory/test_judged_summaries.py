import pytest

from maibot_scene.db import memory
from maibot_scene.scene.ports import Completion

CUT = Completion("阿栗买了风筝。阿栗把钥匙交给", "mock", finish="length")


@pytest.mark.parametrize(
    ("answers", "stored"),
    [
        ([CUT, "阿栗买了纸鸢。"], "阿栗买了纸鸢。"),
        ([CUT, CUT], "阿栗买了风筝。（摘要未完）"),
        (["服务器繁忙，请稍后再试。"], None),
        (["抱歉，我无法处理这些内容。"], None),
    ],
)
async def test_only_a_whole_summary_is_stored_as_one(story, answers, stored):
    story.settings.memory.summary_turns = 3
    story.script(*answers, task="planner")
    for _ in range(40):
        await story.play("继续")
        if not story.host.scripts["planner"]:
            break
    assert not story.host.scripts["planner"]
    first = await memory.last_summary(story.app.db, 1)
    texts = await story.app.db.column("SELECT text FROM note ORDER BY id") if first else [None]
    assert texts[0] == stored
