"""With default settings: what MaiBot keeps of a story, and a settings file saved by Notepad."""

import json
import sqlite3
import time
from contextlib import closing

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
    assert holders(rig, "PERIWINKLE", "MARIGOLD") == []


def test_the_bot_is_one_person_in_and_out_of_a_scene(rig):
    player, group = "20032", "30032"
    ordinary_prompt(rig, "我明天要去看 LIGHTHOUSE。", player)
    with closing(sqlite3.connect(rig.directory / "data" / "MaiBot.db")) as db, db:
        sql = "UPDATE person_info SET memory_points = ? WHERE user_id = ?"
        assert db.execute(sql, (json.dumps(["爱好:会吹 OCARINA:1.0"]), player)).rowcount == 1

    rig.script("FOXGLOVE opens.", "FOXGLOVE goes on.\n\n" + filler(600))
    rig.say("/sc new", player, expect=2)
    assert "LIGHTHOUSE" in rig.prompt and "> 会吹 OCARINA\n" in rig.prompt
    rig.say("SNAPDRAGON", player)
    rig.script("两人找到了 ASTROLABE。", task="planner")
    before = len(rig.llm_requests)
    assert len(rig.say("/sc off", player, settle=3)) == 1
    (summing_up,) = rig.llm_requests[before:]
    assert "SNAPDRAGON" in str(summing_up["messages"])
    assert holders(rig, "ASTROLABE") == []

    prompt = ordinary_prompt(rig, "刚才好玩吗？", player)
    assert "两人找到了 ASTROLABE。" in prompt and "虚构" in prompt
    assert "ASTROLABE" not in ordinary_prompt(rig, "大家聊聊 REGATTA", player, group)
    rig.say("/sc new", player, group, expect=2)
    assert "REGATTA" in rig.prompt
    assert "LIGHTHOUSE" not in rig.prompt and "OCARINA" not in rig.prompt
    assert holders(rig, "FOXGLOVE", "SNAPDRAGON") == []
    assert [path for path in holders(rig, "ASTROLABE") if not path.startswith("logs/")] == []
    assert "out of reach" not in rig.log()


def ordinary_prompt(rig, text, user, group=None):
    def prompts():
        planned = (r["messages"] for r in rig.llm_requests if r["model"] == "mock-planner")
        return [p for each in planned if text in (p := json.dumps(each, ensure_ascii=False))]

    rig.send(text, user, group, at_bot=bool(group))
    assert rig._wait(lambda: bool(prompts()), 60)
    return prompts()[0]


def holders(rig, *words):
    """MaiBot's own files that have one of the words."""
    ours = rig.directory / "data" / "plugins" / "maibot-scene.scene"
    return [
        path.relative_to(rig.directory).as_posix()
        for path in rig.directory.rglob("*")
        if path.is_file() and path.parent not in (ours, ours / "backups")
        if not path.is_relative_to(rig.plugin_dir)
        if any(word.encode() in path.read_bytes() for word in words)
    ]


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
