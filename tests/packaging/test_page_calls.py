"""The calls behind the WebUI's pages, without a browser. `tests/host/test_pages.py` has one."""

import json
import re

import pytest

from maibot_scene.messages import catalog
from maibot_scene.scene.ports import Completion
from maibot_scene.settings import ModelPrice
from maibot_scene.tavern.files import MAX_FILE_BYTES
from support import ROOT, SHARED, needs_shared
from support.bot import give, play, trailer
from support.cardfiles import card, world_info
from support.filler import filler
from support.pages import change, read, upload
from support.presets import evening_breeze

BAKER = card(description="小镇的面包师")
BOOK = world_info({"constant": True, "content": "灯塔每晚八点亮灯。"})


def names(found):
    return [row["name"] for row in found["rows"]]


async def latest_turn(bot):
    return (await read(bot, "turns"))["rows"][0]["id"]


def test_the_script_has_all_its_words_and_parses_no_text_as_html():
    script = (ROOT / "hosts/webui/pages.html").read_text("utf-8")
    assert set(re.findall(r"\bwords\.(\w+)", script)) <= set(catalog("webui"))
    assert not re.search(r"(inner|outer|Adjacent|set)HTML|document\.write|https?:", script)


async def test_files_can_be_imported_before_any_chat_and_chosen_for_one_chat_only(bot):
    for name, raw in (("阿栗.json", BAKER), ("小镇.json", BOOK)):
        assert "已导入" in (await upload(bot, name, raw))["answer"]
    assert (await read(bot, "chat"))["id"] == 0

    await bot.say("/sc on")
    await bot.say("/sc on", user="20002")
    assert "question" in await change(bot, "use_card", scene=1, item=1)
    assert (await read(bot, "setup", scene=1))["card"] == []
    await change(bot, "use_card", scene=1, item=1, sure=True)
    for on in (True, False):
        await change(bot, "use_lorebook", scene=1, item=2, on=on)
        await bot.say("你好")
        assert "面包师" in bot.prompt
        assert ("八点亮灯" in bot.prompt) == on
    await bot.say("你好", user="20002")
    assert "面包师" not in bot.prompt


async def test_the_chat_is_the_one_chosen_last_and_never_a_guess(bot):
    for user in ("20001", "20002"):
        await bot.say("/sc on", user=user, name="小明")
    assert (await read(bot, "chat"))["id"] == 0
    await read(bot, "chat", scene=1)
    await bot.say("你好", user="20002")
    assert (await read(bot, "chat"))["name"] == "私聊 小明 (20001)"
    assert (await read(bot, "chat", scene=99))["id"] == 0
    assert names(await read(bot, "chats", search={"words": "小明 ２０００２"})) == [
        "私聊 小明 (20002)"
    ]


async def test_a_long_list_is_sorted_and_paged_to_its_end(bot):
    for n in range(35):
        await upload(bot, f"{n}.json", card(f"角色{n:02}", description=f"第 {n} 位"))
    last = await read(bot, "items", kind="card", search={"order": "name", "page": 9})
    assert (last["page"], last["total"]) == (2, 35)
    assert names(last) == [f"角色{n}" for n in range(30, 35)]


@pytest.mark.parametrize(
    ("piece", "cause"),
    [
        pytest.param({"size": MAX_FILE_BYTES + 1}, "上限", id="too-big"),
        pytest.param({"size": 99, "offset": 50}, "打断", id="no-first-piece"),
        pytest.param({"size": 0}, "空的", id="empty"),
    ],
)
async def test_a_bad_upload_names_its_cause(bot, piece, cause):
    assert cause in (await upload(bot, "晚风.json", b"", **piece))["error"]


async def test_a_picture_with_no_card_gets_no_advice_about_qq(bot):
    error = (await upload(bot, "图.png", (ROOT / "docs/webui.png").read_bytes()))["error"]
    assert "没有角色卡" in error and "QQ" not in error


@pytest.mark.parametrize("stale", [{"scene": 99}, {"preset": 99}, {"key": "gone"}])
async def test_a_stale_page_changes_nothing(bot, stale):
    await bot.say("/sc on")
    before = await read(bot, "setup", scene=1)
    choice = {"scene": 1, "preset": 0, "key": "style-cozy"}
    assert "error" in await read(bot, "use_preset", **choice)
    assert "error" in await change(bot, "use_preset", **choice | stale)
    assert await read(bot, "setup", scene=1) == before
    await change(bot, "use_preset", **choice)
    assert await read(bot, "setup", scene=1) != before


async def test_what_is_typed_into_a_box_is_never_a_command_word(bot):
    await bot.say("/sc on")
    await change(bot, "set_note", scene=1, text="默认")
    await change(bot, "edit_entry", scene=1, preset=0, key="style-cozy", text="重置")
    assert (await read(bot, "setup", scene=1))["note"] == "默认"
    assert (await read(bot, "entry", scene=1, preset=0, key="style-cozy"))["text"] == "重置"


