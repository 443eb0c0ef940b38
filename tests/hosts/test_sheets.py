"""Which answers go as pictures, and what those hold."""

import re

import pytest

from maibot_scene.commands.lists import PAGE_LINES, SHEET_LINES, TEXT_PAGES
from maibot_scene.scene.ports import ChatFile
from support.bot import PLAYER

PANEL = '雨停了。\n<details style="color:gold"><summary>状态</summary>心情：晴</details>'


@pytest.fixture
def pictures(bot):
    bot.host.pictures = []
    return bot.host.pictures


def numbers(html):
    return [int(number) for number in re.findall(r"<b>(\d+)</b>", html)]


async def lore(bot, count, name="地点"):
    entries = {
        n: {"uid": n, "key": ["雨"], "comment": f"{name}{n}", "content": "雨"}
        for n in range(1, count + 1)
    }
    bot.put_import("小镇.json", {"entries": entries})
    await bot.say("/sc 导入 小镇.json")
    await bot.say("/sc lore on 小镇")


async def test_a_list_of_a_few_pages_stays_text(bot, pictures):
    await lore(bot, TEXT_PAGES * PAGE_LINES)
    assert "地点12" in await bot.say("/sc lore entries")
    assert not pictures


async def test_a_longer_list_is_one_picture_whose_numbers_work(bot, pictures):
    await lore(bot, 40)
    assert await bot.say("/sc lore entries") == ""
    assert numbers(pictures[0]) == list(range(1, 41))
    assert "/sc " in pictures[0] and "下一页" not in pictures[0]
    assert "地点29" in await bot.say("/sc lore toggle 29")


async def test_a_huge_list_names_the_page_that_starts_the_next_picture(bot, pictures):
    await lore(bot, SHEET_LINES + 20)
    await bot.say("/sc lore entries")
    await bot.say(re.search(r"往后看：(.*)", pictures[0])[1])
    assert numbers(pictures[0]) + numbers(pictures[1]) == list(range(1, SHEET_LINES + 21))


async def test_with_no_picture_a_long_list_comes_in_pages(bot):
    await lore(bot, 40)
    page = await bot.say("/sc lore entries")
    assert "地点12" in page and "地点13" not in page and "第 1/4 页" in page


async def test_the_owner_can_turn_pictures_off(bot, pictures):
    bot.settings.play.pictures = False
    await lore(bot, 40)
    assert "第 1/4 页" in await bot.say("/sc lore entries")


async def test_a_name_is_never_markup(bot, pictures):
    await lore(bot, 40, "<i>")
    await bot.say("/sc lore entries")
    assert "&lt;i&gt;30" in pictures[0] and "<i>" not in pictures[0]


async def test_a_banned_word_past_the_first_page_is_not_drawn(bot, pictures):
    await lore(bot, 40)
    bot.host.banned = ["地点29"]
    assert "第 1/4 页" in await bot.say("/sc lore entries")
    assert not pictures


async def test_a_drawn_panel_can_also_be_had_as_text(bot, pictures):
    await bot.say("/sc on")
    bot.script(PANEL)
    await bot.say("看天")
    assert await bot.say("/sc 更多") == ""
    assert "color:gold" in pictures[0] and "/sc 更多 文字" in pictures[0]
    assert await bot.say("/sc 更多 文字") == "【状态】\n心情：晴"


async def test_a_panels_words_keep_their_lines_and_its_markup_gains_none(bot, pictures):
    await bot.say("/sc on")
    bot.script(
        "雨停了。<style>p {\n color: gold }</style>"
        '<details class="a">\n  <p style="top:0;\nleft:0">\n  甲\n  乙\n  </p>\n</details>'
    )
    await bot.say("看天")
    await bot.say("/sc 更多")
    assert "甲<br>乙" in pictures[0] and pictures[0].count("<br>") == 1


async def test_the_prompts_shares_are_bars(bot, pictures):
    await bot.say("/sc on", group="1")
    await bot.say("看天", group="1", to_bot=True)
    await bot.say("/sc prompt", group="1")
    shares = [float(share) for share in re.findall(r"--share:([\d.]+)%", pictures[0])]
    assert len(shares) > 1 and sum(shares) == pytest.approx(100, abs=1)


@pytest.mark.parametrize(
    ("name", "where", "hinted"),
    [
        ("晚风.JSON", {}, True),
        ("作业.pdf", {}, False),
        ("晚风.json", {"user": PLAYER}, False),
        ("晚风.json", {"group": "1"}, False),
    ],
)
async def test_only_an_operators_likely_file_gets_a_hint(bot, name, where, hinted):
    assert ("/sc 导入" in await bot.say("", file=ChatFile(name, b"{}"), **where)) is hinted
