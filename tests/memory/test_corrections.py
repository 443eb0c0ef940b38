import pytest

from maibot_scene.scene.ports import Completion, ModelError
from support.bot import OPERATOR, PLAYER, Held, play, trailer
from support.pages import change, read

OLD, NEW = "阿栗把铜钥匙交给了守塔人。", "阿栗把银哨子交给了守塔人。"
EDIT = "/sc memory edit 1 铜钥匙 -> 银哨子"


async def summarise(bot, text=OLD, **sender):
    bot.settings.memory.summary_turns = 3
    bot.script(text, task="planner")
    while bot.host.scripts["planner"]:
        await bot.play("继续", **sender)
    bot.settings.memory.summary_turns = 0
    for _ in range((await bot.say("/sc memory", **sender)).count("摘要]") - 1):
        await play(bot, "/sc memory", "/sc memory forget 1", **sender)
    await bot.drift(4, **sender)
    await bot.say("/sc memory", **sender)


@pytest.fixture
async def told(story):
    """A story with one summary."""
    await story.play("我去灯塔", "门开了。" + trailer({"_凶手": "管家"}))
    await summarise(story)
    return story


async def shown(bot):
    return await bot.say("/sc memory show 1")


async def test_a_summary_is_read_whole(story):
    await summarise(story, text := "".join(f"阿栗在第{n}天数了船。" for n in range(20)))
    assert text not in await story.say("/sc memory") and text in await shown(story)


@pytest.mark.parametrize("line", [EDIT, f"/sc 记忆 修改 1 {NEW}", "/sc记忆 改1铜钥匙改成银哨子"])
async def test_search_and_recall_find_the_new_words_and_not_the_old(told, line):
    await told.say(line)
    await told.restart()
    assert NEW in await shown(told)
    assert "铜钥匙" not in await told.say("/sc memory search 铜钥匙")
    assert NEW in await told.say("/sc memory search 银哨子")
    assert NEW in await shown(told)
    await told.play("还记得阿栗交给守塔人的银哨子吗")
    assert NEW in told.prompt and OLD not in told.prompt


async def test_a_correction_follows_undo_and_saves(told):
    await play(told, "/sc save 之前", EDIT, "继续", "/sc save 之后", "/sc undo")
    assert NEW in await shown(told)
    await told.say("/sc undo")
    assert OLD in await shown(told)
    await told.say("/sc set 天气 晴")
    assert OLD in await told.say("/sc memory search 铜钥匙")
    assert "银哨子" not in await told.say("/sc memory search 银哨子")
    for save, text in (("之后", NEW), ("之前", OLD), ("之后", NEW)):
        await play(told, f"/sc load {save}", "/sc memory")
        assert text in await shown(told)


async def test_an_earlier_take_has_the_earlier_text_and_a_retry_keeps_the_correction(told):
    await play(told, "/sc retry", EDIT, "/sc edit 雨停了。", "/sc retry")
    assert NEW in await shown(told)
    for take, text in ((1, OLD), (2, NEW), (3, NEW)):
        await told.say(f"/sc swipe {take}")
        assert text in await shown(told)


async def test_a_correction_while_a_turn_is_written_loses_neither(told):
    told.script(held := Held("船靠岸了。"))
    await told.send("等船")
    await held.asked.wait()
    await told.ask(EDIT)
    held.release()
    await told.app.settle()
    assert told.host.sent[-1][1] == "船靠岸了。" and NEW in await shown(told)


async def test_a_recap_is_made_from_the_text_that_holds(told):
    told.script("旧的提要。", "新的提要。", task="planner")
    await told.say("/sc recap")
    assert "新的提要" in await play(told, EDIT, "/sc recap")
    assert NEW in told.host.calls[-1].text and OLD not in told.host.calls[-1].text
    assert "旧的提要" in await play(told, "/sc undo", "/sc recap")


