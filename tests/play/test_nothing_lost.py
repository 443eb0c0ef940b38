"""What a person made, and what was paid for, outlasts everyday commands and faults."""

import errno
from datetime import timedelta
from pathlib import Path
from random import Random

import pytest

from maibot_scene.db import overview, traces
from maibot_scene.scene.ports import ModelError
from support.bot import DEFAULT_REPLY, OPERATOR, PLAYER, give, play, trailer
from support.cardfiles import card
from support.filler import filler
from support.presets import evening_breeze

GROUP = "30001"


def replies(bot):
    return [text for _, text in bot.host.sent if text.startswith("回")]


async def test_reusing_a_saves_name_keeps_the_other_story(bot):
    bot.script("第一个故事。")
    await play(bot, "/sc on", "走", "/sc save 1", "/sc new")
    assert "自动1" in await play(bot, "跑", "/sc save 1")
    assert "第一个故事。" in await bot.say("/sc load 自动1")
    assert "自动" not in await play(bot, "/sc save 2", "再走", "/sc save 2")


@pytest.mark.parametrize("seed", range(6))
async def test_every_story_that_was_not_erased_can_be_resumed(bot, seed):
    random, played = Random(seed), set()
    await give(bot, 阿栗=card(first_mes="早。", alternate_greetings=["晚。"]))
    everyday = ["new", "new 海边", "save 1", "save 2", "save 自动1", "load 1", "load 自动1", "off"]
    everyday += ["on", "on", "retry", "swipe", "continue", "edit 天晴了。", "set 金币 7", "me 小林"]
    everyday += ["card use 阿栗", "card clear", "card greeting 2", "use 2", "forget", "undo 2"]
    story = """SELECT story_id FROM path JOIN turn ON turn.id = turn_id
               JOIN move ON move.id = move_id WHERE path.depth = 1"""
    for _ in range(70):
        before = set(await bot.app.db.column(story))
        line = "走" if random.random() < 0.35 else f"/sc {random.choice(everyday)}"
        await bot.say(line)
        if line.startswith("/sc undo"):  # Taking back all of its moves is meant to empty it.
            played -= before
        played |= set(await bot.app.db.column(story))
    reached = set(await bot.app.db.column(story))
    for name in await bot.app.db.column("SELECT name FROM save"):
        await play(bot, "/sc card", f"/sc load {name}")
        assert await bot.say("走") == DEFAULT_REPLY
        reached |= set(await bot.app.db.column(story))
    assert len(played) > 1 and played <= reached


async def test_a_move_that_failed_is_answered_with_the_next(bot):
    bot.script(ModelError("server"))
    assert await play(bot, "/sc on", "推开门", "？") == DEFAULT_REPLY
    assert bot.prompt.endswith("推开门\n？")


async def test_a_move_that_a_filter_refused_is_left_out_and_that_is_said(bot):
    bot.script(ModelError("refused"))
    answer = await play(bot, "/sc on", "推开门", "敲敲门")
    assert "「推开门」被模型拒绝" in answer and answer.endswith(DEFAULT_REPLY)
    assert "推开门" not in bot.prompt


async def test_every_move_that_is_left_out_is_named(bot):
    bot.script(ModelError("server"), ModelError("refused"))
    assert "「推开门 / 喊一声」" in await play(bot, "/sc on", "推开门", "喊一声", "敲敲门")


async def test_failed_moves_do_not_pile_up_without_end(bot):
    bot.settings.limits.waiting_posts = 2
    bot.script(*[ModelError("server")] * 2)
    assert "最早的「甲」" in await play(bot, "/sc on", "甲", "乙", "丙")
    assert bot.prompt.endswith("\n乙\n丙") and "甲\n" not in bot.prompt


@pytest.mark.parametrize("restarts", [False, True])
async def test_a_refused_reply_arrives_once_and_nothing_is_paid_meanwhile(bot, restarts):
    await bot.say("/sc on")
    bot.host.accepts = lambda text: False
    bot.script("回一", "回二")
    await play(bot, "一", "二", "/sc retry", "/sc continue", "三")
    assert len(bot.story_calls) == 1
    bot.host.accepts = lambda text: True
    await (bot.restart() if restarts else bot.say("/sc status"))
    await bot.app.settle()
    await bot.restart()
    await bot.app.settle()
    assert replies(bot) == ["回一", "回二"] and bot.prompt.endswith("二\n三")


async def owe_a_reply(bot):
    await play(bot, "/sc on", "早")
    bot.host.accepts = lambda text: False
    bot.script("回一")
    await bot.say("一")
    bot.host.accepts = lambda text: True


@pytest.mark.parametrize("line", ["/sc set 金币 7", "/sc last", "/sc save 1"])
async def test_an_owed_reply_arrives_once_after_a_command_that_keeps_it(bot, line):
    await owe_a_reply(bot)
    await play(bot, line, "二")
    assert replies(bot) == ["回一"]


@pytest.mark.parametrize("line", ["/sc undo", "/sc edit 天晴了。"])
async def test_an_owed_reply_that_left_the_story_is_said_to_be_given_up(bot, line):
    await owe_a_reply(bot)
    assert (await bot.say(line)).endswith("不再补发。")
    assert await bot.say("二") == DEFAULT_REPLY and not replies(bot)


async def test_a_refused_reply_is_sent_again_unasked(bot, monkeypatch):
    monkeypatch.setattr("maibot_scene.scene.turn.schedule.RESEND_SECONDS", (0.01, 0.01))
    await bot.say("/sc on")
    refusals = iter([False] * 4)
    bot.host.accepts = lambda text: next(refusals, True)
    assert await bot.ask("一") == DEFAULT_REPLY


