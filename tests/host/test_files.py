"""Files in and out of a chat, in the real host with a stand-in for the connector's API."""

import json

import pytest

from support import ROOT
from support.maibot_rig import OPERATOR_ID, USER_ID
from support.presets import evening_breeze
from support.qq import QqClient, QqRig, quote

PRESET = json.dumps(evening_breeze()).encode()
PLUGIN_CONFIG = {"play": {"pictures": False}}


def card(name):
    return json.dumps({"spec": "chara_card_v2", "data": {"name": name, "first_mes": "早"}}).encode()


@pytest.fixture(scope="module")
def rig():
    with QqClient() as client, QqRig(client, ROOT, PLUGIN_CONFIG) as rig:
        yield rig
        assert "/from-the-text" not in client.requested


def last(rig, *segments, **where):
    """The answer that counts: on a busy machine, word of the download may come first."""
    start = len(rig.sent)
    rig.deliver(*segments, **where)
    assert rig._wait(lambda: any("正在下载" not in s.text for s in rig.sent[start:]), 60)
    return rig.sent[-1].text


def test_a_file_in_private_gets_a_hint_and_the_command_takes_it(rig):
    assert rig.upload("晚风.json", PRESET)[1] == ["要导入这个文件：/sc 导入"]
    assert "3 种文风" in last(rig, "/sc 导入")
    assert not rig.llm_requests


def test_a_group_file_is_taken_by_its_name_with_no_scene_on(rig):
    assert rig.upload("阿栗.json", card("阿栗"), group="31", expect=0)[1] == []
    rig.upload("小满.json", card("小满"), group="31", expect=0)
    assert "阿栗" in last(rig, "/scene card import 阿栗.json", group="31")
    assert "小满" in last(rig, "/sc 导入", group="31")


def test_the_command_may_come_first(rig):
    assert "现在发到聊天里" in last(rig, "/sc 导入", group="32")
    id = rig.client.file("青禾.json", card("青禾"))
    assert "青禾" in last(rig, "[文件] 青禾.json，大小: 70", id=id, group="32")


@pytest.mark.parametrize("sign", [1, -1], ids=["napcat", "snowluma-negative-id"])
def test_a_players_file_is_taken_when_an_operator_quotes_it(rig, sign):
    id = rig.client.file("白露.json", card("白露"), sign)
    mention = {"type": "at", "data": {"target_user_id": USER_ID}}
    assert "白露" in last(rig, quote(id, USER_ID), mention, " /sc 导入", group="33")


def test_a_typed_link_is_not_opened(rig):
    rig.deliver(
        f"[文件] a.json，大小: 9，链接: {rig.client.url}/from-the-text", group="34", expect=0
    )
    assert "只是文字" in last(rig, "/sc 导入", group="34")


def test_a_quoted_photo_is_asked_for_as_a_file(rig):
    id = rig.client.message("image", file="a.png", url=f"{rig.client.url}/from-the-text")
    assert "作为「文件」发送" in last(rig, quote(id), "/sc 导入", group="35")


def test_the_chat_goes_on_during_a_slow_download(rig):
    id = rig.client.file("迟迟.json", card("迟迟"))
    rig.client.flowing.clear()
    assert "正在下载" in rig.deliver(quote(id), "/sc 导入", group="36")[0]
    assert "开演" in rig.deliver("/sc 开", group="36")[0]
    rig.client.flowing.set()
    assert rig._wait(lambda: "迟迟" in rig.sent[-1].text, 60)


@pytest.mark.parametrize("group", [None, "37"])
def test_an_export_comes_back_as_a_file(rig, group):
    last(rig, quote(rig.client.file("晚风.json", PRESET)), "/sc 导入", group=group)
    last(rig, "/sc preset use 晚风", group=group)
    assert "文件已发出" in last(rig, "/sc preset export", group=group)
    peer, name, content = rig.client.uploads[-1]
    assert peer == (group or OPERATOR_ID) and name.endswith(".json")
    assert json.loads(content)["prompts"] == evening_breeze()["prompts"]


def test_a_refused_export_is_left_in_the_data_folder(rig, imports):
    rig.client.refused.add("upload_group_file")
    assert "exports/" in last(rig, "/sc preset export", group="38")
    assert list(imports.with_name("exports").iterdir())


def test_a_groups_admin_is_known_by_the_connector(rig):
    last(rig, "/sc admin on", group="39")
    rig.client.admins.add("20002")
    assert "开演" not in last(rig, "/sc 开", user=USER_ID, group="39")
    assert "开演" in last(rig, "/sc 开", user="20002", group="39")


def test_doctor_finds_the_connector(rig):
    rig.send("/sc 体检", group="40")
    assert rig._wait(lambda: "✓ QQ 适配器" in rig.sent[-1].text, 90)
