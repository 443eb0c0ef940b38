"""Recalls, voice, faces and quotes, as they come through the real host."""

import base64
import time
import uuid

import pytest

from support import ROOT
from support.maibot_rig import BOT_ID, Reply
from support.qq import QqClient, QqRig

GROUP = "30001"


@pytest.fixture(scope="module")
def rig():
    with QqClient() as client, QqRig(client, ROOT) as rig:
        yield rig


def pass_on(rig, text, user, group=None, extra=None, **flags):
    """A message with the fields that an adapter adds."""
    info = {
        "user_info": {"user_id": user, "user_nickname": f"user{user}"},
        "additional_config": {"self_id": BOT_ID, **(extra or {})},
    }
    if group:
        info["group_info"] = {"group_id": group, "group_name": f"group{group}"}
    message = {"message_id": uuid.uuid4().hex, "timestamp": str(time.time()), "platform": "qq"}
    segments = [{"type": "text", "data": text}]
    start = len(rig.sent)
    rig._tell_adapter(
        {"message": {**message, "message_info": info, "raw_message": segments, **flags}}
    )
    return start


def recall(rig, message_id, user, group=None):
    kind = "group_recall" if group else "friend_recall"
    payload = {"notice_type": kind, "user_id": int(user), "message_id": int(message_id)}
    extra = {"napcat_notice_type": kind, "napcat_notice_payload": payload}
    return pass_on(rig, "撤回了一条消息", user, group, extra, is_notify=True)


@pytest.mark.parametrize(("user", "group"), [("20041", None), ("20042", "30002")])
def test_a_recall_withdraws_a_move_or_points_to_undo(rig, user, group):
    mention = [{"type": "at", "data": {"target_user_id": BOT_ID}}] if group else []
    chat = f"group:{group}" if group else f"private:{user}"
    rig.say("/sc on", user, group)
    asked = len(rig.story_requests)
    rig.script(Reply("不该出现。", delay=5), "门开了。")
    rig.deliver(*mention, "发错了", id=f"{user}1", user=user, group=group, expect=0)
    assert rig._wait(lambda: len(rig.story_requests) > asked, 60)
    recall(rig, f"{user}1", user, group)
    assert rig.deliver(*mention, "推开门", id=f"{user}2", user=user, group=group) == ["门开了。"]
    assert "发错了" not in rig.prompt
    (notice,) = rig._answers(chat, recall(rig, f"{user}2", user, group), 1, 0.3, 60)
    assert "/sc 撤回" in notice


def test_voice_faces_and_cards_cost_no_call_and_a_typed_bracket_is_a_move(rig):
    user, client = "20043", rig.client
    rig.say("/sc on", user)
    asked = len(rig.story_requests)
    rig.deliver("[明年的新脸]", id=client.message("face", id="999"), user=user, expect=0)
    rig.deliver("[捂脸]", "[赞]", user=user, expect=0)
    rig.deliver("[小程序] 猫 链接: https://example.invalid/", user=user, expect=0)
    voice = {"type": "voice", "data": "", "binary_data_base64": base64.b64encode(b"x").decode()}
    (notice,) = rig.deliver(voice, user=user)
    assert "打字" in notice and len(rig.story_requests) == asked
    assert rig.deliver("[握手]", id=client.message("text", text="[握手]"), user=user)
    assert rig.prompt.count("[握手]") == 1 and "新脸" not in rig.prompt
    assert rig.deliver({**voice, "data": "[语音: 去灯塔]"}, user=user)
    assert "去灯塔" in rig.prompt and "[语音" not in rig.prompt


def test_a_mention_with_no_segment_and_one_with_only_a_quote(rig):
    user = "20044"
    rig.say("/sc on", user, GROUP)
    rig.script("门开了。", "灯亮了。")
    start = pass_on(rig, "推开门", user, GROUP, is_at=True)
    assert rig._answers(f"group:{GROUP}", start, 1, 0.3, 60) == ["门开了。"]
    rig.deliver("点亮提灯", id="77", user=user, group=GROUP, expect=0)
    quote = {"type": "reply", "data": {"target_message_id": "77"}}
    mention = {"type": "at", "data": {"target_user_id": BOT_ID}}
    assert "灯亮了。" in rig.deliver(quote, mention, " ", user=user, group=GROUP)
    assert "点亮提灯" in rig.prompt
