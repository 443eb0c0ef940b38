import base64
import io
import json
import re
import time

from PIL import Image, PngImagePlugin

from support.maibot_rig import USER_ID, Reply
from support.presets import GUIDELINE, MAIN, SKIPPED, STYLES, evening_breeze


def test_the_folder_that_an_owner_is_sent_to_is_there(rig):
    folder = re.search(r"data/[\w./-]+", rig.say("/sc import")[0])[0]
    (rig.directory / folder / "晨雾.json").write_text(json.dumps(evening_breeze()), "utf-8")
    assert "晨雾.json" in rig.say("/sc import")[0]


def test_import_list_use_on_play_restart_off(rig, imports):
    (imports / "晚风.json").write_text(json.dumps(evening_breeze()), "utf-8")
    assert "3 种文风" in rig.say("/scene preset import 晚风.json")[0]
    assert "日系治愈" in rig.say("/scene preset list")[0]
    assert "日系治愈" in rig.say("/scene preset use 治愈")[0]
    assert "开演" in rig.say("/scene on")[0]
    rig.script("门开了。", "<think>想一想。</think>屋里有茶香。", "猫醒了。")
    assert rig.say("推开门") == ["门开了。"]
    assert rig.say("走进去") == ["屋里有茶香。"]
    rig.restart()
    assert rig.say("看看猫", settle=2) == ["猫醒了。"]

    assert [request["model"] for request in rig.llm_requests] == ["mock-replyer"] * 3
    request = rig.llm_requests[-1]
    system, *history = (message["content"] for message in request["messages"])
    parts = [system.index(text) for text in (MAIN, "麦麦", GUIDELINE, STYLES["日系治愈"])]
    assert parts == sorted(parts)
    assert not any(text in system for text in (STYLES["轻小说"], STYLES["硬派侦探"], SKIPPED, "{{"))
    assert history[:4] == ["推开门", "门开了。", "走进去", "屋里有茶香。"]
    assert history[4].endswith("看看猫")
    assert (request["temperature"], request["max_tokens"]) == (0.85, 8192)  # MaiBot's is larger.
    assert rig.log().count("main=1") == 3

    rig.say("/scene off")
    rig.send("你好")
    assert rig._wait(lambda: any(r["model"] == "mock-planner" for r in rig.llm_requests), 60)


def test_two_chats_hold_different_styles(rig, imports):
    (imports / "晚风.json").write_text(json.dumps(evening_breeze()), "utf-8")
    rig.say("/sc 导入 晚风.json")
    chosen = {"20011": "轻小说", "20012": "硬派侦探"}
    for user, style in chosen.items():
        rig.say(f"/sc preset use 文风-{style}", user)
        rig.say("/sc on", user)
    for user, style in chosen.items():
        rig.say("推开门", user)
        assert [name for name, text in STYLES.items() if text in rig.prompt] == [style]


def test_a_card_a_lorebook_and_a_wrapped_reply(rig, imports):
    card = {"spec": "chara_card_v2", "data": {"name": "阿栗", "first_mes": "面包刚出炉！"}}
    chunks, png = PngImagePlugin.PngInfo(), io.BytesIO()
    chunks.add_text("chara", base64.b64encode(json.dumps(card).encode()).decode())
    Image.new("RGB", (1, 1)).save(png, "PNG", pnginfo=chunks)
    book = {"entries": {"0": {"uid": 0, "key": ["灯塔"], "content": "灯塔每晚八点亮灯。"}}}
    (imports / "阿栗.png").write_bytes(png.getvalue())
    (imports / "小镇.json").write_text(json.dumps(book), "utf-8")
    (imports / "晚风.json").write_text(json.dumps(evening_breeze()), "utf-8")

    def say(text):
        return "\n".join(rig.say(text, group="30002", at_bot=True))

    for line in (
        "preset import 晚风.json",
        "preset use 晚风",
        "card import 阿栗.png",
        "card use 阿栗",
    ):
        say(f"/sc {line}")
    say("/sc lore import 小镇.json")
    say("/sc lore on 小镇")
    assert "面包刚出炉！" in say("/sc on")
    say("来一个面包")
    assert "八点亮灯" not in rig.prompt
    rig.script(
        "<thinking>先写海。</thinking><content>**海风**吹来。</content>"
        "<details><summary>摘要</summary>去了海边</details><style>p{color:red}</style>"
    )
    assert say("我们去灯塔吧") == "海风吹来。\n\n（摘要已折叠，发 /sc 更多 查看）"
    assert "灯塔每晚八点亮灯。" in rig.prompt and MAIN in rig.prompt


def test_three_players_get_one_reply_and_an_onlooker_is_left_to_maibot(rig):
    group, moves = "30003", {"1001": "我拿起风筝", "1002": "我拿起水壶", "1003": "我锁上门"}
    rig.say("/sc on", "1001", group)
    for user in moves:
        rig.say("/sc join", user, group)
    asked, sent = len(rig.story_requests), len(rig.sent)
    rig.script("三个人出发了。")
    rig.send("今晚吃火锅吗", "1004", group)
    for user, move in moves.items():
        time.sleep(2)
        rig.send(move, user, group)
    rig._wait(lambda: len(rig.sent) > sent + 1, 30)
    time.sleep(1)
    assert [message.text for message in rig.sent[sent:]] == ["收到，等其他人。", "三个人出发了。"]
    assert len(rig.story_requests) == asked + 1
    assert all(f"【user{user}】{move}" in rig.prompt for user, move in moves.items())
    assert "火锅" not in rig.prompt
    assert (
        "今晚吃火锅吗" in rig.log() and "我拿起风筝" not in rig.log()
    )  # MaiBot logs what it takes.


def test_a_provider_error_is_one_line_and_retry_answers(rig):
    rig.say("/sc on", USER_ID)
    rig.script(Reply("bad key", status=401), "门开了。")
    (notice,) = rig.say("推开门", USER_ID)
    assert "密钥" in notice and "/sc 重试" in notice
    assert rig.say("/sc 重试", USER_ID) == ["门开了。"]