async def test_a_pin_keeps_its_number_and_is_forgotten_in_every_version(bot):
    await play(bot, f"/sc memory add {OLD}", "/sc memory add 天很冷", EDIT, "/sc on", "你好")
    assert NEW in bot.prompt and OLD not in bot.prompt
    assert "1 [记下的事] 阿栗怕黑" in await play(bot, "/sc memory edit 1 阿栗怕黑", "/sc memory")
    assert "300" in await bot.say("/sc memory edit 1 " + "长" * 301)
    assert "只有摘要" in await bot.say("/sc memory rewrite 1")
    assert "阿栗" not in await play(bot, "/sc memory forget 1", "/sc undo", "/sc memory")


async def test_a_deleted_story_takes_its_corrections_along(bot):
    await play(bot, f"/sc memory add {OLD}", "/sc on", "你好", EDIT)
    await play(bot, "/sc story delete 1", "/sc story delete 1 confirm")
    assert await bot.app.db.column("SELECT text FROM note") == [OLD]


@pytest.mark.parametrize(
    "words", ["", "9 新的", "钥匙", "1", "1 金钥匙 -> 哨子", "1 清空", "1 " + "长" * 2001]
)
async def test_an_edit_that_cannot_be_made_changes_nothing(told, words):
    assert "出了" not in await told.say(f"/sc memory edit {words}")
    assert OLD in await shown(told)


async def test_the_model_rewrites_from_the_turns_with_the_hint(told):
    told.script(f"<think>想想</think>{NEW}", task="planner")
    assert NEW in await told.say("/sc 记忆 重写 1 是哨子{{char}}")
    asked = told.host.calls[-1].text
    assert "我去灯塔" in asked and "是哨子{{char}}" in asked and "管家" not in asked
    assert NEW in await shown(told)
    await told.say("/sc undo")
    assert OLD in await shown(told)


@pytest.mark.parametrize(
    "answer",
    [
        ModelError("timeout"),
        "抱歉，我无法处理这些内容。",
        Completion("阿栗把", "m", finish="length"),
    ],
)
async def test_a_failed_rewrite_loses_nothing(told, answer):
    told.script(*[answer] * 4, task="planner")
    assert "已重写" not in await told.say("/sc memory rewrite 1")
    assert OLD in await shown(told)


async def test_a_slow_rewrite_does_not_replace_a_later_edit(told):
    told.script(held := Held("模型的版本。"), task="planner")
    await told.send("/sc memory rewrite 1")
    await held.asked.wait()
    await told.ask(EDIT)
    held.release()
    await told.app.settle()
    assert NEW in await shown(told)


async def test_a_groups_rights_limits_and_whispers(story):
    story.settings.play.round_seconds = 0.01
    keeper = {"user": OPERATOR, "group": "3", "to_bot": True}
    await story.say("/sc on", **keeper)
    await story.say("/sc join", PLAYER, "3")
    story.script("灯灭了。" + trailer(whisper_to={f"玩家{PLAYER}": "袖口有泥"}))
    await story.say("/sc whisper 我藏起靴子", PLAYER)
    assert "靴子" in story.prompt
    await summarise(story, **keeper)
    for line in (EDIT, "/sc memory rewrite 1"):
        await story.say(line, PLAYER, "3")
    assert OLD in await story.say("/sc memory show 1", PLAYER, "3")
    await story.say("/sc 允许修改 开", **keeper)
    story.script(NEW, task="planner")
    assert NEW in await story.say("/sc memory rewrite 1", PLAYER, "3")
    side = "".join(call.text for call in story.host.calls if call.task == "planner")
    assert "灯灭了" in side and "靴子" not in side and "袖口" not in side
    story.settings.limits.player_tokens_per_day, calls = 1, len(story.host.calls)
    await story.say("/sc memory rewrite 1", PLAYER, "3")
    assert len(story.host.calls) == calls


async def test_the_page_changes_only_the_version_that_it_shows(told):
    (row,) = (await read(told, "memories", scene=1))["rows"]
    await change(told, "edit_memory", scene=1, note=row["id"], text=NEW)
    assert "error" in await change(told, "edit_memory", scene=1, note=row["id"], text="过时的")
    (row,) = (await read(told, "memories", scene=1))["rows"]
    told.script(ModelError("timeout"), task="planner")
    assert "error" in await change(told, "rewrite_memory", scene=1, note=row["id"])
    assert NEW in await shown(told)
