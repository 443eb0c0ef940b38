"""With default settings: what MaiBot keeps of a story, and a settings file saved by Notepad."""

import time

import pytest

from support.filler import filler
from support.maibot_rig import Reply

PLAYER = "20031"
CONFIG = '# 设置\r\n[plugin]\r\nconfig_version = "1.0.0"\r\n[limits]\r\ninput_chars = {}\r\n'


def test_a_story_is_in_no_log_and_no_side_call(rig):
    rig.say("你好，我住在杭州，养了一只猫。", PLAYER, expect=0, settle=3)
    assert "养了一只猫" in rig.log()
    rig.say("/sc on", PLAYER)
    rig.script("PERIWINKLE one.", Reply("down", status=400), task="replyer")
    rig.say("MARIGOLD one", PLAYER)
    rig.say("MARIGOLD two", PLAYER)
    rig.script("PERIWINKLE two.", "PERIWINKLE three.\n\n" + filler(6000))
    assert rig.say("/sc retry", PLAYER) == ["PERIWINKLE two."]
    assert rig.say("MARIGOLD three", PLAYER, settle=3)[0].startswith("[forward]")

    assert [r["model"] for r in rig.llm_requests if r["model"] == "mock-utils"] == []
    files = [path for path in rig.directory.rglob("*") if path.is_file()]
    holders = [
        path.relative_to(rig.directory).as_posix()
        for path in files
        if path.parts[-2] != "maibot-scene.scene" and not path.is_relative_to(rig.plugin_dir)
        if any(word in path.read_bytes() for word in (b"PERIWINKLE", b"MARIGOLD"))
    ]
    assert holders == []


def save(rig, encoding, limit):
    (rig.plugin_dir / "config.toml").write_bytes(CONFIG.format(limit).encode(encoding))


@pytest.mark.parametrize(("encoding", "limit"), [("utf-8-sig", 71), ("gbk", 72), ("utf-16", 73)])
def test_play_goes_on_whatever_notepad_saves(rig, encoding, limit):
    rig.say("/sc on", player := f"200{limit}")
    save(rig, encoding, limit)
    deadline = time.monotonic() + 60
    while str(limit) not in rig.say("走" * 100, player, settle=0.5)[0]:
        assert time.monotonic() < deadline
    assert (rig.plugin_dir / "config.toml").read_bytes() == CONFIG.format(limit).encode()


def test_the_host_starts_on_a_file_with_a_mark(rig):
    rig.say("/sc on", "20074")
    rig.kill9()
    save(rig, "utf-8-sig", 74)
    rig.restart()
    assert "74" in rig.say("走" * 100, "20074")[0]
