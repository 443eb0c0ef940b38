"""Messages as the QQ connector and MaiBot's hook shape them, and MaiBot's own settings."""

import asyncio
import threading

import pytest

from maibot_scene.hosts.maibot.chat import MaiBotChat
from maibot_scene.hosts.maibot.config import BotConfig
from maibot_scene.hosts.maibot.incoming import MessageReader
from maibot_scene.hosts.maibot.reception import MessageReception
from maibot_scene.scene.ports import QuotedLine

BOT = "99999"


def at(target, name=None):
    return {"type": "at", "data": {"target_user_id": target, "target_user_cardname": name}}


def quote(author, preview="/sc 撤回"):
    data = {"target_message_id": "7", "target_message_content": preview}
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
        (["[捂脸]", "[赞]"], ""),
        (["好吧", "[明年的新脸]"], "好吧"),
        (["[推开门]", " ", "[赞]"], "[推开门]"),
        (["好[表情]吧[表情]"], "好吧"),
        (["[位置] 酒馆二楼"], "[位置] 酒馆二楼"),
        (["[低声] 别出声"], "[低声] 别出声"),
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


@pytest.mark.parametrize(
    "card",
    [
        "[小程序] 哔哩哔哩：猫的一天 链接: https://example.invalid/a",
        "[小程序] 跳一跳",
        "[某某音乐] 晚风 - 小满 链接: https://example.invalid/b",
        "[知乎] 标题：第一行\n第二行 链接: https://example.invalid/c",
        "[json:[QQ红包]恭喜发财]",
        "[卡片:新闻] 标题 摘要",
        "[推荐群聊] 茶馆",
        "[赠送礼物: 花] 送你",
        "[位置] 人民路 1 号 · 书店",
        "[频道帖子] [风筝]小林:起风了",
    ],
)
def test_a_shared_card_is_neither_words_nor_a_picture(card):
    incoming = read(card, {"type": "image", "data": ""})
    assert (incoming.text, incoming.has_picture) == ("", False)


@pytest.mark.parametrize(
    ("segment", "text"),
    [
        ({"type": "voice", "data": "[语音: 推开门。]"}, "推开门。"),
        ("[语音: 推开门。]", "推开门。"),
        ({"type": "voice", "data": "[语音消息]"}, ""),
        ({"type": "voice", "data": "[语音消息，转录失败]"}, ""),
        ({"type": "voice", "data": "[语音: ]"}, ""),
        ({"type": "file", "data": {"name": "a.amr", "mime_type": "voice"}}, ""),
        ("[voice]", ""),
    ],
)
def test_a_voice_message_has_its_transcript_for_text(segment, text):
    incoming = read(segment)
    assert (incoming.text, incoming.has_voice, incoming.file_name) == (text, True, "")


def test_a_mention_needs_no_segment():
    assert read("推门", is_at=True).to_bot
    assert not read("麦麦在吗", is_mentioned=True).to_bot


def test_a_mention_of_the_bots_unmapped_id_is_not_anothers():
    sent = message("推门", at("APP1", "麦麦"))
    sent["message_info"]["additional_config"] = {"self_id": "APP1"}
    incoming = MessageReader(lambda _: False, ()).read(sent)
    assert (incoming.text, incoming.to_bot, incoming.to_other) == ("推门", True, False)


@pytest.mark.parametrize(
    ("segment", "line"),
    [
        (quote("20001", "推开门[微笑]"), QuotedLine("7", "推开门")),
        (quote("20001", "@麦麦 /sc 撤回"), QuotedLine("7", "/sc 撤回")),
        (quote("20001", "[image]"), None),
        (quote("20001", "[小程序] 跳一跳"), None),
        (quote("20002", "推开门"), None),
        (quote(None, "推开门"), None),
    ],
)
def test_only_the_senders_own_words_are_an_own_quote(segment, line):
    assert read(segment, at(BOT)).own_quote == line


def test_a_quote_that_comes_with_only_an_id_is_remembered():
    reader = MessageReader(lambda _: False, ())
    reader.read(message("推开门", message_id="7"))
    assert reader.read(message(quote(None, None), at(BOT))).own_quote == QuotedLine("7", "推开门")
    assert reader.read(message(quote(None, None), at(BOT), user="20002")).own_quote is None


@pytest.mark.parametrize(("kind", "recalled"), [("group_recall", "-7"), ("essence", "")])
def test_a_recall_is_its_authors_even_if_an_admin_made_it(kind, recalled):
    sent = message("管理员撤回了一条消息", user="20009", is_notify=True)
    sent["message_info"]["additional_config"] = {
        "napcat_notice_type": kind,
        "napcat_notice_payload": {"user_id": 20001, "operator_id": 20009, "message_id": -7},
    }
    incoming = MessageReader(lambda _: False, ()).read(sent)
    assert (incoming.recalled_id, incoming.text) == (recalled, "")
    assert (incoming.sender.id == "qq:20001") == bool(recalled)


def reception(original, is_playing=True):
    return MessageReception(MessageReader(lambda _: False, ()), original, lambda _: is_playing)


FACE = {"type": "face", "data": {"id": "999"}}


def typed(text):
    return {"type": "text", "data": {"text": text}}


@pytest.mark.parametrize(
    ("segment", "in_qq", "text"),
    [
        ("[明年的新脸]", {"message": [FACE]}, ""),
        ("🙂", {"message": [FACE]}, ""),
        ("[今晚停水]：请储水", {"message": [{"type": "json", "data": {}}]}, ""),
        ("[握手]", {"message": [typed("[握手]")]}, "[握手]"),
        ("[推开门]", None, "[推开门]"),
        ("[推开门]", {"message": [typed("别的话")]}, "[推开门]"),
        ("[推开门]", {"message": [FACE], "user_id": 20002}, "[推开门]"),
        ("[捂脸]", None, ""),
    ],
)
async def test_qq_itself_says_what_was_typed(segment, in_qq, text):
    async def original(_):
        return in_qq

    assert (await reception(original).read(message(segment))).text == text


async def test_qq_is_not_asked_about_plain_words_nor_outside_a_scene():
    assert (await reception(None).read(message("推开门"))).text == "推开门"
    assert (await reception(None, False).read(message("[推开门]"))).text == "[推开门]"


async def test_no_message_overtakes_one_that_qq_is_asked_about():
    async def original(_):
        for _ in range(10):
            await asyncio.sleep(0)

    desk, order = reception(original), []

    async def receive(text):
        order.append((await desk.read(message(text))).text)

    await asyncio.gather(receive("[推开门]"), receive("走进去"))
    assert order == ["[推开门]", "走进去"]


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


def test_a_number_bound_in_the_official_adapter_makes_nobody_its_owner():
    bound = message("/sc 用量", user="10001")
    bound["message_info"] |= {
        "group_info": None,
        "additional_config": {"qq_official_user_openid": "AB" * 16},
    }
    incoming = MessageReader(lambda sender: sender == "qq:10001", ()).read(bound)
    assert not incoming.sender.is_operator
    assert (incoming.sender.id, incoming.chat.id) == (f"qq:{'AB' * 16}", f"qq:private:{'AB' * 16}")