async def test_only_the_part_that_was_refused_is_sent_later(bot):
    bot.settings.play.message_chars, bot.host.forwards = 100, False
    bot.script("\n\n".join(parts := [f"回{n}" + "。" * 90 for n in range(3)]))
    await bot.say("/sc on")
    bot.host.accepts = lambda text: not text.startswith("回1")
    await bot.say("一")
    bot.host.accepts = lambda text: True
    await bot.say("/sc status")
    assert replies(bot) == parts


async def test_a_message_that_is_too_long_for_the_chat_goes_in_shorter_ones(bot):
    bot.host.forwards, bot.host.accepts = False, lambda text: len(text) <= 400
    bot.script(story := "".join(f"{filler(40 + n)}。" for n in range(20)))
    assert (await play(bot, "/sc on", "一")).replace("\n", "") == story


async def test_a_reply_that_the_chat_never_takes_can_be_written_again(bot):
    bot.host.accepts = lambda text: text != "回一"
    bot.script("回一", "回二")
    assert "/sc 重试" in await play(bot, "/sc on", "一")
    await bot.say("/sc retry")
    assert replies(bot) == ["回二"]


async def test_new_stories_are_not_paid_for_while_the_chat_refuses(bot):
    bot.host.accepts = lambda text: False
    await play(bot, "/sc new 海边", "/sc new 山里", "/sc new 城里")
    assert len(bot.story_calls) == 1


async def test_a_reply_that_cannot_be_stored_is_kept_and_no_more_is_paid(bot):
    await play(bot, "/sc on", "早")
    await bot.say("/sc on", PLAYER)

    async def leave_pages(extra):
        async with bot.app.db.transaction() as tx:
            (used,) = await tx.column("PRAGMA page_count")
            await tx.execute(f"PRAGMA max_page_count = {used + extra}")

    await leave_pages(2)
    bot.script(story := "回" + "".join(map(chr, Random(0).sample(range(0x4E00, 0x9000), 9000))))
    assert "磁盘" in await play(bot, "推开门", *["/sc retry"] * 5)
    assert "磁盘" in await bot.say("你好", PLAYER)
    assert len(bot.story_calls) == 2
    await leave_pages(10_000)
    assert story[:50] in await bot.say("/sc retry")
    assert len(bot.story_calls) == 2


async def test_an_export_on_a_full_disk_says_so_and_leaves_no_file(bot, monkeypatch):
    def no_room(path, data):
        path.touch()
        raise OSError(errno.ENOSPC, "full")

    await play(bot, "/sc on", "早")
    monkeypatch.setattr(Path, "write_bytes", no_room)
    assert "磁盘" in await bot.say("/sc export")
    assert not list((bot.data_dir / "exports").iterdir())


@pytest.mark.parametrize("too_much", [{"bag": filler(1001)}, {f"v{n}": n for n in range(200)}])
async def test_state_past_a_limit_changes_nothing_and_both_are_told(bot, too_much):
    bot.script("一" + trailer({"gold": 10}), "二" + trailer({"gold": 3, **too_much}))
    assert "存不下" in await play(bot, "/sc on", "走", "买伞")
    assert "存不下" not in await bot.say("再走")
    assert '{"gold":10}' in bot.prompt and "超出上限" in bot.prompt
    await bot.say("再走")
    assert "超出上限" not in bot.prompt


async def test_forget_names_what_goes_and_spares_solo_stories_unless_asked(bot):
    await play(
        bot, "/sc on", "走", "/sc save 码头", "/sc memory add 欠钱", group=GROUP, to_bot=True
    )
    await play(bot, "/sc solo", "划船", user=PLAYER, group=GROUP)
    question = await bot.say("/sc forget", OPERATOR, GROUP)
    assert all(part in question for part in ("1 个故事", "码头", "1 条记忆", "玩家10001"))
    assert "1 位群友" in await bot.say("/sc forget all confirm", OPERATOR, GROUP)
    assert "备份" in await play(bot, "/sc forget", "/sc forget confirm", group=GROUP)
    assert DEFAULT_REPLY in await bot.say("/sc last", PLAYER, GROUP)
    await play(bot, "/sc forget all", "/sc forget all confirm", group=GROUP)
    assert DEFAULT_REPLY not in await bot.say("/sc last", PLAYER, GROUP)


async def test_an_undone_move_is_not_offered_for_replay(bot):
    await play(bot, "/sc on", "一", "/sc retry", "二", "/sc retry", "/sc save 二", "/sc undo")
    assert [turn.depth for turn in await traces.listing(bot.app.db)] == [1, 1]
    assert [row["depth"] for row in await overview.traced_turns(bot.app.db, None, 9)] == [1, 1]
    await bot.say("/sc load 二")
    assert len(await traces.listing(bot.app.db)) == 4


@pytest.mark.parametrize("way_in", ["/sc join", "/sc solo"])
async def test_small_talk_after_a_long_absence_is_maibots(bot, way_in):
    await play(bot, "/sc on", way_in, user=PLAYER, group=GROUP)
    bot.now += timedelta(hours=11)
    assert DEFAULT_REPLY in await bot.say("走", PLAYER, GROUP)
    bot.now += timedelta(days=30)
    assert not await bot.send("吃了吗", PLAYER, GROUP)
    assert DEFAULT_REPLY in await bot.say("走", PLAYER, GROUP, to_bot=True)
    assert await bot.send("吃了吗", PLAYER, GROUP) == (way_in == "/sc solo")


async def test_the_scene_layout_uses_the_owners_context(bot):
    await give(bot, 晚风=evening_breeze() | {"openai_max_context": 4095, "openai_max_tokens": 300})
    assert "64000" in await play(bot, "/sc use 晚风", "/sc on", "走", "/sc prompt")
    assert "4095" in await play(bot, "/sc preset layout tavern", "走", "/sc prompt")
