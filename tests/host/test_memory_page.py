"""A summary is corrected on the story page, in the real WebUI and a real browser."""

import json
import os

from playwright.sync_api import expect

from support import ROOT
from support.webui import WebRig, logged_in

PLUGIN_ID = json.loads((ROOT / "_manifest.json").read_text("utf-8"))["id"]
SUMMARY = "第 0–2 轮摘要"
CONFIG = {"prompt": {"context_tokens": 3000, "reply_cap": 300}, "memory": {"summary_turns": 3}}


def test_edit_a_summary_and_have_it_rewritten():
    with WebRig(ROOT, plugin_config=CONFIG) as rig, logged_in(rig) as context:
        rig.say("/sc on")
        for _ in range(14):
            rig.script("雨落在屋檐上，街上没有行人。" * 20)
            rig.say("继续", settle=0)
        rig.say("/sc memory add 阿栗怕黑")
        tab = context.new_page()
        tab.set_viewport_size({"width": 390, "height": 844})
        tab.goto(f"/extensions/{PLUGIN_ID}/stories")
        page = tab.frame_locator("iframe")
        for name in ("当前", "记忆", SUMMARY):
            page.get_by_role("button", name=name).first.click()
        box = page.get_by_role("textbox", name=SUMMARY)
        box.fill("阿栗丢了钥匙。<img src=x>")
        page.get_by_role("button", name="保存", exact=True).click()
        expect(page.get_by_role("button", name="阿栗丢了钥匙。<img")).to_be_visible(timeout=30_000)
        assert "阿栗丢了钥匙" in "".join(rig.say("/sc memory"))

        rig.script("阿栗找到了哨子。", task="planner")
        page.get_by_role("textbox", name="给模型的意见").fill("写上哨子")
        page.get_by_role("button", name="让模型重写").click()
        expect(box).to_have_value("阿栗找到了哨子。", timeout=30_000)
        assert "写上哨子" in str(rig.llm_requests)
        assert page.locator("html").evaluate("(e) => e.scrollWidth <= e.clientWidth")
        if folder := os.environ.get("PAGE_SHOTS"):
            tab.screenshot(path=f"{folder}/memory-390.png", animations="disabled")
