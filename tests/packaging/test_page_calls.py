"""The calls behind the WebUI's pages, without a browser. `tests/host/test_pages.py` has one."""

import json
from base64 import b64encode

import pytest

from maibot_scene.tavern.files import MAX_FILE_BYTES
from support import SHARED, needs_shared

CARD = {"spec": "chara_card_v2", "data": {"name": "阿栗", "description": "小镇的面包师"}}
BOOK = {"entries": {"0": {"uid": 0, "constant": True, "content": "灯塔每晚八点亮灯。"}}}


@pytest.fixture
def pages(bot):
    return bot.app.pages


async def upload(pages, name, data, **piece):
    piece = {"size": len(data), "offset": 0, **piece}
    return await pages.call("import", name=name, data=b64encode(data).decode(), **piece)


async def test_files_can_be_imported_before_any_chat_and_chosen_for_one_chat_only(bot, pages):
    for name, raw in (("阿栗.json", CARD), ("小镇.json", BOOK)):
        assert "已导入" in (await upload(pages, name, json.dumps(raw).encode()))["report"][0]
    assert (await pages.call("library"))["scene"] is None

    await bot.say("/sc on", user="20002")
    await bot.say("/sc on")
    view = await pages.call("library")
    here = {"scene": view["scene"], "preset": view["preset"]}
    card, book = str(view["cards"][1]["id"]), str(view["lorebooks"][0]["id"])
    await pages.call("choose", **here, kind="card", key=card, on=True)
    for on in (True, False):
        await pages.call("choose", **here, kind="lorebook", key=book, on=on)
        await bot.say("你好")
        assert "面包师" in bot.prompt
        assert ("八点亮灯" in bot.prompt) == on
    await bot.say("你好", user="20002")
    assert "面包师" not in bot.prompt


@pytest.mark.parametrize(
    ("piece", "cause"),
    [
        pytest.param({"size": MAX_FILE_BYTES + 1}, "上限", id="too-big"),
        pytest.param({"size": 99, "offset": 50}, "打断", id="no-first-piece"),
        pytest.param({"size": 0}, "空的", id="empty"),
    ],
)
async def test_a_bad_upload_names_its_cause(pages, piece, cause):
    assert cause in (await upload(pages, "晚风.json", b"", **piece))["error"]


@pytest.mark.parametrize("stale", [{"scene": 99}, {"preset": 99}, {"key": "gone"}])
async def test_a_stale_page_changes_nothing(bot, pages, stale):
    await bot.say("/sc on")
    before = await pages.call("library")
    choice = {"scene": before["scene"], "preset": 0, "kind": "style", "key": "style-cozy"}
    assert "刷新" in (await pages.call("choose", **choice | stale, on=True))["error"]
    assert await pages.call("library") == before


@needs_shared
async def test_every_real_preset_fits_in_one_answer_and_shows_no_secret(pages):
    for path in sorted((SHARED / "corpus/presets").glob("*.json")):
        preset = (await upload(pages, path.name, path.read_bytes()))["preset"]
        view = await pages.call("library", preset=preset)
        text = json.dumps(view, ensure_ascii=False)
        assert view["switches"], path.name
        assert len(text.encode()) < 512 * 1024
        assert "SECRET-PLACEHOLDER" not in text
