import asyncio
import json
import random
import sqlite3
from contextlib import closing

import pytest

from maibot_scene.cli.main import main
from maibot_scene.db import traces
from maibot_scene.scene.agents.traces import load_trace
from support.bot import PLAYER


def prose(seed, length):
    """Text that hardly compresses."""
    return "".join(map(chr, random.Random(seed).choices(range(0x4E00, 0x5E00), k=length)))


async def use_preset(bot, text):
    preset = {
        "openai_max_context": 200_000,
        "prompts": [{"identifier": "main", "name": "主提示", "role": "system", "content": text}],
    }
    bot.put_import("晚风.json", preset)
    await bot.say("/sc preset import 晚风.json")
    await bot.say("/sc use 晚风")


async def play(bot, turns, length=20, **where):
    await bot.say("/sc on", **where)
    for _ in range(turns):
        number = len(bot.story_calls)
        bot.script(prose(number, length))
        await bot.say(f"第{number}步", to_bot=True, **where)


async def traced_ids(bot):
    return [traced.turn_id for traced in await traces.listing(bot.app.db)]


@pytest.fixture
def replay(bot, capsys):
    async def run(*args):
        argv = ["replay", *map(str, args), "--data", str(bot.data_dir), "--language", "en"]
        return await asyncio.to_thread(main, argv), *capsys.readouterr()

    return run


async def test_every_turn_replays_after_the_preset_has_changed(bot, replay):
    bot.settings.prompt.context_tokens = 4000
    await use_preset(bot, "旧的写法 {{random::晴::雨::雪}}")
    await play(bot, 8, length=400)
    await bot.say("/sc retry")
    await bot.say("/sc preset delete 晚风 confirm")
    await use_preset(bot, "新的写法")
    await play(bot, 1)
    assert "旧的写法" in bot.story_calls[0].text
    assert "新的写法" in bot.prompt
    assert prose(0, 400) not in bot.story_calls[7].text

    _, listed, _ = await replay()
    ids = [line.split()[0] for line in listed.splitlines()[1:]]
    for turn_id, call in zip(ids, bot.story_calls, strict=True):
        status, printed, said = await replay(turn_id)
        assert (status, json.loads(printed)) == (
            0,
            {"messages": call.messages, "params": call.params},
        )
        assert "byte for byte" in said


async def test_replay_notices_an_assembler_that_has_changed(bot, replay, monkeypatch):
    await play(bot, 1)
    (turn_id,) = await traced_ids(bot)
    monkeypatch.setattr("maibot_scene.assembler.assemble.place", lambda blocks: blocks[::-1])
    status, printed, said = await replay(turn_id)
    assert (status, printed) == (1, "")
    assert "--recorded" in said
    _, printed, _ = await replay(turn_id, "--recorded")
    assert json.loads(printed)["messages"] == bot.story_calls[0].messages


async def test_replay_gives_what_a_hook_sent(bot, replay):
    bot.app.extensions.api.after_assembly("last only", lambda agent, messages: messages[-1:])
    await play(bot, 1)
    _, printed, _ = await replay(*await traced_ids(bot))
    assert json.loads(printed)["messages"] == bot.story_calls[0].messages
    assert len(bot.story_calls[0].messages) == 1


async def test_replay_names_a_wrong_id_or_folder(replay, tmp_path, capsys):
    status, _, said = await replay(10**30)
    assert status == 1
    assert "No trace has the id" in said
    assert main(["replay", "--data", str(tmp_path / "typo")]) == 1
    assert "--data" in capsys.readouterr().err
    assert not (tmp_path / "typo").exists()


async def test_each_block_has_its_source_time_and_version(bot):
    await use_preset(bot, "写得简洁。")
    await play(bot, 2)
    trace = await load_trace(bot.app.db, (await traced_ids(bot))[-1])
    assert {"preset", "history", "input"} <= {block.source for block in trace.blocks}
    assert all(block.time.startswith("2030-05-01") and block.version for block in trace.blocks)
    assert trace.details["input"] == "第1步"


async def test_retention_keeps_the_newest_of_each_scene(bot):
    bot.settings.prompt.trace_turns = 2
    await play(bot, 1, user=PLAYER)
    await play(bot, 4)
    kept = [(await load_trace(bot.app.db, turn)).replay() for turn in await traced_ids(bot)]
    assert kept == [bot.story_calls[index].messages for index in (0, 3, 4)]
    assert "「保留的提示词记录」" in await bot.say("/sc prompt 1")

    bot.settings.prompt.trace_turns = 0
    await play(bot, 1)
    assert len(await traced_ids(bot)) == 1


async def test_forget_erases_traces(bot):
    await play(bot, 2)
    assert await traced_ids(bot)
    await bot.say("/sc forget")
    await bot.say("/sc forget confirm")
    assert not await bot.app.db.rows("SELECT 1 FROM trace")


async def test_a_large_preset_is_not_stored_again_each_turn(bot):
    await use_preset(bot, prose("preset", 50_000))
    await play(bot, 20, length=1000)
    rows = await bot.app.db.rows("SELECT length(body) FROM trace ORDER BY turn_id")
    *older, newest = [row[0] for row in rows]
    assert newest > 50_000
    assert sum(older) / len(older) < 3000


async def test_a_damaged_trace_does_not_stop_the_story(bot):
    await play(bot, 1)
    with closing(sqlite3.connect(bot.app.db.path)) as db, db:
        db.execute("UPDATE trace SET body = substr(body, 1, 100)")
    await play(bot, 1)
    assert "损坏" in await bot.say("/sc prompt 1")
    assert "第 2 轮" in await bot.say("/sc prompt")


@pytest.mark.parametrize("language", ["zh", "en"])
async def test_prompt_explains_a_turn_in_a_screenful(bot, language):
    bot.settings.plugin.language = language
    bot.settings.prompt.context_tokens = 4000
    await use_preset(bot, "写得简洁。" * 60)
    await play(bot, 2, length=1400)
    await play(bot, 1)
    await bot.say("/sc edit 改过了")
    explained = await bot.say("/sc prompt")
    assert "主提示" in explained
    assert "mock-replyer" in explained
    assert ("历史从第" if language == "zh" else "starts at turn") in explained
    assert ("放不下" if language == "zh" else "no room") in explained
    assert explained.endswith(f'replay {(await traced_ids(bot))[-1]} --data "{bot.data_dir}"')
    assert len(explained.splitlines()) <= 25
    assert "/sc" in await bot.say("/sc prompt 99")
    assert "token" not in await bot.say("/sc prompt", user=PLAYER)


@pytest.mark.parametrize(("group", "shows_text"), [(None, True), ("30001", False)])
async def test_prompt_shows_preprocessing_but_no_text_in_a_group(bot, group, shows_text):
    await bot.say("/sc pre use 1", group=group)
    bot.script("<query>灯塔</query><output>指的是灯塔之约</output>", task="planner")
    await play(bot, 1, group=group)
    explained = await bot.say("/sc prompt", group=group)
    assert "用时" in explained
    assert ("灯塔" in explained) == shows_text
    assert ("最大" in explained) == shows_text
    assert (str(bot.data_dir) in explained) == shows_text


async def test_replay_speaks_the_language_set_in_its_data_folder(bot, capsys):
    (bot.data_dir / "config.toml").write_text('[plugin]\nlanguage = "en"')
    await asyncio.to_thread(main, ["replay", "--data", str(bot.data_dir)])
    assert "no traces yet" in capsys.readouterr().out
