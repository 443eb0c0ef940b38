"""Quick messages, recalls, voice and quotes, and what a round says while it waits."""

import asyncio

import pytest

from maibot_scene.scene.ports import ModelError, QuotedLine
from support.bot import DEFAULT_REPLY, PLAYER, Held, play
from support.filler import filler

GROUP = "30001"
LIN, ZHOU, WU = "1001", "1002", "1003"


@pytest.fixture
async def table(bot):
    await bot.say("/sc on", LIN, GROUP, "小林")
    for user, name in ((LIN, "小林"), (ZHOU, "小周"), (WU, "小吴")):
        await bot.say("/sc join", user, GROUP, name)
    bot.host.sent.clear()
    return bot


def said(bot):
    return [text for _, text in bot.host.sent]


async def start_call(bot, text, *where, **details):
    """Send a message, and wait until the model is busy with the call that it causes."""
    bot.script(held := Held(f"回应{len(bot.story_calls) + 1}。"))
    await bot.send(text, *where, **details)
    await asyncio.wait_for(held.asked.wait(), 30)
    return held


async def finish(bot, held):
    held.release()
    await bot.app.settle()


@pytest.mark.parametrize("group", [None, GROUP])
async def test_three_quick_messages_get_one_reply_and_every_call_is_counted(bot, group):
    await bot.say("/sc on", PLAYER, group)
    for text in ("我想想", "先去灯塔", "带上伞"):
        held = await start_call(bot, text, PLAYER, group, to_bot=True)
    await finish(bot, held)
    assert said(bot)[1:] == ["回应3。"]
    assert bot.prompt.index("我想想") < bot.prompt.index("先去灯塔") < bot.prompt.index("带上伞")
    ((calls, tokens),) = await bot.app.db.rows("SELECT sum(calls), min(prompt_tokens) FROM usage")
    assert calls == 3 and tokens


async def test_a_turn_starts_again_only_twice(bot):
    await bot.say("/sc on")
    for text in "甲乙丙":
        held = await start_call(bot, text)
    for text in "丁戊己":
        await bot.send(text)
    await finish(bot, held)
    assert said(bot)[1:] == ["回应3。", DEFAULT_REPLY] and len(bot.story_calls) == 4
    assert "丁\n戊\n己" in bot.prompt


async def test_a_round_is_not_started_again_for_one_players_afterthought(table):
    table.settings.play.round_seconds = 3600
    await table.send("我拿起风筝", LIN, GROUP)
    await table.send("我拿起水壶", ZHOU, GROUP)
    held = await start_call(table, "我锁上门", WU, GROUP)
    await table.send("还有窗", WU, GROUP)
    table.settings.play.round_seconds = 0
    await finish(table, held)
    assert said(table) == ["回应1。", DEFAULT_REPLY]


async def test_a_move_recalled_during_its_call_is_never_answered(bot):
    await bot.say("/sc on")
    held = await start_call(bot, "发错了", id="m1")
    assert await bot.send("", recalled_id="m1")
    await finish(bot, held)
    assert said(bot)[1:] == []
    assert await bot.say("推开门") == DEFAULT_REPLY and "发错了" not in bot.prompt


async def test_a_failed_move_can_be_recalled_and_a_recall_may_come_first(bot):
    await bot.say("/sc on")
    bot.script(ModelError("server"))
    await bot.say("发错了", id="m1")
    assert await bot.say("", recalled_id="m1") == await bot.say("", recalled_id="m2") == ""
    assert await bot.say("说错了", id="m2") == ""
    await bot.say("推开门")
    assert "错了" not in bot.prompt


async def test_a_late_recall_points_to_undo_unless_that_was_done(bot):
    await bot.say("/sc on")
    await bot.say("推开门", id="m1")
    await bot.say("走进去", id="m2")
    await bot.say("/sc undo")
    assert await bot.say("", recalled_id="m2") == ""
    assert "/sc 撤回" in await bot.say("", recalled_id="m1")


