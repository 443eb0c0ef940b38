"""Stories are found again, told again, exported and deleted."""

import asyncio
import os
import shutil
from datetime import timedelta
from html.parser import HTMLParser

import pytest

from maibot_scene.db import traces
from maibot_scene.scene import exports
from maibot_scene.scene.agents.traces import load_trace
from maibot_scene.scene.ports import ModelError
from maibot_scene.scene.story import export
from maibot_scene.scene.story.shelf import stories_of, turns_of
from support import ROOT
from support.bot import DEFAULT_REPLY, OPERATOR, PLAYER, Bot, Held, give, play, trailer
from support.cardfiles import card
from support.phone import fits_a_phone

GROUP = "30001"
LONG = "海风一直吹着。" * 40
RECAP = "你到了灯塔，正等着守塔人。"


def side_calls(bot):
    return [call for call in bot.host.calls if call.task == "planner"]


async def count(bot, table):
    return (await bot.app.db.column(f"SELECT count(*) FROM {table}"))[0]


@pytest.fixture
async def two(bot):
    """阿栗's story of two turns, then the current one, a day later."""
    await give(bot, 阿栗=card(first_mes="早。"))
    bot.script("塔门开着。" + trailer({"金币": 7}), "塔顶有琥珀。", "船开了。")
    await play(bot, "/sc card use 阿栗", "/sc on", "你好", "我们爬上灯塔吧")
    bot.now += timedelta(days=1)
    await play(bot, "/sc card clear", "坐船去南方的岛")
    return bot


async def test_a_story_is_listed_and_resumed_with_its_card_and_state(two):
    assert (await two.say("/sc 故事")).splitlines()[:2] == [
        "1 坐船去南方的岛（1 轮，05-02） ← 当前",
        "2 我们爬上灯塔吧（阿栗，2 轮，05-01）",
    ]
    assert "塔顶有琥珀" in await play(two, "/sc off", "/sc 故事 继续 2")
    await two.say("下楼")
    assert '{"金币":7}' in two.prompt and "阿栗" in two.prompt and "船开了" not in two.prompt
    assert "船开了" in await two.say("/sc story use 南方")
    assert await count(two, "save") == 1


async def test_a_move_straight_after_resuming_is_the_storys(two):
    await two.say("/sc off")
    await two.send("/sc story use 2")
    await two.say("下楼")
    assert two.prompt.endswith("下楼")


async def test_a_wish_or_a_player_names_it(two):
    await play(two, "/sc new 雾里的港口", "/sc story rename 3 {{user}}的塔")
    assert "最多 30" in await two.say("/sc story rename " + "长" * 31)
    assert "请写上新名字" in await two.say("/sc story rename 2")
    assert "「雾里的港口」已改名" in await two.say("/sc story rename 雾 港")
    listed = await two.say("/sc story")
    assert "1 雾 港（" in listed and "3 {{user}}的塔（" in listed


async def test_loading_an_early_save_keeps_the_end_of_its_story(bot):
    bot.script("一。", "二。", "三。")
    await play(bot, "/sc on", "走", "/sc save 早", "再走", "/sc new", "/sc save delete 自动1")
    assert "自动2" in await bot.say("/sc load 早")
    assert "二。" in await bot.say("/sc load 自动2")


async def test_a_page_of_a_story_that_is_not_current(two):
    _, first = await stories_of(two.app.db, 1, "zh")
    (turn,) = await turns_of(two.app.db, first, 1, 1)
    assert (turn.depth, turn.posts, turn.reply) == (1, (("玩家10001", "你好"),), "塔门开着。")
    assert [turn.depth for turn in await turns_of(two.app.db, first, 0, 9)] == [0, 1, 2]


