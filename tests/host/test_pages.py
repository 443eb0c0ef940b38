"""Our pages and the settings form, in the real WebUI and a real browser.

With PAGE_SHOTS naming a folder, each view is photographed there at both widths.
"""

import io
import json
import os
import re
import tomllib
import zipfile
from contextlib import contextmanager

import pytest
from playwright.sync_api import expect

from maibot_scene.settings.sections import describe
from support import ROOT
from support.cardfiles import card, world_info
from support.webui import WebRig, logged_in

PLUGIN_ID = json.loads((ROOT / "_manifest.json").read_text("utf-8"))["id"]
PHONE, DESKTOP = {"width": 390, "height": 844}, {"width": 1280, "height": 800}
CALLS = re.compile(r"/(queries/read|actions/change)$")
MARKUP = "<img src=x onerror=alert(1)>"
ENTRIES = {
    "main": ("主提示", "讲一个故事。", True),
    "cold": ("文风·冷峻", "句子像冰碴。", True),
    "soft": ("文风·绵软", "句子像棉花。", False),
    **{f"rule{n}": (f"细则 {n}", f"第 {n} 条细则。", False) for n in range(200)},
    "rain": ("雨天", f"总是在下雨。{MARKUP}", False),
    "markup": (MARKUP, "雨停了。", False),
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
        tab = context.new_page()
        tab.set_viewport_size(PHONE)
        yield tab


def visit(tab, page, chat=None):
    tab.goto(f"/extensions/{PLUGIN_ID}/{page}")
    frame = tab.frame_locator("iframe")
    if chat:
        choose_chat(frame, chat)
    return frame


def press(page, name, role="button"):
    page.get_by_role(role, name=name).first.click()


def choose_chat(page, number):
    page.locator("#chat").click()
    page.get_by_role("region", name="选一个聊天").get_by_role("button", name=number).click()
    expect(page.locator("#chat")).to_contain_text(number)


def upload(page, **contents):
    files = [
        {"name": f"{name}.json", "mimeType": "application/json", "buffer": data.encode()}
        for name, data in contents.items()
    ]
    page.locator("input[type=file]").set_input_files(files)


def write(page, label, text):
    page.get_by_role("textbox", name=label, exact=True).fill(text)
    page.get_by_role("button", name="保存", exact=True).click()
    expect(page.get_by_text("还没保存").locator("visible=true")).to_have_count(0)


def check_looks(tab, name):
    """Nothing is wider than the screen, too small for a finger, covered, or run as markup."""
    page = tab.frame_locator("iframe")
    for size in (DESKTOP, PHONE):
        tab.set_viewport_size(size)
        folder = os.environ.get("PAGE_SHOTS")
        path = folder and f"{folder}/{name}-{size['width']}.png"
        tab.screenshot(path=path, animations="disabled")  # It also waits for the new layout.
        assert page.locator("html").evaluate("(e) => e.scrollWidth <= e.clientWidth")
    bar = tab.get_by_role("link", name="首页").or_(tab.get_by_role("button", name="首页"))
    for notice in page.locator(".notice").all():
        box = notice.bounding_box()
        assert box["y"] + box["height"] < bar.locator("visible=true").last.bounding_box()["y"]
    controls = page.locator(":is(button, input, select):visible")
    assert min(controls.evaluate_all("(all) => all.map((e) => e.offsetHeight)")) >= 44
    expect(page.locator("main")).not_to_contain_text(re.compile(r"undefined|\[object|false"))
    expect(page.locator("img")).to_have_count(0)


@contextmanager
def intercepted(tab, handle, call=""):
    """The route is left in place: taking it away races with the calls in flight."""

    def on_call(route):
        is_meant = is_on and f'"call":"{call}' in route.request.post_data
        handle(route) if is_meant else route.fallback()

    is_on = True
    tab.route(CALLS, on_call)
    try:
        yield
    finally:
        is_on = False


def network_down(tab):
    return intercepted(tab, lambda route: route.abort())


def test_import_find_a_switch_edit_it_and_play(rig, tab):
    rig.say("/sc on", user="20001")
    page = visit(tab, "library", "20001")
    upload(page, 坏='{\n"prompts": [,]}', 晚风=json.dumps(PRESET))
    expect(page.get_by_role("radio", name="文风·冷峻")).to_be_checked()
    expect(page.get_by_role("alert")).to_contain_text(re.compile("坏.json.*第 2 行"))
    check_looks(tab, "imported")
    page.get_by_role("alert").get_by_role("button", name="关闭").click()
    expect(page.get_by_role("alert")).to_have_count(0)
    page.get_by_role("status").get_by_role("button", name="关闭").click()

    press(page, "文风·冷峻", "radio")  # It is dotted already, in a preset that is not in use.
    expect(page.get_by_text("这个聊天在用")).to_be_visible()
    press(page, "文风·绵软", "radio")
    expect(page.get_by_role("radio", name="文风·冷峻")).not_to_be_checked()
    press(page, "开关")
    expect(page.get_by_role("checkbox")).to_have_count(30)
    page.get_by_role("searchbox").fill("雨")
    expect(page.get_by_role("checkbox")).to_have_count(2)
    press(page, "雨天")
    page.get_by_role("textbox").fill("总是在下小雨。")
    press(page, "雨天", "checkbox")
    expect(page.get_by_role("checkbox", name="雨天")).to_be_checked()
    expect(page.get_by_role("textbox")).to_have_value("总是在下小雨。")
    check_looks(tab, "switches")
    write(page, "正文", "总是在下小雨。")
    press(page, "布局与保存")
    write(page, "存给别的聊天用", "雨夜")
    expect(page.get_by_text("和存下的一样")).to_be_visible()
    check_looks(tab, "layout")
    press(page, "别的预设")
    expect(page.get_by_role("radio", name="雨夜")).to_be_checked()
    check_looks(tab, "presets")

    rig.say("推开门", user="20001")
    assert "句子像棉花。" in rig.prompt and "总是在下小雨。" in rig.prompt
    assert "句子像冰碴。" not in rig.prompt


def test_set_up_a_chat_and_correct_its_card_then_read_the_story(rig, tab):
    rig.say("/sc on", user="20004")
    page = visit(tab, "library", "20004")
    write(page, "回复字数", "300")
    write(page, "作者注释", "天快黑了")
    press(page, "第二人称")
    expect(page.get_by_role("button", name="第二人称")).to_have_attribute("aria-pressed", "true")
    check_looks(tab, "setup")
    upload(page, 阿栗=json.dumps(card(description="黑发的面包师", first_mes="早，面包刚出炉。")))
    upload(page, 小镇=json.dumps(world_info({"constant": True, "content": "镇上有雾。"})))
    press(page, "世界书", "tab")
    press(page, "小镇", "checkbox")
    expect(page.get_by_role("checkbox", name="小镇")).to_be_checked()
    press(page, "角色卡", "tab")
    press(page, "阿栗", "radio")
    press(page, "确定")
    expect(page.get_by_role("radio", name="阿栗")).to_be_checked()
    check_looks(tab, "cards")
    press(page, "阿栗")
    press(page, "描述")
    write(page, "描述", "银发的面包师")
    check_looks(tab, "card")
    press(page, "自带的世界书")
    press(page, "添加一条")
    page.get_by_role("textbox", name="关键词").fill("灯塔")
    write(page, "新条目的内容", "八点亮灯。")
    press(page, "灯塔")
    write(page, "内容", "九点亮灯。")
    check_looks(tab, "lore")
    press(page, "添加一条")
    write(page, "新条目的内容", "写错的一条。")
    press(page, "写错的一条")
    page.get_by_role("button", name="删除这一条").nth(1).click()
    expect(page.get_by_role("status")).to_contain_text("写错的一条")
    press(page, "确定")
    expect(page.get_by_role("button", name="写错的一条")).to_have_count(0)

    rig.say(f"去灯塔{MARKUP}", user="20004")
    assert all(text in rig.prompt for text in ("银发的面包师", "九点亮灯", "天快黑了", "有雾"))
    for step in range(8):
        rig.say(f"再走 {step} 步", user="20004", settle=0)
    page = visit(tab, "stories")
    press(page, "当前")
    expect(page.locator("article").first).to_contain_text("面包刚出炉")
    expect(page.locator("article").nth(1)).to_contain_text(MARKUP)
    check_looks(tab, "story")
    press(page, "最新")
    expect(page.locator("article").last).to_contain_text("再走 7 步")
    press(page, "提示词")
    expect(page.get_by_role("region", name="没发给模型的")).to_be_visible()


def test_the_page_shows_what_is_stored_for_the_chat_that_it_names(rig, tab):
    for user in ("20005", "20006"):
        rig.say("/sc on", user=user)
    visit(tab, "library", "20005")
    page = visit(tab, "library")
    expect(page.locator("#chat")).to_contain_text("20005")

    press(page, "预设", "tab")
    unticked = page.get_by_role("radio", checked=False).first.get_attribute("aria-label")
    with network_down(tab):
        press(page, unticked, "radio")
        expect(page.get_by_role("button", name="重试")).to_be_visible()
        expect(page.get_by_role("radio", name=unticked)).not_to_be_checked()
        check_looks(tab, "offline")
    press(page, "重试")
    page.locator("#chat").click(delay=1500)  # The page is drawn again under this slow finger.
    expect(page.get_by_role("button", name="20006")).to_be_visible()
    with network_down(tab):
        press(page, "20006")
        expect(page.get_by_role("alert")).to_contain_text("连不上")
    check_looks(tab, "chats")
    press(page, "返回")
    expect(page.locator("#chat")).to_contain_text("20005")

    upload(page, 大部头=json.dumps({**PRESET, "padding": "-" * 3_000_000}))
    choose_chat(page, "20006")
    expect(page.locator("#progress")).to_be_visible()
    expect(page.locator("#progress")).to_have_count(0, timeout=120_000)
    press(page, unticked, "radio")
    expect(page.get_by_role("radio", name=unticked)).to_be_checked()
    expect(page.locator("#chat")).to_contain_text("20006")


def test_a_row_that_is_opened_while_the_page_is_drawn_again_opens(rig, tab):
    rig.say("/sc on", user="20007")
    page = visit(tab, "library", "20007")
    press(page, "预设", "tab")
    press(page, "文风·白描")
    expect(page.get_by_role("textbox")).to_have_count(1)
    held = []  # The open row's text is the last thing that a drawing reads.
    with intercepted(tab, lambda route: held.append(route), "entry"):
        page.get_by_role("radio").last.click()
        for _ in range(300):
            tab.wait_for_timeout(0 if held else 100)
    page.get_by_role("button", name="文风·").last.click()
    held[0].fallback()
    expect(page.get_by_role("radio").last).to_be_checked()
    expect(page.get_by_role("textbox")).to_have_count(2)


def test_two_tabs_each_change_the_chat_that_they_name(rig, tab):
    for user in ("20008", "20009"):
        rig.say("/sc on", user=user)
    page = visit(tab, "library", "20008")
    with tab.context.new_page() as other:
        write(visit(other, "library", "20009"), "作者注释", "起风了")
    write(page, "作者注释", "下雪了")
    expect(page.locator("#chat")).to_contain_text("20008")
    assert "下雪了" in rig.say("/sc note", user="20008")[0]
    assert "起风了" in rig.say("/sc note", user="20009")[0]


def test_a_long_zip_is_followed_to_its_end_and_its_bad_file_stands_out(tab):
    with zipfile.ZipFile(data := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as archive:
        for n in range(900):
            archive.writestr(f"{n}.json", json.dumps(card(f"路人{n}", description=f"第 {n} 位")))
        archive.writestr("坏.json", '{"prompts": [')
    page = visit(tab, "library")
    press(page, "角色卡", "tab")
    file = {"name": "合集.zip", "mimeType": "application/zip", "buffer": data.getvalue()}
    page.locator("input[type=file]").set_input_files(file)
    expect(page.get_by_role("alert")).to_contain_text("坏.json", timeout=180_000)
    expect(page.get_by_role("status")).to_contain_text("900")
    expect(page.get_by_role("radio")).to_have_count(30)
    check_looks(tab, "zip")
    page.get_by_role("searchbox").fill("路人899")
    expect(page.get_by_role("radio")).to_have_count(1)


def test_usage_shows_the_cost_and_a_turns_prompt(rig, tab):
    for line in ("/sc on", MARKUP, "/sc retry"):
        rig.say(line, user="20002")
    page = visit(tab, "usage")
    expect(page.get_by_role("region", name="花在哪里")).to_contain_text("20002")
    expect(page.locator(".chart button")).to_have_count(7)
    check_looks(tab, "cost")
    press(page, "每一轮", "tab")
    expect(page.get_by_role("button", name="第 1 版")).to_be_visible()
    check_looks(tab, "turns")
    press(page, "第 2 版")
    expect(page.get_by_role("region", name="发给模型的每一块")).to_contain_text("文风·白描")
    expect(page.get_by_role("region", name="没发给模型的")).to_contain_text("都发了")
    check_looks(tab, "turn")
    messages = page.get_by_role("region", name="发出的消息")
    messages.get_by_role("button").last.click()
    expect(messages.locator(".text")).to_contain_text(MARKUP)
    expect(page.locator("img")).to_have_count(0)


def test_the_settings_form_makes_an_operator(rig, tab):
    assert "20003" in rig.say("/sc usage", user="20003")[0]
    tab.set_viewport_size(DESKTOP)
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
