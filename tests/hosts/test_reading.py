"""Messages as the QQ connector and MaiBot's hook shape them, and MaiBot's own settings."""

import threading

import pytest

from maibot_scene.hosts.maibot.chat import MaiBotChat
from maibot_scene.hosts.maibot.config import BotConfig
from maibot_scene.hosts.maibot.incoming import MessageReader

BOT = "99999"


def at(target, name=None):
    return {"type": "at", "data": {"target_user_id": target, "target_user_cardname": name}}


def quote(author):
    data = {"target_message_id": "7", "target_message_content": "/sc 撤回"}
    return {"type": "reply", "data": {**data, "target_message_sender_id": author}}


def message(*segments, user="20001", **more):
    return {
        "message_id": "1",
        "session_id": "stream",
        "platform": "qq",
        "account_id": BOT,
        "timestamp": "100.0",
        "message_info": {
            "user_info": {"user_id": user, "user_nickname": "小满"},
            "group_info": {"group_id": "30001", "group_name": "茶馆"},
        },
        "raw_message": [{"type": "text", "data": s} if isinstance(s, str) else s for s in segments],
        **more,
    }


def read(*segments, **more):
    return MessageReader(lambda _: False, ()).read(message(*segments, **more))


@pytest.mark.parametrize(
    ("segments", "text"),
    [
        (["/sc 开", "[微笑]"], "/sc 开"),
        (["[微笑]"], ""),
        (["[推开门]", "[doge]"], "[推开门]"),
        (["[表情：惊讶]"], ""),
        (["[QQ表情:999]"], ""),
        (["[推开门]"], "[推开门]"),
        (["我念出[咒语]"], "我念出[咒语]"),
        (["[文件] 翻开第三份"], "[文件] 翻开第三份"),
        (["[voice]"], ""),
        (["[unsupported]"], ""),
        (["[视频] 文件: a.mp4，大小: 9"], ""),
        ([quote(BOT), at(BOT), " 好"], "好"),
        (["把伞递给", at("20002", "阿栗")], "把伞递给阿栗"),
        ([{"type": "forward", "data": [{"content": [{"type": "text", "data": "/sc 关"}]}]}], ""),
    ],
)
def test_only_what_was_typed_is_text(segments, text):
    assert read(*segments).text == text


@pytest.mark.parametrize(
    ("segment", "name"),
    [
        ("[文件] 晚风 V3.1.json，大小: 812，链接: https://example.invalid/a?b=c", "晚风 V3.1.json"),
        ("[文件] 晚风，改，大小: 812", "晚风，改"),
        ("[文件] 阿栗.png", "阿栗.png"),
        ("[文件] 阿栗.png，链接: https://example.invalid/", "阿栗.png"),
        ({"type": "file", "data": {"name": "阿栗.png"}}, "阿栗.png"),
    ],
)
def test_a_file_has_a_name_and_no_text(segment, name):
    assert (read(segment).file_name, read(segment).text) == (name, "")


def test_a_picture_that_the_connector_could_not_load_is_still_one():
    assert read("[image]").has_picture and not read("[image]").text


@pytest.mark.parametrize(
    ("segment", "to_bot", "to_other"),
    [(quote(BOT), True, False), (quote("2"), False, True), (quote(None), False, False)],
)
def test_whom_a_quote_addresses(segment, to_bot, to_other):
    incoming = read(segment, "好")
    assert (incoming.to_bot, incoming.to_other) == (to_bot, to_other)


def test_a_quote_of_our_message_is_known_by_its_id_too():
    assert MessageReader(lambda _: False, ["7"]).read(message(quote(None), "好")).to_bot


@pytest.mark.parametrize("more", [{"user": BOT}, {"is_notify": True}], ids=["echo", "notice"])
def test_an_echo_and_a_notice_say_nothing(more):
    assert read("/sc 关", **more).text == read("[文件] a.json", **more).file_name == ""


def test_two_accounts_in_a_group_hear_one_message_and_not_each_other():
    reader = MessageReader(lambda _: False, ())
    first = reader.read(message("推门"))
    assert reader.read(message("推门", account_id="88888", message_id="2")).id == first.id
    assert reader.read(message("推门", message_id="3")).id == "3"  # Said twice in one second.
    assert reader.read(message("门开了。", user="88888", message_id="4")).text == ""


@pytest.mark.parametrize(("platform", "is_operator"), [("bot_console", True), ("qq", False)])
def test_maibots_terminal_is_an_operator(platform, is_operator):
    sent = message("/sc 体检", platform=platform)
    sent["message_info"]["additional_config"] = {"is_local_operator": True}
    assert MessageReader(lambda _: False, ()).read(sent).sender.is_operator is is_operator


def test_operators_and_banned_words_are_read_as_maibot_reads_them():
    config = BotConfig.of(
        {
            "plugin": {"permission": [" QQ: 10001 "]},
            "message_receive": {"ban_words": ["", "a.b"], "ban_msgs_regex": ["(", r"\d{3}", "x*"]},
        }
    )
    assert config.operators == ["qq:10001"]
    assert config.banned_spans("a.b acb 1234") == [(0, 3), (8, 11)]


async def test_banned_patterns_never_run_on_the_event_loop(monkeypatch):
    threads = []
    monkeypatch.setattr(
        BotConfig, "banned_spans", lambda *_: threads.append(threading.current_thread())
    )
    config = BotConfig.of({"message_receive": {"ban_msgs_regex": ["a+"]}})
    await MaiBotChat(None, config).banned_spans("灯塔")
    assert threads and threading.current_thread() not in threads
