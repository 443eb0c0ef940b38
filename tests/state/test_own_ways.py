"""A card's or preset's own status bar, choices and protocol."""

import pytest

from maibot_scene.scene.menus.status import MAX_BAR_LINES, status_bar
from maibot_scene.scene.reply import MARKER, SidePanel
from support.bot import give, play, trailer
from support.cardfiles import card
from support.presets import HISTORY, entry, preset
from support.scripted import card_with, mvu_card, update

STATUS = r"/<hud>([\s\S]*?)<\/hud>/"
BAR = "雨停了。\n\n【状态栏】\n体力：7"
MENU = "雨停了。\n\n1 去灯塔\n2 回家\n（回序号，或直接说话）"
CHOICES = "雨停了。\n<choice>\nA. 去灯塔\nB. 回家\n</choice>"
RULE = "每次回复的末尾都要输出状态栏，写明时间、地点和体力。"


def page(script, body="<b>体力</b><i>--</i><p>加载中…</p>"):
    return f"```html\n<html><body>{body}<script>{script}</script></body></html>\n```"


async def start(bot, *scripts, **fields):
    shown = {"placement": [2], "markdownOnly": True}
    scripts = [{"findRegex": find, "replaceString": to, **shown} for find, to in scripts]
    await give(bot, 阿栗=card(extensions={"regex_scripts": scripts}, **fields))
    return await play(bot, "/sc card use 阿栗", "/sc on")


@pytest.mark.parametrize(
    "scripts",
    [
        pytest.param([], id="no-script"),
        pytest.param([(STATUS, '<div style="top:0">$1</div>')], id="static"),
        pytest.param([(STATUS, page("draw(`$1`)"))], id="capture-in-script"),
        pytest.param([(STATUS, page("draw()", "<p>--</p><pre hidden>$1</pre>"))], id="in-html"),
        pytest.param([("/<hud>.*<\\/hud>/s", page("getChatMessages(1)"))], id="reads-message"),
        pytest.param([("/.+/s", page("$('body').load('x')"))], id="whole-reply"),
        pytest.param(
            [
                (STATUS, ""),
                ("<StatusPlaceHolderImpl/>", page(r"getChatMessages(1).match(/<hud>(.*)<\/hud>/)")),
            ],
            id="hidden-for-a-page",
        ),
    ],
)
async def test_the_status_bar_arrives_with_the_reply(bot, scripts):
    await start(bot, ("/<secret>.*?<\\/secret>/", ""), *scripts)
    bot.script("雨停了。<secret>猫是船长</secret><hud>体力：7</hud><StatusPlaceHolderImpl/>")
    assert await bot.say("看天") == BAR
    assert await bot.say("/sc more text") == "【状态栏】\n体力：7"


async def test_captures_keep_their_labels_and_what_no_page_gets_stays_hidden(bot):
    find = r"/<x>时间：(.*?)\s*暗线.*?地点[:：](.*?)<\/x>/s"
    await start(bot, (find, page("draw('$2', '$1')")))
    bot.script("雨停了。<x>时间：夜\n暗线：猫是船长\n地点：港口</x>")
    assert await bot.say("看天") == "雨停了。\n\n【状态栏】\n时间: 夜｜地点: 港口"


@pytest.mark.parametrize(
    "script",
    [
        ("<StatusPlaceHolderImpl/>", page("draw(getAllVariables())")),
        (r"/<(update(?:variable)?)>(.*)<\/\1>/si", '<div class="x"><b>✨</b>$2</div>'),
        (r"/\s*.UpdateVariable>(.*)<\/UpdateVariable>/s", "<details><summary>变量更新</summary>$1"),
    ],
)
async def test_no_update_block_or_empty_page_is_shown(bot, script):
    await start(bot, script)
    bot.script(
        "雨停了。<StatusPlaceHolderImpl/><UpdateVariable>因为\n_.set('a',1);</UpdateVariable>"
    )
    assert await bot.say("看天") == "雨停了。"
    assert "没有状态栏" in await bot.say("/sc more")


async def test_a_long_bar_is_capped_and_more_has_all_under_plain_titles(on):
    rows = "\n".join(f"第{n}间仓库：堆满了晒干的海带和渔网" for n in range(30))
    on.script(f"雨停了。<StatusBlock>{rows}</StatusBlock><meow_FM>下过雨</meow_FM>")
    *_, last, pointer = (await on.say("看天")).split("\n")
    assert last.startswith(f"第{MAX_BAR_LINES - 1}间")
    assert pointer == "（部分状态、摘要已折叠，发 /sc 更多 查看）"
    assert await on.say("/sc more") == f"【状态栏】\n{rows}\n\n【摘要】\n下过雨"


def test_changed_variables_lead_the_bar_and_an_old_panel_is_known_by_its_tag():
    old = SidePanel("StatusBlock", "体力：7", "")
    assert status_bar([old], ["好感 3→5"], "zh") == "【状态栏】\n好感 3→5｜体力：7"


