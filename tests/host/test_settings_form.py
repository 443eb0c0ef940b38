"""Wrong settings in the real MaiBot: from its form in a real browser, and from the file."""

import json
import tomllib

import pytest
from playwright.sync_api import expect

from maibot_scene.settings.sections import describe
from support import ROOT
from support.webui import WebRig, logged_in

PLUGIN_ID = json.loads((ROOT / "_manifest.json").read_text("utf-8"))["id"]
CONFIG = f"/api/webui/plugins/config/{PLUGIN_ID}"


@pytest.fixture(scope="module")
def rig():
    with WebRig(ROOT, {"prompt": {"context_tokens": 32000}}) as rig:
        yield rig


def test_the_form_reads_what_is_meant_and_refuses_the_rest(rig):
    def saved():
        return tomllib.loads((rig.plugin_dir / "config.toml").read_text("utf-8"))

    with logged_in(rig) as browser:
        meant = {"play": {"utc_offset": "+8"}, "access": {"operators": ["30002, 30003"]}}
        assert browser.request.put(CONFIG, data={"config": meant}).ok
        before = saved()
        assert before["play"]["utc_offset"] == "+08:00"
        assert before["access"]["operators"] == ["30002", "30003"]
        for wrong in ({"prompt": {"context_tokens": 800}}, {"limits": {"bot_tokens_per_day": -1}}):
            answer = browser.request.put(CONFIG, data={"config": wrong})
            assert answer.status == 400 and "没有保存" in answer.json()["detail"]

        tab = browser.new_page()
        tab.goto(f"/plugin-config?plugin={PLUGIN_ID}")
        field = tab.get_by_text(describe("utc_offset", "zh")[1]).locator("..")
        field.get_by_role("textbox").fill("北京")
        tab.get_by_role("button", name="保存").click()
        expect(tab.get_by_text("这样的时差").first).to_be_visible(timeout=30_000)
    assert saved() == before
    assert "没有保存" in rig.log()


def test_a_wrong_edit_leaves_the_earlier_value_even_after_a_restart(rig):
    path = rig.plugin_dir / "config.toml"
    path.write_text(path.read_text("utf-8").replace("= 32000", "= 800"), "utf-8")
    rig.restart()
    assert "仍用 32000" in "".join(rig.say("/sc doctor", settle=5))
    assert "仍用 32000" in rig.log()