async def test_deleting_asks_first_and_leaves_nothing_of_it(two):
    await play(two, "/sc story use 2", "/sc save 塔顶", "/sc memory add 琥珀是假的", "/sc export")
    await play(two, "摸摸琥珀", "/sc story use 南方", "/sc export", "划船")
    question = await two.say("/sc story delete 灯塔 confirm")
    assert all(word in question for word in ("我们爬上灯塔吧", "塔顶", "记忆"))
    assert "已删除" not in await play(two, "/sc status", "/sc story delete confirm")
    assert "已删除" in await play(two, "/sc story delete 灯塔", "/sc 故事 删除 确认")

    assert "灯塔" not in await two.say("/sc story") and not await count(two, "save")
    files = [path for path in two.data_dir.rglob("*") if path.is_file()]
    assert not [path for path in files if "琥珀".encode() in path.read_bytes()]
    assert len(list((two.data_dir / "exports").iterdir())) == 1
    owners = "SELECT owner_id FROM terms_listed JOIN passage ON passage.id = doc"
    assert set(await two.app.db.column(owners)) == set(
        await two.app.db.column("SELECT id FROM turn WHERE reply != ''")
    )
    kept = [await load_trace(two.app.db, t.turn_id) for t in await traces.listing(two.app.db)]
    assert len(kept) == 2 and all(trace.replay() for trace in kept)
    assert "船开了" in await two.say("/sc memory search 船开了")


async def test_deleting_the_story_in_play_stops_its_turn_and_the_scene(two):
    two.script(held := Held("迟到的回复。"))
    await two.send("跳下水")
    await held.asked.wait()
    assert "关掉" in await two.ask("/sc story delete 南方")
    assert "已删除" in await two.say("/sc story delete confirm")
    assert not await two.send("喂")
    await play(two, "/sc on", "早")
    assert "船开了" not in two.prompt and "跳下水" not in two.prompt


async def test_a_long_story_goes_with_its_branches_and_summaries(bot):
    bot.settings.prompt.context_tokens = 4000
    bot.settings.limits.player_turns_per_minute = 0
    bot.script(*[LONG] * 50)
    await play(bot, "/sc on", *["走"] * 30, "/sc retry", "/sc undo 3", *["跑"] * 15, "/sc recap")
    assert await count(bot, "note") and await count(bot, "recap")
    await play(bot, "/sc story delete 1", "/sc story delete confirm")
    tables = ("story", "move", "turn", "post", "take", "note", "recap", "trace", "terms_listed")
    assert [table for table in tables if await count(bot, table)] == []


async def test_in_a_group_a_story_and_a_save_are_their_makers(bot):
    mine, other = ({"user": user, "group": GROUP, "to_bot": True} for user in (PLAYER, "20002"))
    await play(bot, "/sc on", "我们爬上灯塔吧", "/sc save 塔", "/sc off", **mine)
    for line in ("story delete 1", "story rename 1 我的"):
        assert "不是你主持的" in await bot.say(f"/sc {line}", **other)
    assert "不是你存的" in await bot.say("/sc save delete 塔", **other)
    await bot.say("/sc story use 1", **other)
    assert not await bot.app.db.column("SELECT 1 FROM scene WHERE is_on")
    assert "永久删除" in await bot.say("/sc story delete 1", OPERATOR, GROUP)
    assert "已删除" not in await bot.say("/sc story delete confirm", **mine)
    assert "已删除存档" in await bot.say("/sc 存档 删除 塔", **mine)
    assert "已删除" in await play(bot, "/sc story delete 1", "/sc story delete confirm", **mine)


async def test_a_save_is_never_deleted_by_a_guess(bot):
    await play(bot, "/sc on", "走", "/sc save 1", "/sc save 码头")
    for word in ("码", "2"):
        assert "没有叫" in await bot.say(f"/sc save delete {word}")
    assert "引号" in await play(bot, "/sc saves", "/sc save delete 1")
    await bot.say("/sc save delete 「1」")
    assert await bot.app.db.column("SELECT name FROM save") == ["码头"]