@pytest.mark.parametrize(
    "scripts",
    [
        [],
        [(r"/<choice>([\s\S]*)<\/choice>/", page("draw(`$1`)"))],
        [(r"/<\/?choice>/g", ""), (r"/^[AB]\. (.*)$/gm", "<button>$1</button>")],
    ],
)
@pytest.mark.parametrize("layout", ["scene", "tavern"])
async def test_a_number_plays_the_replys_own_choice(bot, scripts, layout):
    await start(bot, *scripts)
    await bot.say(f"/sc preset layout {layout}")
    bot.script(CHOICES, "到家了。")
    assert await bot.say("看天") == MENU
    assert await bot.say("/sc menu") == "1 去灯塔\n2 回家"
    assert await bot.say("2") == "到家了。"
    assert bot.prompt.count("回家") == 2


async def test_the_menu_follows_the_timeline(bot):
    assert MENU in await start(bot, first_mes=CHOICES)
    bot.script(CHOICES, CHOICES.replace("回家", "出海"), "到了。")
    assert "2 出海" in await play(bot, "看天", "/sc retry", "/sc menu")
    assert "2 回家" in await play(bot, "/sc swipe 1", "/sc menu")
    assert "2 回船" in await play(bot, "/sc edit 回家 改成 回船", "/sc menu")
    assert "没有选项" in await play(bot, "1", "/sc menu")
    assert "2 回船" in await play(bot, "/sc undo", "/sc menu")


def book(content, **fields):
    return {"character_book": {"entries": [{"content": content, "constant": True, **fields}]}}


@pytest.mark.parametrize(
    ("fields", "is_taught"),
    [
        ({"description": "灯塔的看守，状态不太好，总说人生有很多选项。"}, True),
        ({"description": "每次回复末尾不要输出状态栏。"}, True),
        ({"description": "<status>单身</status>"}, True),
        ({"description": RULE + "数值记在 new_variables 里。"}, True),
        (book(RULE, enabled=False), True),
        ({"description": RULE}, False),
        ({"post_history_instructions": "End every reply with three numbered choices."}, False),
        (book("格式：<StatusBlock>体力</StatusBlock>"), False),
        (book("用 <tableEdit> 记下新人物。"), False),
        (book("体力: 7", comment="[InitVar]", enabled=False), False),
    ],
)
async def test_one_protocol_a_story(bot, fields, is_taught):
    await start(bot, **fields)
    await bot.say("看天")
    assert (MARKER in bot.prompt, "current_variables" in bot.prompt) == (is_taught, is_taught)


async def test_a_presets_switch_decides_and_what_a_player_set_is_still_sent(bot):
    choices = entry("行动选项", "给出三条不同的路，每条一行，不超过二十个字，放在最后。", on=False)
    await give(bot, 晚风=preset(entry("main", "讲故事。"), HISTORY, choices))
    bot.script("雨停了。" + trailer({"天色": "黄昏"}))
    await play(bot, "/sc preset use 晚风", "/sc on", "看天")
    assert MARKER in bot.prompt
    await play(bot, "/sc preset toggle 行动选项", "/sc set 金币 7", "再看")
    assert "金币: 7" in bot.prompt
    assert MARKER not in bot.prompt and "黄昏" not in bot.prompt


@pytest.mark.parametrize(
    ("written", "shown"),
    [
        pytest.param(
            '<StatusBlock>\n```yaml\n状态栏:\n  日期: "三月三"\n  选项:\n'
            "    - \"1. 上楼\"\n    - '2. 喝茶'\n```\n</StatusBlock>",
            "\n【状态栏】\n日期: 三月三\n\n1 上楼\n2 喝茶\n（回序号，或直接说话）",
            id="yaml",
        ),
        pytest.param(
            "<status>\n| 体力 | 5 |\n| 金币 | 3 |\n天晴\n</status>",
            "\n【状态栏】\n体力｜5\n金币｜3\n天晴",
            id="table",
        ),
        pytest.param(
            "<status>\n时间: 夜\n音乐: https://example.invalid/a\n头像：a1.png\n</status>",
            "\n【状态栏】\n时间: 夜",
            id="media",
        ),
        pytest.param(
            "<details><summary>物资</summary>\n物资很少，分两类：水和油。\n水：喝。\n油：烧。</details>",
            "\n（物资已折叠，发 /sc 更多 查看）",
            id="explanation",
        ),
        pytest.param(
            '<div style="display:flex"><span>体力</span><span>5</span></div>', "体力 5", id="cells"
        ),
    ],
)
async def test_a_bar_reads_well_however_it_was_written(on, written, shown):
    on.script(f"雨停了。\n{written}")
    assert await on.say("看天") == f"雨停了。\n{shown}"


async def test_a_change_is_not_repeated_by_the_cards_own_bar(bot):
    await give(bot, 灯塔=mvu_card("守塔人:\n  好感: 10"))
    change = update("/守塔人/好感", 20)
    bot.script(f"他笑了。<status>好感: 20\n天: 晴</status>{change}")
    answer = await play(bot, "/sc card use 1", "/sc on", "递茶")
    assert answer == "他笑了。\n\n【状态栏】\n守塔人·好感：10 → 20｜天: 晴"
    assert (await bot.say("/sc more text")).count("【状态栏】") == 1
    bot.script(f"他笑了。<status>猫:\n好感: 20</status>{change}")
    assert "猫: 好感: 20" in await bot.say("/sc retry")


async def test_a_cards_size_counts_its_always_on_lore(bot):
    assert "设定约 100 token" in await give(
        bot, 小=card_with({"content": "潮" * 9000, "enabled": False})
    )
    assert "千 token" in await give(bot, 大=card_with("潮" * 5000, name="大"))