async def test_a_recall_of_small_talk_is_maibots(table):
    assert not await table.send("", "1009", GROUP, recalled_id="m1")


async def test_a_recall_from_a_waiting_round_leaves_the_rest(table):
    await table.send("发错了", LIN, GROUP, id="m1")
    await table.send("我拿起水壶", ZHOU, GROUP)
    await table.send("", LIN, GROUP, recalled_id="m1")
    await table.send("我锁上门", WU, GROUP)
    assert await table.say("我拿起风筝", LIN, GROUP) == DEFAULT_REPLY
    assert "发错了" not in table.prompt and len(table.story_calls) == 1


async def test_recall_after_recall_cannot_hold_up_a_round(table):
    for number in range(8):
        await table.send(f"捣乱{number}", WU, GROUP, id=f"m{number}")
    await table.send("我拿起风筝", LIN, GROUP)
    await start_call(table, "我拿起水壶", ZHOU, GROUP)
    for number in range(3):
        held = await start_call(table, "", WU, GROUP, recalled_id=f"m{number}")
    for number in range(3, 8):
        await table.send("", WU, GROUP, recalled_id=f"m{number}")
    await finish(table, held)
    assert said(table) == ["回应4。"] and "水壶" in table.prompt and "捣乱" not in table.prompt


async def test_voice_is_a_move_and_with_no_words_is_told_once(bot):
    assert not await bot.send("", has_voice=True)
    await bot.say("/sc on")
    assert "打字" in await bot.say("", has_voice=True)
    assert await bot.say("", has_voice=True) == ""
    assert await bot.say("推开门", has_voice=True) == DEFAULT_REPLY


async def point_at(bot, line):
    details = {"to_bot": True, "to_other": True, "quoted_id": "m1"}
    return await bot.say("", LIN, GROUP, own_quote=line and QuotedLine("m1", line), **details)


async def test_a_bare_mention_plays_ones_own_quoted_line_once(bot):
    await bot.say("/sc on", LIN, GROUP)
    assert not await bot.send("推开门", LIN, GROUP, id="m1")
    assert await point_at(bot, "推开门") == DEFAULT_REPLY and "推开门" in bot.prompt
    assert "收到过了" in await point_at(bot, "推开门")
    assert len(bot.story_calls) == 1


@pytest.mark.parametrize("line", ["/sc 关", "/天气", "// 我去吃饭", None])
async def test_a_quoted_command_aside_or_line_of_anothers_is_not_played(bot, line):
    await bot.say("/sc on", LIN, GROUP)
    assert "你自己说的话" in await point_at(bot, line)
    assert not bot.host.calls and "开着" in await bot.say("/sc status", LIN, GROUP)


async def test_a_move_that_waits_for_others_gets_a_reaction_and_no_line(table):
    await table.send("我拿起风筝", LIN, GROUP, id="m1")
    await table.send("我拿起水壶", ZHOU, GROUP, id="m2")
    await table.say("我锁上门", WU, GROUP, id="m3")
    await play(table, "/sc on", "私下说")
    assert table.host.reactions == ["m1", "m2"] and said(table)[0] == DEFAULT_REPLY


async def test_with_no_reactions_a_round_gets_one_short_line(table):
    table.host.reactions = None
    for _ in range(2):
        await table.ask("我拿起风筝", LIN, GROUP)
        await table.send("我拿起水壶", ZHOU, GROUP)
        await table.say("我锁上门", WU, GROUP)
    assert said(table) == ["收到，等其他人。", DEFAULT_REPLY] * 2


async def test_those_who_overfill_a_round_are_told_and_it_plays_without_them(table):
    for _ in range(7):
        for user in (LIN, ZHOU):
            await table.send(filler(5000)[:5000], user, GROUP)
    await table.say("我锁上大门", WU, GROUP)
    notice, reply = said(table)
    assert "小林、小周写得太长" in notice and reply == DEFAULT_REPLY
    assert "【小吴】我锁上大门" in table.prompt and "【小林】" not in table.prompt