@pytest.fixture
async def long(bot):
    bot.script("信藏在钟楼里。" + LONG, LONG, LONG + "守塔人来了。")
    await play(bot, "/sc on", "去灯塔", "等着", "再等")
    return bot


async def test_a_recap_is_paid_once_for_a_place(long):
    long.script(held := Held(RECAP), "天亮了。", task="planner")
    await long.send("/sc recap")
    await held.asked.wait()
    await long.send("/sc recap")
    await long.ask("/sc status")
    held.release()
    await long.app.settle()
    await long.restart()
    assert RECAP in await play(long, "/sc set 金币 3", "/sc off", "/sc 回顾")
    assert len(side_calls(long)) == 1 and "信藏在钟楼里" in side_calls(long)[0].text
    assert "天亮了" in await play(long, "/sc on", "/sc edit 灯灭了。" + LONG, "/sc recap")


async def test_without_a_model_a_recap_is_excerpts(long):
    long.script(*[ModelError("server")] * 3, task="planner")
    answer = await long.say("/sc recap")
    assert "信藏在钟楼里" in answer and "守塔人来了" in answer and fits_a_phone(answer)


async def test_a_recap_keeps_to_the_limits_and_a_short_story_is_free(bot):
    assert "雨还在下" in await play(bot, "/sc on", "早", "/sc recap", user=PLAYER)
    bot.script(LONG, LONG)
    await play(bot, "走", "再走", user=PLAYER)
    bot.settings.limits.player_tokens_per_day = 1
    assert "摘录" in await bot.say("/sc recap", PLAYER) and not side_calls(bot)


async def test_a_wordy_recap_is_cut_to_a_screen(long):
    long.script("<think>想想</think>" + RECAP * 99, task="planner")
    answer = await long.say("/sc recap")
    assert fits_a_phone(answer) and "想想" not in answer and RECAP + "\n" in answer


async def test_a_recap_and_a_page_hold_only_what_the_chat_saw(bot):
    bot.settings.play.round_seconds, bot.host.files = 0.01, []
    table = {"user": PLAYER, "group": GROUP, "name": "小林"}
    hidden = "<!-- 注释机密 -->" + trailer({"_凶手": "变量机密"}, whisper_to={"小林": "耳语机密"})
    bot.script(LONG + hidden, LONG, LONG)
    await play(bot, "/sc on", "/sc join", "我点起蜡烛", **table)
    await bot.say("/sc whisper 行动机密", PLAYER)
    await bot.say("我坐下", **table)
    assert all(f"{kind}机密" in bot.prompt for kind in ("变量", "耳语", "行动"))
    said = [await bot.say(f"/sc {line}", **table) for line in ("recap", "story", "export html")]
    assert "机密" not in "".join([*said, side_calls(bot)[0].text, bot.host.files[0].data.decode()])


async def test_outside_text_stays_text_in_the_page(bot):
    bot.host.files, markup = [], '</title><img src=x onerror="f()"><script>f()</script>'
    bot.script("她说：“1 < 2 & 3。”")
    await play(bot, "/sc on", markup, "/sc story rename </title><script>", name="<i>林")
    await bot.say("/sc 导出 网页")
    parser, tags, words = HTMLParser(), set(), []
    parser.handle_starttag, parser.handle_data = lambda tag, _: tags.add(tag), words.append
    parser.feed(bot.host.files[0].data.decode())
    assert not tags & {"script", "img", "i", "link"}
    assert markup in "".join(words) and "“1 < 2 & 3。”" in words


@pytest.mark.parametrize("form", ["text", "jsonl"])
async def test_an_export_is_the_same_in_small_steps(long, monkeypatch, form):
    long.host.files = []
    await long.say(f"/sc export {form}")
    monkeypatch.setattr(export, "TURNS_AT_ONCE", 1)
    await long.say(f"/sc export {form}")
    assert long.host.files[0] == long.host.files[1]


