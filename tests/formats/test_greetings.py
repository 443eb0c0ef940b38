import json
from pathlib import Path

import pytest

from maibot_scene.scene.story.greetings import count_openings
from maibot_scene.tavern.cards import parse_card
from support.bot import give, play
from support.cardfiles import card

STORY = "雨停了，她推开门。"
PROLOGUE = "雾从海上漫进小镇，灯塔的光一圈圈扫过屋顶。" * 10
PAGE = "```html\n<html><body><p>{}</p><script>{}</script></body></html>\n```"
MENU = PAGE.format("命运在等你，旅人。", "setChatMessage(1)")
REAL_CARDS = Path(__file__).parents[3] / "shared" / "scripted" / "cards"


def display(find, replace):
    script = {"findRegex": find, "replaceString": replace, "placement": [2], "markdownOnly": True}
    return {"regex_scripts": [script]}


def is_real(text, **extensions):
    return bool(count_openings(parse_card(card(first_mes=text, extensions=extensions))))


@pytest.mark.parametrize(
    "text",
    [
        *(
            "【开场白】",
            "[start]",
            "（開場白）",
            "开场白1",
            "这里是开局消息",
            "# 首页",
            "START",
            "...",
        ),
        *("<开局>", "<opening/>", "<StatusPlaceHolderImpl/>", "<ui>\n{}\n</ui>", "GAME_START"),
        *("First message here", "Swipe right to start.", "请向右滑动选择开局！", "→ 右滑开始 →"),
        "欢迎游玩！请右滑选择开场白。\n1. 雨夜，你们在车站相遇。\n2. 清晨，她敲开你的门。",
        "This card has three alternate greetings. Have fun!",
        "开始游戏！",
        "Loading...",
        "复制下表发送后，即可游玩（省一些字数）",
        "作者：小林\n版本：1.2",
        "姓名：\n年龄：\n职业：",
        MENU,
        f"<music>\n歌曲：晚风\n文件：a.mp3\n备注：好听吗？\n</music>\n{MENU}",
        "<div><p>选好了吗？</p><button onclick='go()'>出发</button></div><script>go()</script>",
    ],
)
def test_a_stub_or_a_page_opens_no_story(text):
    assert not is_real(text)


@pytest.mark.parametrize(
    "text",
    [
        *(
            STORY,
            "早。",
            "你好",
            "Hi",
            "*waves*",
            "「你来了」",
            "（推门进来）",
            "Greetings, traveler.",
        ),
        *(
            "【系统：绑定成功，欢迎你！】",
            "开局一把刀，你站在村口。",
            "他向右滑了一跤。",
            "欢迎光临！",
        ),
        *("She swipes the crumbs off the table.", "阿栗：你来了\n小林：嗯\n阿栗：坐吧"),
        *(
            f"【开场白】\n{STORY}",
            f"{STORY}（右滑查看更多开场白）",
            f"时间：清晨\n地点：码头\n{STORY}",
        ),
        f"{STORY}\n{MENU}",
        PAGE.format(PROLOGUE, "playMusic()"),
    ],
)
def test_a_little_story_is_enough(text):
    assert is_real(text)


def test_a_marker_is_judged_by_what_its_display_script_makes_of_it():
    assert not is_real("雾港在等你。", **display("雾港在等你。", MENU))
    assert is_real("【序】", **display("【序】", f"<p>{STORY}</p>"))
    assert is_real(f"{STORY}<bar/>", **display("<bar/>", MENU))
    assert is_real(STORY, **display("/(.+)/", PAGE.format("$1", "glow()")))


async def test_only_real_greetings_are_offered(bot):
    others = [STORY, PAGE.format(PROLOGUE, "setChatMessage(2)"), "今天休息。"]
    said = await give(bot, a=card(first_mes="【开场白】", alternate_greetings=others))
    assert "，2 个开场白" in said.replace("、", "，")
    assert "跳过了 2 个" in said
    assert f"\n1 {STORY}\n2 今天休息。\n" in await bot.say("/sc card use 1")
    assert STORY in await bot.say("/sc on")
    assert "今天休息。" in await bot.say("/sc swipe")
    assert STORY in await bot.say("/sc swipe")
    assert not bot.story_calls


@pytest.mark.parametrize(
    "steps",
    [
        ("card use 阿栗", "on"),
        ("on", "card use 阿栗"),
        ("card use 阿栗", "new"),
        ("card use 阿栗", "solo"),
    ],
)
async def test_with_no_real_greeting_the_model_opens_once(bot, steps):
    assert "由模型来写" in await give(bot, a=card(first_mes="【开场白】"))
    bot.script(STORY)
    said = await play(bot, *(f"/sc {step}" for step in steps), group="1")
    assert said.index("没有能直接用的开场白") < said.index(STORY)
    assert "【开场白】" not in said + bot.prompt
    resume = "/sc solo" if "solo" in steps else "/sc on"
    assert STORY in await play(bot, "/sc off", resume, "/sc last", group="1")
    assert len(bot.story_calls) == 1


async def test_what_a_lone_stub_sets_holds_for_the_models_opening_and_its_retry(bot):
    stub = "{{setvar::season::深秋}}【开场白】"
    await give(bot, a=card(first_mes=stub, description="现在是{{getvar::season}}"))
    await play(bot, "/sc card use 1", "/sc on", "/sc retry", "你好")
    assert ["现在是深秋" in call.text for call in bot.story_calls] == [True] * 3


@pytest.mark.parametrize(
    ("group", "layout", "is_offered"),
    [("1", "scene", True), ("1", "tavern", False), (None, "scene", False)],
)
async def test_group_greetings_are_for_groups(bot, group, layout, is_offered):
    await give(bot, a=card(first_mes=STORY, group_only_greetings=["大家都到了。"]))
    lines = (f"/sc preset layout {layout}", "/sc card use 阿栗", "/sc card greeting")
    said = await play(bot, *lines, group=group)
    assert STORY in said
    assert ("2 大家都到了。" in said) == is_offered


@pytest.mark.skipif(not REAL_CARDS.is_dir(), reason="the community cards are not here")
@pytest.mark.parametrize(
    ("name", "real"),
    [("stub-greeting", 4), ("stub-only", 0), ("mvu-zod-getwi", 0), ("mvu-zod-events", 1)],
)
def test_community_cards(name, real):
    assert (
        count_openings(parse_card(json.loads((REAL_CARDS / f"{name}.json").read_bytes()))) == real
    )
