"""Pictures drawn by the real host's browser, and `doctor` and banned words there."""

import io
import json
import shutil

import pytest
from PIL import Image

from maibot_scene.hosts.maibot.pictures import SCALE, WIDTH
from support import ROOT
from support.maibot_rig import Reply, Rig, _merge_toml
from support.qq import QqClient

BROWSERS = ("chromium", "chromium-browser", "google-chrome", "microsoft-edge")
needs_browser = pytest.mark.skipif(not any(map(shutil.which, BROWSERS)), reason="no browser")
GREEN = (0, 200, 0)


class PatientRig(Rig):
    """On a busy test machine a render takes longer than a chat is made to wait."""

    def _install_plugin(self):
        super()._install_plugin()
        with (self.plugin_dir / "hosts/maibot/pictures.py").open("a", encoding="utf-8") as source:
            source.write("WAIT_SECONDS = CHECK_SECONDS\n")


@pytest.fixture(scope="module")
def rig():
    with PatientRig(ROOT) as rig:
        rig.say("/sc on")
        yield rig


def doctor(rig):
    start = len(rig.sent)
    rig.send("/sc 体检")
    assert rig._wait(lambda: any("数据库" in sent.text for sent in rig.sent[start:]), 120)
    return rig.sent[-1].text


def more(rig, css="", body=""):
    style = f"<style>.hud{{background:rgb{GREEN};height:90px}}{css}</style>"
    rig.script(
        f'雨停了。\n<details class="x">{style}<div class="hud">心情：晴{body}</div></details>'
    )
    assert "雨停了。" in rig.say("看天")[0]
    return rig.say("/sc 更多", timeout=60)


def picture(rig):
    return Image.open(io.BytesIO(rig.images[-1])).convert("RGB")


def green_share(image):
    colours = {colour: count for count, colour in image.getcolors(2**24)}
    return colours.get(GREEN, 0) / (image.width * image.height)


def test_doctor_names_what_is_broken_and_how_to_mend_it(rig):
    rig.script(Reply("bad key", status=401))
    report = doctor(rig)
    assert "✗ 正文任务 replyer：密钥" in report and "✓ 辅助任务 planner：mock-planner" in report
    assert "✗ QQ 适配器" in report


@needs_browser
def test_a_panel_keeps_its_look_runs_nothing_and_fetches_nothing(rig):
    with QqClient() as server:
        css = f"@import url({server.url}/css);.x{{background:url({server.url}/back)}}"
        body = f'<img src="{server.url}/img"><script>document.body.remove()</script>'
        assert more(rig, css, body) == ["[image]"]
        assert not server.requested
    assert picture(rig).width == WIDTH * SCALE and green_share(picture(rig)) > 0.2


@needs_browser
def test_a_panel_that_fades_in_or_restyles_the_page_still_fits(rig):
    css = (
        "html,body,#sc-page{width:9000px!important;height:90000px!important;display:none}"
        ".hud{opacity:0;animation:in 60s 60s forwards}@keyframes in{to{opacity:1}}"
    )
    assert more(rig, css) == ["[image]"]
    assert picture(rig).width == WIDTH * SCALE and green_share(picture(rig)) > 0.2


@needs_browser
def test_a_panel_too_tall_goes_as_text(rig):
    assert "心情：晴" in more(rig, ".hud{height:90000px}")[0]


@needs_browser
def test_a_long_list_and_the_prompt_are_pictures(rig, imports):
    entries = {
        n: {"uid": n, "key": ["雾"], "comment": f"地点{n}", "content": "雾"} for n in range(1, 41)
    }
    (imports / "小镇.json").write_text(json.dumps({"entries": entries}), "utf-8")
    rig.say("/sc 导入 小镇.json")
    rig.say("/sc lore on 小镇")
    assert rig.say("/sc lore entries", timeout=60) == ["[image]"]
    assert "地点33" in rig.say("/sc lore toggle 33")[0]
    rig.say("看天")
    assert rig.say("/sc prompt", timeout=60) == ["[image]"]


def test_edits_to_maibots_settings_hold_at_once(rig):
    changes = {
        "message_receive": {"ban_words": ["榴莲"]},
        "plugin_runtime": {"render": {"enabled": False}},
    }
    _merge_toml(rig.directory / "config" / "bot_config.toml", changes)
    echoed = (rig.say("/sc 榴莲")[0] for _ in range(40))  # MaiBot takes a moment to reload.
    assert any("**" in answer for answer in echoed)
    assert "✗ 画不了图片" in doctor(rig)
    rig.script("桌上有榴莲。")
    assert rig.say("看桌子") == ["桌上有**。"]
    assert "心情：晴" in more(rig)[0]
