"""No command ignores its words."""

import re

import pytest

from maibot_scene.commands.table import COMMANDS
from support.bot import OPERATOR, PLAYER, play

GROUP = "30001"


@pytest.fixture
async def story(bot):
    bot.script(*(f"第{n}段，下着雨，雨很大。" for n in range(1, 6)))
    await play(bot, "/sc on", *"一二三四五")
    return bot


async def test_undo_takes_back_so_many_steps_and_keeps_the_place(story):
    answer = await story.say("/sc undo 3")
    assert "3 步" in answer and "第2段" in answer
    assert "回到了开头" in await story.say("/sc 撤回 九步")
    assert "第5段" in await story.say("/sc load 自动1")


async def test_undo_takes_back_nothing_if_one_step_is_anothers(bot):
    bot.script("甲的。", "乙的。")
    await play(bot, "/sc on", "走", group=GROUP, to_bot=True)
    answer = await play(bot, "跑", "/sc undo 2", user=PLAYER, group=GROUP, to_bot=True)
    assert "没有参与" in answer and await bot.say("/sc last", OPERATOR, GROUP) == "乙的。"


@pytest.mark.parametrize(
    ("words", "reply"),
    [
        ("雨 改成 雪", "第5段，下着雪，雪很大。"),
        ("把「很大」改成「停了」", "第5段，下着雨，雨停了。"),
        ("很大改为很小", "第5段，下着雨，雨很小。"),
        ("很大。 -> 停了！", "第5段，下着雨，雨停了！"),
        ("，雨很大 改成", "第5段，下着雨。"),
        ("她把名字改成了小林。", "她把名字改成了小林。"),
        ("把雨改成雪。", "第5段，下着雪，雪很大。"),
        ("“雨很大。”替换为“雪停了。”", "第5段，下着雨，雪停了。"),
        ("改成 天晴了", "天晴了"),
        ("他看着路牌：东 → 港口。然后走了。", "他看着路牌：东 → 港口。然后走了。"),
        ("风 改成 雪", "第5段，下着雨，雨很大。"),
    ],
)
async def test_edit_replaces_those_words_or_the_whole_reply(story, words, reply):
    assert await play(story, f"/sc edit {words}", "/sc last") == reply


@pytest.mark.parametrize(
    "line",
    [
        *("leave Tom", "card make a baker", "undo all", "undo 0"),
        *("off now", "saves x", "state gold", "more x", "forget it", "regex x", "pre edit"),
        *("lore x", "swipe x", "card greeting x", "schedule x"),
    ],
)
async def test_words_that_cannot_be_used_are_refused_with_the_usage(story, line):
    before = await play(story, "/sc saves"), await story.say("/sc status")
    assert "用法：\n/sc " in await story.say(f"/sc {line}")
    assert (await story.say("/sc saves"), await story.say("/sc status")) == before


async def test_no_command_answers_nonsense_as_it_answers_no_words(story):
    """New commands are covered without being listed."""
    story.settings.models.choices = ["large"]
    for row in COMMANDS:
        # The words of three go to the model; `preset default` names what `preset save` has named.
        if row.path not in ("retry", "continue", "new", "preset default"):
            await story.say("/sc solo off", group=GROUP)
            bare = await play(story, "/sc on", f"/sc {row.path}", group=GROUP)
            with_words = await play(story, "/sc on", f"/sc {row.path} qqqq", group=GROUP)
            same = with_words == bare
            assert not same or re.search("还没有|没有开|已关闭|请写上|没有和|请私聊", with_words), (
                row.path
            )


async def test_help_says_that_it_has_no_such_topic(bot):
    assert "没有「kite」" in await bot.say("/sc help kite")
    assert (await bot.say("/sc help 预设 用")).startswith("/sc 用 <")


@pytest.mark.parametrize(
    ("words", "listed"),
    [
        ("模型 model 叙述 telling", ("/sc 模型", "/sc 温度")),
        ("重试 retry 时间线 timeline", ("/sc 重试", "/sc 撤回")),
    ],
)
async def test_a_topic_of_help_opens_by_each_of_its_names(bot, words, listed):
    assert words.split()[0] in (await bot.say("/sc help")).splitlines()[-1]
    for word in words.split():
        answer = await bot.say(f"/sc help {word}")
        assert all(command in answer for command in listed), word


@pytest.mark.parametrize("name", ["rename x", "删除旧档", "移除 x", "读档 x"])
async def test_a_command_is_no_name_for_a_save(story, name):
    assert "像是一条命令" in await story.say(f"/sc save {name}")
    assert "还没有存档" in await story.say("/sc saves")
    assert "已存档" in await story.say("/sc save 删库之前")


async def test_edit_finds_words_as_they_were_shown(bot):
    bot.script("她**轻轻**笑了，手握着把手，花了3.5元。")
    await play(bot, "/sc on", "早", "/sc edit 轻轻笑了 改成 哭了", "/sc edit 把手 改成 门环")
    assert await play(bot, "/sc edit 3.5改成4.5", "/sc last") == "她哭了，手握着门环，花了4.5元。"


async def test_edit_takes_the_particle_of_a_sentence_for_no_word(bot):
    bot.script("他把门推开。")
    await play(bot, "/sc on", "早", "/sc edit 把门改成窗")
    assert await play(bot, "/sc edit 把窗改成把帘子", "/sc last") == "他把帘子推开。"


async def test_a_reply_is_written_again_by_the_communitys_word(bot):
    await bot.say("/sc on")
    bot.script("下雨了。", "天晴了。")
    await bot.say("推开门")
    assert "天晴了。" in await bot.say("/sc 重Roll")
