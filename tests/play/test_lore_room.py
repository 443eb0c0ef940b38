"""How much lore a turn sends, and what is said when some cannot be."""

import re

import pytest

from support.bot import PLAYER, give, play
from support.cardfiles import card
from support.filler import filler

LAYOUTS = pytest.mark.parametrize("layout", ["scene", "tavern"])


def lore(count, size, *keys, name="常", **extensions):
    return [
        {
            "comment": f"{name}{n}",
            "content": f"〔{name}{n}〕" + "山" * size,
            "keys": list(keys),
            "constant": not keys,
            "insertion_order": n,
            "extensions": {"position": 0, **extensions},
        }
        for n in range(count)
    ]


def in_prompt(bot, name="常"):
    return sorted(map(int, re.findall(rf"〔{name}(\d+)〕", bot.prompt)))


async def begin(bot, entries, layout="scene", **fields):
    bot.settings.prompt.layout = layout
    await give(
        bot,
        阿栗=card(first_mes="雨停了，她推开窗。", character_book={"entries": entries}, **fields),
    )
    await play(bot, "/sc card use 1", "/sc on")


@LAYOUTS
async def test_constant_lore_is_sent_whole_and_leaves_keyed_lore_its_quarter(bot, layout):
    await begin(bot, lore(30, 1000) + lore(20, 1000, "灯塔", name="词"), layout)
    assert "「上下文上限」" not in await bot.say("去灯塔")
    assert (in_prompt(bot), in_prompt(bot, "词")) == ([*range(30)], [*range(6, 20)])
    explained = await bot.say("/sc prompt")
    assert re.search("世界书 ×6 去掉.*超出关键词条目的额度", explained)
    assert "词5" in explained


@LAYOUTS
@pytest.mark.parametrize("place", [{}, {"position": 4, "depth": 9}])
async def test_the_history_gives_way_first(bot, layout, place):
    await begin(bot, lore(50, 1000, **place), layout)
    bot.script(*(f"〔答{n}〕" + filler(2500) for n in range(6)))
    await play(bot, *(f"第{n}步" for n in range(7)))
    assert in_prompt(bot) == [*range(50)]
    assert 5 in in_prompt(bot, "答")
    assert 0 not in in_prompt(bot, "答")


@LAYOUTS
async def test_a_card_that_cannot_fit_plays_and_names_a_size_that_is_enough(bot, layout):
    await begin(bot, lore(80, 1000) + lore(1, 2000, "步", name="词"), layout)
    bot.script(*(f"〔答{n}〕" + filler(900) for n in range(4)))
    said = "".join([await bot.say(f"第{n}步") for n in range(4)])
    assert said.count("「上下文上限」") == 1
    kept = in_prompt(bot)
    assert len(kept) > 50
    assert kept == [*range(80 - len(kept), 80)]
    assert (2 in in_prompt(bot, "答"), in_prompt(bot, "词")) == (True, [])
    assert re.search(f"世界书 ×{81 - len(kept)} 去掉.*放不下", await bot.say("/sc prompt"))

    bot.settings.prompt.context_tokens = int(re.search(r"约需 (\d+)", said)[1])
    await bot.say("再走")
    assert in_prompt(bot) == [*range(80)]


@pytest.mark.parametrize(
    "fields", [{"character_book": {"entries": lore(80, 1000)}}, {"description": "山" * 80_000}]
)
async def test_a_player_is_told_without_the_name_of_a_setting(bot, fields):
    await give(bot, 阿栗=card(first_mes="雨停了，她推开窗。", **fields))
    await bot.say("/sc card share all")
    said = await play(bot, "/sc card use 1", "/sc on", "你好", user=PLAYER)
    assert "请主人" in said
    assert "「上下文上限」" not in said


@LAYOUTS
@pytest.mark.parametrize("mvu", [False, True])
async def test_an_mvu_card_gets_mvus_lore_settings(bot, layout, mvu):
    start = [{"comment": "[InitVar]", "content": "起始: 1", "enabled": False, "keys": []}] * mvu
    entries = [
        *lore(20, 1000, "灯塔", name="词"),
        *lore(1, 1, "cat", name="半", ignore_budget=True),
        *lore(1, 1, "cat", name="整", ignore_budget=True, match_whole_words=True),
        *lore(1, 1, "阿栗", name="名", ignore_budget=True),
    ]
    await begin(bot, start + entries, layout)
    await bot.say("灯塔 catalog")
    counts = [len(in_prompt(bot, name)) for name in "词半整名"]
    assert counts == ([20, 1, 0, 0] if mvu else [14, 0, 0, 1])


async def test_lore_follows_the_greeting_that_the_story_opened_with(bot):
    entries = [
        {"content": f"@@is_greeting {n}\n〔常{n}〕", "constant": True, "keys": []} for n in (0, 1)
    ]
    await begin(bot, entries, alternate_greetings=["天亮了，她在码头等你。"])
    await bot.say("你好")
    assert in_prompt(bot) == [0]
    await play(bot, "/sc card greeting 2", "你好", "走吧")
    assert in_prompt(bot) == [1]
