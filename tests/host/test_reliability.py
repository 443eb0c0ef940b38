import sqlite3
import time
from contextlib import closing

import pytest

from support import ROOT
from support.crowd import NO_RATE_LIMITS, PATIENCE_SECONDS, play_at_once
from support.echo import EchoRig
from support.kills import kill_host
from support.maibot_rig import _merge_toml

PATIENTLY = {"timeout": PATIENCE_SECONDS}


@pytest.fixture(scope="module")
def rig():
    with EchoRig(ROOT, NO_RATE_LIMITS) as rig:
        yield rig


def is_loaded(rig):
    rig._loaded = None
    rig._tell_adapter({})
    rig._wait(lambda: rig._loaded is not None, PATIENCE_SECONDS)
    return rig._manifest["id"] in rig._loaded


def set_enabled(rig, enabled):
    _merge_toml(rig.plugin_dir / "config.toml", {"plugin": {"enabled": enabled}})
    deadline = time.monotonic() + PATIENCE_SECONDS
    # The host lists a plugin a moment before it passes messages to its hook.
    while not (rig.say("/sc status", "20019", timeout=2) if enabled else not is_loaded(rig)):
        assert time.monotonic() < deadline
        time.sleep(0.2)


def test_disabling_the_plugin_gives_up_a_turn_that_retry_then_answers(rig, monkeypatch):
    asked = []
    monkeypatch.setattr(rig, "on_request", asked.append)
    rig.say("/sc on", "20011", **PATIENTLY)
    with monkeypatch.context() as slow:
        slow.setattr(rig, "delay", (100, 100))
        rig.send("move-20011-0", "20011")
        assert rig._wait(lambda: asked, PATIENCE_SECONDS)
        set_enabled(rig, False)
    assert not (rig.data_dir / "scene.db-wal").exists()  # The database was closed.
    set_enabled(rig, True)
    (answer,) = rig.say("/sc retry", "20011", **PATIENTLY)
    assert "move-20011-0" in answer and len(asked) == 2


def test_a_database_from_a_newer_version_is_explained_until_it_is_mended(rig):
    def shift_version(by):
        with closing(sqlite3.connect(rig.data_dir / "scene.db")) as db:
            (version,) = db.execute("PRAGMA user_version").fetchone()
            db.execute(f"PRAGMA user_version = {version + by}")

    rig.say("/sc on", "20012", **PATIENTLY)
    set_enabled(rig, False)
    shift_version(100)
    set_enabled(rig, True)
    assert "更新版本" in rig.say("推开门", "20012", **PATIENTLY)[0]
    assert "推开门" not in rig.log()  # MaiBot logs the messages that it takes.
    shift_version(-100)
    assert "move-20012-0" in rig.say("move-20012-0", "20012", **PATIENTLY)[0]


def test_a_kill_loses_nothing(rig):
    assert kill_host(rig, kills=1, seed=0)["replies"]


def test_chats_at_once_against_a_failing_model_get_each_reply_once_and_in_order(rig):
    rig.failures = 0.2
    faults, calls, _ = play_at_once(rig, chats=10, turns=4)
    assert not +faults and calls > 40
