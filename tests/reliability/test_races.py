"""Commands, rounds and cancellation that meet a turn halfway."""

import asyncio
import threading
from random import Random

import pytest

from maibot_scene.commands.backlog import MAX_IN_HAND, MESSAGES_A_MINUTE, REPEATS_A_MINUTE
from maibot_scene.scene.actions import timeline
from maibot_scene.scene.ports import Chat, Completion, ModelError
from support.bot import DEFAULT_REPLY, OPERATOR, PLAYER, Held
from support.echo import MOVE, REPLY, check_story, echo

GROUP = "30001"


def echoing(bot, random, failures=0.0):
    async def generate(messages, **_):
        await asyncio.sleep(random.uniform(0, 0.01))
        if random.random() < failures:
            raise ModelError("server")
        return Completion(echo(messages), "echo")

    bot.host.generate = generate


def all_sent(bot):
    return " ".join(text for _, text in bot.host.sent)


async def test_a_move_sent_behind_one_that_fails_does_not_replace_it(bot):
    await bot.say("/sc on")
    bot.script(held := Held(ModelError("server")))
    await bot.send("点亮提灯")
    await held.asked.wait()
    await bot.send("打开地图")
    held.release()
    await bot.app.settle()
    assert bot.prompt.endswith("点亮提灯\n打开地图")
    assert [text for _, text in bot.host.sent[1:]] == [DEFAULT_REPLY]


async def test_a_dead_model_is_called_no_more_often_than_players_post(bot):
    await bot.say("/sc on")
    bot.script(*[ModelError("server")] * 50)
    for number in range(5):
        await bot.send(f"第{number}步")
    await bot.app.settle()
    assert len(bot.story_calls) <= 5 and "重试" in bot.host.sent[-1][1]


async def test_a_round_that_times_out_uses_what_was_chosen_while_it_waited(bot):
    bot.settings.play.round_seconds = 1
    await bot.say("/sc on", group=GROUP)
    await bot.say("/sc join", PLAYER, GROUP)
    await bot.send("我拿起风筝", group=GROUP, to_bot=True)
    await bot.say("/sc note 天要黑了", group=GROUP)
    assert "天要黑了" in bot.prompt


async def test_an_edit_as_the_round_ends_is_kept(bot, monkeypatch):
    await bot.say("/sc on", group=GROUP)
    await bot.say("出发", group=GROUP, to_bot=True)
    await bot.say("/sc join", PLAYER, GROUP)
    bot.settings.play.round_seconds = 1
    revise = timeline.TimelineActions.edit

    async def late(*args):
        await asyncio.sleep(1.2)
        return await revise(*args)

    monkeypatch.setattr(timeline.TimelineActions, "edit", late)
    await bot.send("我拿起风筝", group=GROUP, to_bot=True)
    await bot.say("/sc edit 天晴了。", group=GROUP)
    assert "天晴了。" in bot.prompt


@pytest.mark.parametrize("seed", range(2))
async def test_a_storm_of_moves_and_commands_leaves_whole_stories(bot, seed):
    random, players = Random(seed), [OPERATOR, PLAYER, "20002"]
    echoing(bot, random, failures=0.2)
    bot.settings.play.round_seconds = 0.01
    commands = ["on", "on", "on", "off", "undo", "retry", "go", "join", "leave", "solo", "new"]
    commands += ["save 甲", "load 甲", "swipe", "continue", "set 金币 7", "forget", "forget yes"]
    for number in range(200):
        text = f"move-a-{number}" if random.random() < 0.5 else f"/sc {random.choice(commands)}"
        await bot.send(text, random.choice(players), random.choice([None, GROUP]), to_bot=True)
        await asyncio.sleep(random.choice([0, 0, 0.005]))
    await bot.app.settle()
    assert "插件出错" not in all_sent(bot) and REPLY.search(all_sent(bot))
    db = bot.app.db
    assert not await db.rows("PRAGMA foreign_key_check")
    assert not await db.rows("SELECT * FROM post WHERE status = 'waiting'")
    assert not await db.rows("SELECT * FROM post WHERE (status = 'played') = (move_id IS NULL)")
    inputs = await db.rows("SELECT input FROM move")
    played = [move for (words,) in inputs for move in MOVE.findall(words)]
    assert len(played) == len(set(played))


async def test_an_unload_at_any_moment_leaves_no_half_turn_task_or_thread(bot):
    random, seen = Random(0), []
    echoing(bot, random)
    await bot.say("/sc on")
    tasks, threads = asyncio.all_tasks(), []
    for number in range(25):
        await bot.send(move := f"move-a-{number}")
        await asyncio.sleep(number * 0.002)
        threads += [t for t in threading.enumerate() if "_connection_worker" in t.name]
        await bot.app.close()
        assert asyncio.all_tasks() <= tasks
        assert not await bot.send("/sc status")
        waiting = check_story(bot.data_dir, seen := REPLY.findall(all_sent(bot)), [move])
        await bot.start()
        if waiting:
            assert move in await bot.say("/sc retry")
        await bot.app.settle()
    assert seen and threads
    for thread in threads:
        thread.join(10)
        assert not thread.is_alive()


@pytest.mark.parametrize("steps", range(8))
async def test_a_cancelled_transaction_is_whole_or_absent_and_frees_the_writer(bot, steps):
    db = bot.app.db

    async def two_rows(name):
        async with db.transaction() as tx:
            for number in range(2):
                await tx.execute("INSERT INTO version VALUES (?, ?)", (f"{name}{number}", name))

    task = asyncio.create_task(two_rows("cut"))
    for _ in range(steps):
        await db.rows("SELECT 1")
    while task.cancel():  # Again and again, so that the rollback is cut short too.
        await asyncio.sleep(0)
    await two_rows("next")
    counts = dict(await db.rows("SELECT body, count(*) FROM version GROUP BY body"))
    assert counts in ({"next": 2}, {"cut": 2, "next": 2})


@pytest.mark.parametrize("text", ["/sc status", "/sc nonsense", "长" * 5001])
async def test_a_flood_gets_one_refusal_and_troubles_nobody_else(bot, text):
    await bot.say("/sc on", group=GROUP)
    for _ in range(3 * MESSAGES_A_MINUTE):
        assert await bot.send(text, PLAYER, GROUP, to_bot=True)
    await bot.app.settle()
    answered = REPEATS_A_MINUTE if text.startswith("/") else MESSAGES_A_MINUTE
    assert len(bot.host.sent) == 1 + answered + 1
    assert all_sent(bot).count("太快") == 1
    assert await bot.say("出发", "20002", GROUP, to_bot=True) == DEFAULT_REPLY
    bot.now = bot.now.replace(hour=10)
    assert await bot.say("出发", PLAYER, GROUP, to_bot=True) == DEFAULT_REPLY


async def test_messages_behind_a_slow_command_are_bounded_and_other_chats_go_on(bot):
    await bot.say("/sc on", PLAYER)
    async with bot.app.access.opener.open(Chat(f"qq:private:{OPERATOR}")):
        for _ in range(3 * MAX_IN_HAND):
            assert await bot.send("/sc status")
        await bot.send("推开门", PLAYER)
        async with asyncio.timeout(30):
            while DEFAULT_REPLY not in all_sent(bot):
                await asyncio.sleep(0.01)
    await bot.app.settle()
    answers = [text for chat, text in bot.host.sent if OPERATOR in chat]
    assert len(answers) == 1 + MAX_IN_HAND and "没有收下" in answers[0]
