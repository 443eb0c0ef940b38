"""Each request repeats the start of the last, or somebody is told what prevents that."""

import json
import re
from itertools import pairwise
from statistics import mean

import pytest

from maibot_scene.assembler.repeats import repeated_share
from maibot_scene.preset_manager.compiled import compile_preset
from maibot_scene.preset_manager.inputs import HistoryLine
from maibot_scene.preset_manager.selection import EntrySelection
from support import needs_shared
from support.bot import give, play
from support.drafting import build
from support.presets import CORPUS, HISTORY, entry, preset
from support.scripted import STATE_MACRO, lighthouse, update

STORY = [HistoryLine(role, "OLD") for role in ("user", "assistant") * 10]
LONG = "长" * 500
DIE = entry("die", "DIE {{roll:1d1000000}}", name="骰子")


def outline(*entries, history=STORY, **choices):
    """The capitals and one-letter tags, with `|` for the history. The tail has 400 tokens."""
    first, *_, last = build(
        preset(*entries), {"history": history, "context_tokens": 10_000}, **choices
    )
    return " ".join(re.findall(r"</?\w>|[A-Z]+|\|", f"{first['content']}|{last['content']}"))


def rules(*texts):
    return [entry(f"rule {n}", text) for n, text in enumerate(texts)]


@pytest.mark.parametrize(
    ("texts", "expected"),
    [
        pytest.param(["A", "B"], "| A B", id="short-rules-stay"),
        pytest.param(["A", f"B{LONG}", "C"], "B | A C", id="a-bulky-rule-goes-alone"),
        pytest.param(["A", *(x + LONG[:150] for x in "BCD")], "A B | C D", id="the-last-stay"),
        pytest.param(["<r>", f"A{LONG}", "B", "</r>"], "<r> A </r> | <r> B </r>", id="tags-hold"),
        pytest.param([f"A{LONG}\n\nB {{{{roll:6}}}}\n\nC"], "A C | B", id="only-the-die-stays"),
        pytest.param(
            [f"{{{{if {{{{roll:6}}}}}}}}\n\nA{LONG}\n\n{{{{/if}}}}"], "| A", id="a-branch"
        ),
    ],
)
def test_a_story_under_way_keeps_a_short_tail_of_the_last_rules(texts, expected):
    assert outline(HISTORY, *rules(*texts)) == expected


def test_the_authors_order_holds_in_the_opening_turns_and_for_whoever_asks():
    entries = [DIE, HISTORY, *rules(f"A{LONG}")]
    assert outline(*entries) == "A | DIE"
    assert outline(*entries, history=STORY[2:]) == "DIE | A"
    assert outline(*entries, selection=EntrySelection(keep_order=True)) == "DIE | A"


@needs_shared
@pytest.mark.parametrize("path", CORPUS, ids=lambda path: path.stem)
def test_rearranging_a_real_preset_loses_no_line_and_no_half_of_a_tag(path):
    compiled = compile_preset(json.loads(path.read_bytes()), path.stem)
    moment = {"history": STORY, "context_tokens": 64_000}
    kept, moved = (
        "\n".join(m["content"] for m in build(compiled, moment, rearranges=on))
        for on in (False, True)
    )
    assert [x for x in map(str.strip, re.split(r"\n|<[^<>\n]*>", kept)) if x not in moved] == []
    for name in set(re.findall(r"</([^<>\n]+)>", kept)):
        unpaired = {text.count(f"<{name}>") - text.count(f"</{name}>") for text in (kept, moved)}
        assert len(unpaired) == 1, name


async def shares(bot, turns, tail=lambda turn: ""):
    await bot.say("/sc on")
    for turn in range(turns):
        bot.script(f"{turn}{'潮' * 200}{tail(turn)}")
        await bot.say(f"第{turn}步")
    return [repeated_share(a.messages, b.messages) for a, b in pairwise(bot.story_calls)]


async def test_in_the_tavern_layout_history_leaves_in_steps_and_examples_hold_still(bot):
    bot.settings.prompt.layout, bot.settings.prompt.context_tokens = "tavern", 6000
    bot.settings.limits.player_turns_per_minute = bot.settings.limits.chat_turns_per_minute = 0
    examples = f"<START>\n{{{{char}}}}: {LONG[:200]}\n" * 10
    markers = entry("dialogueExamples", marker=True), HISTORY
    card = {"name": "阿栗", "first_mes": "请进。", "mes_example": examples}
    await give(bot, 晚风=preset(entry("main", LONG), *markers), 阿栗=card)
    await play(bot, "/sc preset use 晚风", "/sc card use 阿栗")
    assert mean((await shares(bot, 46))[-20:]) > 0.75


async def test_a_cards_changing_state_stays_out_of_the_start(bot):
    bot.settings.limits.player_turns_per_minute = 0
    scenario = "今夜的好感是<%= getvar('stat_data.守塔人.好感度') %>"
    await give(bot, 守塔人=lighthouse(description=f"守塔人。{STATE_MACRO}", scenario=scenario))
    await bot.say("/sc card use 守塔人")
    await shares(bot, 13, lambda turn: update("/守塔人/好感度", turn * 4 + 3))
    before, last = (call.messages for call in bot.story_calls[-2:])
    assert last[: len(before) - 1] == before[:-1]
    assert "今夜的好感是47" in last[-1]["content"] and "守塔人。" in last[-1]["content"]


@pytest.mark.parametrize(
    ("entries", "named"),
    [
        ([DIE, HISTORY], "骰子"),
        ([HISTORY, entry("last", LONG * 2, name="结尾")], "结尾"),
        (
            [HISTORY, entry("deep", "DEEP", name="深处", injection_position=1, injection_depth=9)],
            "深处",
        ),
        ([HISTORY], None),
    ],
)
async def test_the_prompt_command_names_what_spoils_the_cache(bot, entries, named):
    bot.settings.prompt.layout = "tavern"
    await give(bot, 晚风=preset(*entries))
    await bot.say("/sc preset use 晚风")
    share = (await shares(bot, 8))[-1]
    answer = await bot.say("/sc prompt")
    assert f"开头 {int(share * 100)}% 和上一轮相同" in answer
    assert re.findall("断在「(.*?)」", answer) == ([named] if named else [])