async def test_exports_wait_a_month_and_do_not_pile_up(bot, monkeypatch):
    folder = bot.data_dir / "exports"
    assert "30 天" in await play(bot, "/sc on", "早", "/sc export", "/sc export")
    (first,) = folder.iterdir()
    (own := folder / "笔记.txt").write_text("mine")
    bot.now += timedelta(days=29)
    await play(bot, "走", "/sc export")
    assert first.exists()
    bot.now += timedelta(days=2)
    monkeypatch.setattr(exports, "FULL_BYTES", 1)
    assert "存满了" in await bot.say("/sc export html")
    assert not first.exists() and own.exists() and len(list(folder.iterdir())) == 2


@pytest.mark.parametrize(
    "lines",
    [("/sc forget", "/sc forget confirm"), ("/sc story delete 1", "/sc story delete confirm")],
)
async def test_an_export_that_is_open_elsewhere_is_named_and_outlives_no_story(
    bot, monkeypatch, lines
):
    def as_on_windows(path, missing_ok=False):
        raise PermissionError

    await play(bot, "/sc on", "早", "/sc export")
    (left,) = (bot.data_dir / "exports").iterdir()
    with monkeypatch.context() as patch:
        patch.setattr(type(left), "unlink", as_on_windows)
        assert left.name in await play(bot, *lines)
    assert await bot.say("走") == DEFAULT_REPLY
    await play(bot, *lines)
    assert not left.exists() and not await count(bot, "turn")


async def test_the_released_formats_stories_are_listed(tmp_path):
    await asyncio.to_thread(shutil.copy, ROOT / "tests/fixtures/format-4.db", tmp_path / "scene.db")
    old = Bot(tmp_path)
    await old.start()
    try:
        assert "（阿栗，2 轮，05-01）" in await old.say("/sc story")
        assert "我拿起风筝（1 轮" in await old.say("/sc story", PLAYER, GROUP)
        assert "他们在海边住了十天" not in await old.say("/sc recap", "20003")
        assert "他们在海边住了十天" in side_calls(old)[-1].text
        assert "新海图" in await play(old, "/sc new 海边", "/sc story use 买一张地图")
        await play(old, "/sc story delete 1", "/sc story delete confirm", user="20003")
        assert "还没有故事" in await old.say("/sc story", "20003")
        assert await old.app.db.is_sound() and not await old.app.db.rows("PRAGMA foreign_key_check")
    finally:
        await old.app.close()


async def test_only_exports_that_are_as_they_were_left_expire_or_are_replaced(bot):
    folder = bot.data_dir / "exports"
    await give(bot, 阿栗=card())
    await play(bot, "/sc card export 阿栗 json")
    (changed,) = folder.iterdir()
    changed.write_text("mine")
    (earlier := folder / "scene-晚风.json").write_text("mine")
    os.utime(earlier, (0, 0))
    bot.now += timedelta(days=40)
    assert "scene-阿栗-2.json" in await bot.say("/sc card export 阿栗 json")
    assert changed.read_text() == earlier.read_text() == "mine"


async def test_no_whisper_or_secret_is_in_a_recap_or_a_page(bot):
    bot.host.files, bot.settings.play.round_seconds, bot.settings.prompt.state = [], 0, "inline"
    await bot.say("/sc on", PLAYER, GROUP)
    bot.script(LONG + trailer({"_凶手": "管家"}), LONG, LONG)
    await bot.say("推门", PLAYER, GROUP, to_bot=True)
    await bot.say("/sc whisper 我偷走钥匙", PLAYER)
    await bot.say("上楼", PLAYER, GROUP, to_bot=True)
    assert "偷走钥匙" in bot.prompt and "管家" in bot.prompt
    told = [await bot.say(f"/sc {w}", PLAYER, GROUP) for w in ("story", "recap", "export html")]
    shown = "".join([*told, side_calls(bot)[-1].text, bot.host.files[0].data.decode()])
    assert "上楼" in shown and "钥匙" not in shown and "管家" not in shown
