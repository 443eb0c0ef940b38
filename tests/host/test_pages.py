"""Our pages and the settings form, in the real WebUI and a real browser."""

import json
import tomllib

import pytest
from playwright.sync_api import expect

from maibot_scene.settings import describe
from support import ROOT
from support.webui import WebRig, logged_in

PLUGIN_ID = json.loads((ROOT / "_manifest.json").read_text("utf-8"))["id"]
MARKUP = "<img src=x onerror=alert(1)>"
ENTRIES = {
    "main": ("主提示", "讲一个故事。", True),
    "cold": ("文风·冷峻", "句子像冰碴。", True),
    "soft": ("文风·绵软", "句子像棉花。", False),
    "rain": (MARKUP, f"总是在下雨。{MARKUP}", False),
    "long": ("长附录", "很长的附录。" * 9000, False),  # So that the file goes up in several pieces.
}
PRESET = {
    "prompts": [{"identifier": k, "name": n, "content": c} for k, (n, c, _) in ENTRIES.items()],
    "prompt_order": [
        {
            "character_id": 100001,
            "order": [{"identifier": k, "enabled": on} for k, (_, _, on) in ENTRIES.items()],
        }
    ],
}

expect.set_options(timeout=30_000)


@pytest.fixture(scope="module")
def rig():
    with WebRig(ROOT) as rig:
        yield rig


@pytest.fixture(scope="module")
def tab(rig):
    with logged_in(rig) as context:
        yield context.new_page()


def visit(tab, page):
    tab.goto(f"/extensions/{PLUGIN_ID}/{page}")
    return tab.frame_locator("iframe")


def upload(page, name, data):
    file = {"name": name, "mimeType": "application/json", "buffer": data}
    page.locator("input[type=file]").set_input_files(file)


def test_import_pick_a_style_and_a_switch_then_play(rig, tab):
    rig.say("/sc on")
    page = visit(tab, "library")
    expect(page.get_by_label("文风·白描")).to_be_checked()

    upload(page, "坏.json", b'{\n"prompts": [,]}')
    expect(page.get_by_role("status")).to_contain_text("第 2 行")
    upload(page, "晚风.json", json.dumps(PRESET).encode())
    expect(page.get_by_role("status")).to_contain_text("晚风")
    page.get_by_label("文风·绵软").check()
    expect(page.get_by_label("文风·冷峻")).not_to_be_checked()
    with tab.expect_response("**/queries/library"):
        page.get_by_label(MARKUP).check()
    page.locator("summary", has_text=MARKUP).click()
    expect(page.locator("details[open] pre")).to_have_text(f"总是在下雨。{MARKUP}")
    expect(page.locator("img")).to_have_count(0)

    rig.say("推开门")
    assert "句子像棉花。" in rig.prompt
    assert "总是在下雨。" in rig.prompt
    assert "句子像冰碴。" not in rig.prompt


def test_usage_shows_the_tokens_and_a_turns_blocks(rig, tab):
    rig.say("/sc on", user="20002")
    rig.say(MARKUP, user="20002")
    calls = sum(request["model"] == "mock-replyer" for request in rig.llm_requests)
    page = visit(tab, "usage")
    expect(page.get_by_text(f"{calls}次调用")).to_be_visible()
    blocks = page.locator("table", has_text="按发送顺序")
    expect(blocks).to_contain_text("文风·白描")
    shares = blocks.locator("td:nth-child(3)").all_inner_texts()
    assert sum(map(float, shares)) == pytest.approx(100, abs=1)
    page.locator("summary").last.click()
    expect(page.locator("details[open] pre")).to_contain_text(MARKUP)
    expect(page.locator("img")).to_have_count(0)


def test_the_settings_form_makes_an_operator(rig, tab):
    assert "20003" in rig.say("/sc usage", user="20003")[0]
    tab.goto(f"/plugin-config?plugin={PLUGIN_ID}")
    label, hint = describe("operators", "zh")
    expect(tab.get_by_text(label, exact=True)).to_be_visible()
    field = tab.get_by_text(hint).locator("..")
    field.get_by_role("button", name="添加项目").click()
    field.get_by_role("textbox").fill("20003")
    with tab.expect_response(lambda response: response.request.method == "PUT"):
        tab.get_by_role("button", name="保存").click()

    saved = tomllib.loads((rig.plugin_dir / "config.toml").read_text("utf-8"))
    assert saved["access"]["operators"] == ["20003"]
    answers = (rig.say("/sc usage", user="20003", settle=1)[0] for _ in range(10))
    assert any("token" in answer for answer in answers)
