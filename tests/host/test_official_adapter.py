"""Play in the real host, behind an adapter with the shapes of QQ's official platform."""

import json

import pytest

from support import ROOT
from support.maibot_rig import _merge_toml
from support.qq import OfficialRig

OWNER, HOST_OWNER, PLAYER, STRANGER, GROUP, OTHER_GROUP = (f"{n}A" * 16 for n in range(6))
BOUND_GROUP = "30001"  # The adapter lets an owner put a number in place of an OpenID.
PLUGIN_CONFIG = {
    "play": {"pictures": False},
    "access": {
        "operators": [OWNER],
        "chats": [GROUP, BOUND_GROUP, PLAYER],
        "players": [f"qq:{PLAYER.lower()}"],
    },
}
LINES = [f"第{n}盏灯在第{n * 7}级台阶上亮了。" for n in range(220)]


class Rig(OfficialRig):
    def _create_instance(self, model_port):
        super()._create_instance(model_port)
        operators = {"plugin": {"permission": [f"qq:{HOST_OWNER}"]}}
        _merge_toml(self.directory / "config" / "bot_config.toml", operators)


@pytest.fixture(scope="module")
def rig():
    with Rig(ROOT, PLUGIN_CONFIG) as rig:
        yield rig


@pytest.mark.parametrize("user", [OWNER, HOST_OWNER], ids=["ours", "maibots"])
def test_an_openid_can_be_an_operator(rig, user):
    assert "exports/" in rig.say("/sc preset export", user)[0]


def test_a_player_is_told_the_id_to_list(rig):
    assert PLAYER in rig.say("/sc 导入", PLAYER)[0]


def test_only_listed_openids_play(rig):
    for user, group in ((STRANGER, GROUP), (PLAYER, OTHER_GROUP)):
        assert "开演" not in "".join(rig.say("/sc 开", user, group, expect=0, settle=1))
    assert "开演" in rig.say("/sc 开", PLAYER, GROUP)[0]


@pytest.mark.parametrize(("group", "refusals"), [(None, 0), (BOUND_GROUP, 2)])
def test_a_long_reply_comes_whole_in_plain_messages(rig, group, refusals):
    rig.say("/sc 开", PLAYER, group)
    rig.script("\n\n".join(LINES))
    before = rig.refusals
    parts = rig.say("上楼", PLAYER, group, at_bot=bool(group), expect=3)
    assert len(parts) == 3 and "\n".join(parts).split() == LINES
    assert rig.refusals - before == refusals


def test_a_sent_file_is_asked_for_in_the_import_folder(rig):
    rig.upload("小满.json", OWNER)
    assert "这里收不了文件" in rig.say("/sc 导入", OWNER)[0]


def test_a_sent_file_does_not_hide_its_copy_in_the_import_folder(rig, imports):
    card = {"spec": "chara_card_v2", "data": {"name": "阿栗", "first_mes": "早"}}
    (imports / "阿栗.json").write_text(json.dumps(card))
    rig.upload("阿栗.json", OWNER)
    assert "已导入" in rig.say("/sc 导入 阿栗.json", OWNER)[0]


def test_doctor_does_not_miss_the_connector(rig):
    rig.send("/sc 体检", OWNER)
    assert rig._wait(lambda: "插件版本" in rig.sent[-1].text, 90)
    assert "✓ 用的是 QQ 官方机器人" in rig.sent[-1].text
    assert "适配器没有回应" not in rig.sent[-1].text
