"""A newcomer's first messages, in a fresh MaiBot that has no operators."""

import re

import pytest

from support import ROOT, SHARED
from support.maibot_rig import DEFAULT_REPLY, USER_ID, _merge_toml
from support.phone import fits_a_phone
from support.qq import QqClient, QqRig

COMMUNITY_PRESET = SHARED / "corpus" / "presets" / "zh-01.json"
PRESET = COMMUNITY_PRESET if COMMUNITY_PRESET.exists() else ROOT / "presets" / "default.zh.json"
WHERE = "权限 → 管理员"


class FreshRig(QqRig):
    def _create_instance(self, model_port):
        super()._create_instance(model_port)
        _merge_toml(self.directory / "config/bot_config.toml", {"plugin": {"permission": []}})


@pytest.fixture
def rig():
    with QqClient() as client, FreshRig(client, ROOT) as rig:
        yield rig


def answer_to(rig, text):
    """On a busy machine, word of the download may come first."""
    start = len(rig.sent)
    rig.deliver(text, user=USER_ID)
    assert rig._wait(lambda: any("正在下载" not in s.text for s in rig.sent[start:]), 60)
    assert fits_a_phone(rig.sent[-1].text)
    return rig.sent[-1].text


def test_each_answer_names_the_next_step_up_to_the_first_turn(rig):
    rig.upload("晚风.json", PRESET.read_bytes(), user=USER_ID, expect=0)
    refusal = answer_to(rig, "/sc 导入")
    assert USER_ID in refusal and WHERE in refusal

    _merge_toml(rig.plugin_dir / "config.toml", {"access": {"operators": [USER_ID]}})
    attempts = (answer_to(rig, "/sc 导入") for _ in range(40))  # MaiBot takes a moment to reload.
    answer = next(answer for answer in attempts if WHERE not in answer)
    assert "已导入「晚风」" in answer

    for next_step in (r"/sc 用 \d+", "/sc 开"):
        answer = answer_to(rig, re.search(next_step, answer)[0])
    assert answer_to(rig, "推开门") == DEFAULT_REPLY