async def test_a_card_that_changed_meanwhile_is_not_overwritten(bot):
    await upload(bot, "阿栗.json", BAKER)
    shown = {"item": 1, "version": (await read(bot, "item", item=1))["version"]}
    await change(bot, "set_field", **shown, field="description", text="邮差")
    assert "error" in await change(bot, "set_field", **shown, field="description", text="船长")
    assert (await read(bot, "field", item=1, field="description"))["text"] == "邮差"
    await change(bot, "take_back", item=1, sure=True)
    assert (await read(bot, "field", item=1, field="description"))["text"] == "小镇的面包师"


async def test_a_story_is_read_by_pages_with_the_secrets_so_far(bot):
    await play(bot, "/sc on", *(f"第 {n} 步" for n in range(1, 9)))
    bot.script("灯灭了。" + trailer({"_凶手": "管家"}))
    await bot.say("回头")
    await bot.say("/sc on", user="20002")
    story = (await read(bot, "stories", scene=1))["rows"][0]["id"]
    first, last = [await read(bot, "story", scene=1, story=story, turn=n) for n in (0, 9)]
    assert [turn["depth"] for turn in first["turns"] + last["turns"]] == list(range(10))
    assert (first["secrets"], last["secrets"]) == ([], ["_凶手：管家"])
    assert "error" in await read(bot, "story", scene=2, story=story)


async def test_left_out_has_lore_history_and_skipped_entries_with_reasons(bot):
    sizes = {"小巷": 900, "大海": 2000}
    book = world_info(*({"comment": k, "key": ["灯"], "content": k * n} for k, n in sizes.items()))
    await give(bot, 晚风=evening_breeze(), 小镇=book)
    bot.settings.prompt.context_tokens = 4000
    bot.script(*(filler(500 + n) for n in range(12)))
    await play(bot, "/sc use 晚风", "/sc lore on 小镇", "/sc on", *["点灯"] * 12)
    lost = await read(bot, "blocks", turn=await latest_turn(bot), kind="lost")
    reasons = {row["name"]: row["notes"][-1] for row in lost["rows"]}
    assert names(lost)[:2] == ["大海", "小巷"] and "额度" in reasons["大海"]
    assert "布局" in reasons["结尾"] and "之前的历史" in lost["hints"][0]

    await bot.say("/sc preset toggle 写作指南 off")
    lost = await read(bot, "blocks", turn=await latest_turn(bot), kind="lost")
    assert "结尾" not in names(lost) and "调整过" in lost["hints"][-1]


async def test_the_largest_block_comes_first_even_within_the_history(bot):
    bot.script("雨声很长" + filler(2000))
    await play(bot, "/sc on", "走", "走", "/sc retry")
    sent = await read(bot, "blocks", turn=await latest_turn(bot), kind="sent")
    assert names(sent)[0].startswith("雨声很长")
    takes = [name.split(" · ")[1] for name in names(await read(bot, "turns"))[:2]]
    assert takes == ["第 2 版", "第 1 版"]


async def test_cost_is_sorted_by_money_with_whole_names_and_small_sums(bot):
    lite, pro = "gemini-2.5-flash-lite", "gemini-2.5-pro"
    prices = {lite: 0.01, pro: 22, "gemnii": 1}
    bot.settings.models.prices = [ModelPrice(model=k, input=n) for k, n in prices.items()]
    bot.script(Completion("好", lite, 1000, 1), Completion("好", pro, 100, 1))
    await play(bot, "/sc on", "走", "走")
    rows = (await read(bot, "spenders", days=7, by="model"))["rows"]
    assert [(row["name"], row["value"]) for row in rows] == [(pro, "¥0.0022"), (lite, "<¥0.0001")]
    assert names(await read(bot, "spenders", days=7, by="player")) == ["玩家10001 (10001)"]
    usage = await read(bot, "usage", days=7)
    assert [bar["share"] for bar in usage["bars"]] == [0] * 6 + [1]
    assert "gemnii" in usage["hints"][0]


@needs_shared
async def test_every_real_preset_fits_in_one_answer_and_shows_no_secret(bot):
    for path in sorted((SHARED / "corpus/presets").glob("*.json")):
        asked = {"preset": (await upload(bot, path.name, path.read_bytes()))["preset"]}
        found = await read(bot, "entries", **asked, kind="switch")
        assert found["rows"], path.name
        assert len(json.dumps(found, ensure_ascii=False).encode()) < 512 * 1024
        search = {"words": "SECRET-PLACEHOLDER"}
        assert not (await read(bot, "entries", **asked, kind="switch", search=search))["rows"]
