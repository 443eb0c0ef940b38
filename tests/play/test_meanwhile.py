"""What happens to a scene while something else is under way."""

import asyncio
from datetime import timedelta
from random import Random

import pytest

from maibot_scene.db.backup import back_up, restore
from maibot_scene.scene.ports import Embeddings, ModelError
from support.bot import DEFAULT_REPLY, OPERATOR, PLAYER, Held, give, play
from support.presets import evening_breeze

GROUP = "30001"


def hold_admin_check(bot):
    """Make `/sc admin on` from a player wait, with the group's scene open."""
    held = Held(True)

    async def is_group_admin(chat, sender):
        held.asked.set()
        return await held.released.wait()

    bot.host.is_group_admin = is_group_admin
    return held


async def test_a_copy_and_the_groups_own_waiting_command_both_hold(bot):
    await play(bot, "/sc pov 1")
    await play(bot, "/sc admin on", group=GROUP)
    held = hold_admin_check(bot)
    await bot.send("/sc length 120", PLAYER, GROUP)
    await held.asked.wait()
    await bot.send(f"/sc copy {GROUP}")
    held.release()
    await play(bot, "/sc on", "走", group=GROUP, to_bot=True)
    assert "120" in bot.prompt and "第一人称" in bot.prompt


async def test_an_update_and_a_waiting_command_both_hold(bot):
    await give(bot, 晚风V1=evening_breeze())
    await play(bot, "/sc use 晚风V1", "/sc admin on", group=GROUP)
    await give(bot, 晚风V2=evening_breeze())
    held = hold_admin_check(bot)
    await bot.send("/sc length 120", PLAYER, GROUP)
    await held.asked.wait()
    await bot.ask("/sc preset update")
    held.release()
    assert "晚风V2" in await bot.say("/sc status", group=GROUP)
    assert "120" in await bot.say("/sc length", group=GROUP)


@pytest.mark.parametrize("is_on", [False, True])
async def test_small_talk_goes_to_maibot_at_once_behind_a_slow_command(bot, is_on):
    await play(bot, "/sc on" if is_on else "/sc status", group=GROUP)
    held = hold_admin_check(bot)
    await bot.send("/sc admin on", PLAYER, GROUP)
    await held.asked.wait()
    assert not await bot.send("吃了吗", "20002", GROUP, to_bot=not is_on)
    held.release()
    await bot.app.settle()
    assert not bot.story_calls


async def test_a_move_just_behind_on_is_played(bot):
    await bot.send("/sc on")
    assert (await bot.say("推开门")).endswith(DEFAULT_REPLY)


async def test_anothers_failed_move_is_retried_after_the_clock_is_set_back(bot):
    await play(bot, "/sc on", "出发", group=GROUP, to_bot=True)
    bot.now -= timedelta(hours=1)
    bot.script(ModelError("server"))
    await bot.say("我拿起风筝", PLAYER, GROUP, to_bot=True)
    await bot.say("/sc retry", OPERATOR, GROUP)
    assert bot.prompt.endswith("我拿起风筝")


async def restored(bot, tmp_path):
    await asyncio.to_thread(restore, tmp_path / "copy.db", bot.app.db.path, tmp_path / "old.db")


@pytest.mark.parametrize("turns_since", [0, 1])
async def test_a_turn_in_flight_is_answered_in_the_restored_story(bot, tmp_path, turns_since):
    await play(bot, "/sc on", "出发")
    back_up(bot.app.db.path, tmp_path / "copy.db")
    for _ in range(turns_since):
        await bot.say("绕路")
    bot.script(held := Held("到了。"), "到了。")
    await bot.send("去灯塔")
    await held.asked.wait()
    await restored(bot, tmp_path)
    held.release()
    await bot.app.settle()
    assert bot.host.sent[-1][1] == "到了。" == await bot.say("/sc last")
    assert "绕路" not in bot.prompt and "第 2 轮" in await bot.say("/sc status")


async def test_search_by_meaning_goes_on_after_a_restore(bot, tmp_path):
    bot.settings.prompt.context_tokens = 4000
    bot.host.embedder = lambda texts: Embeddings(
        "embedder", [[r.random() for _ in range(16)] for r in map(Random, texts)]
    )
    await bot.say("/sc on")
    back_up(bot.app.db.path, tmp_path / "copy.db")
    for restores in (True, False):
        bot.script(*(f"第{n}天。" + "海风一直吹着。" * 60 for n in range(8)))
        await play(bot, *"一二三四五六七八")
        assert await bot.app.db.rows("SELECT 1 FROM passage_code")
        if restores:
            await restored(bot, tmp_path)
