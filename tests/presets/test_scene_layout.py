"""The `scene` layout, seen in the messages that it sends."""

import logging
import re

import pytest
from hypothesis import given
from hypothesis import strategies as st

from maibot_scene.assembler.blocks import Block
from maibot_scene.log import log_to, logger
from maibot_scene.preset_manager.inputs import AuthorsNote, HistoryLine
from maibot_scene.preset_manager.selection import EntrySelection
from maibot_scene.tavern.cards import parse_card
from maibot_scene.tavern.lore.reading import parse_lorebook
from support.drafting import build
from support.presets import HISTORY, entry, preset

LIGHT = entry("light", "LIGHT", name="文风-轻小说")
COZY = entry("cozy", "COZY", name="文风-治愈", on=False)
PLAIN = preset(
    entry("first", "FIRST", name="写作指南"),
    LIGHT,
    COZY,
    entry("main", "MAIN"),
    entry("off", "OFF", on=False),
    entry("nsfw", "SLOT"),
    HISTORY,
    entry("second", "SECOND", role="user", injection_position=1, injection_depth=5),
    entry("jailbreak", "SLOT"),
    entry("prefill", "PREFILL", role="assistant"),
    entry("stray", "STRAY", name="文风-武侠", on=None),
)


def outline(source, **choices):
    """The capitals and tags of the system message, with the base prompt as BASE."""
    system = build(source, **choices)[0]["content"]
    system = re.sub(r"<scene>.*</players>", "BASE", system, flags=re.S)
    return " ".join(system.split())


@pytest.mark.parametrize(
    ("choices", "expected"),
    [
        ({}, "MAIN BASE FIRST SECOND LIGHT"),
        ({"selection": EntrySelection(style="cozy")}, "MAIN BASE FIRST SECOND COZY"),
        ({"selection": EntrySelection(style="stray")}, "MAIN BASE FIRST SECOND STRAY"),
        ({"selection": EntrySelection(style="off")}, "MAIN BASE FIRST SECOND OFF"),
        ({"selection": EntrySelection(style="deleted")}, "MAIN BASE FIRST SECOND LIGHT"),
        ({"include_main": False}, "BASE FIRST SECOND LIGHT"),
        ({"include_guidelines": False}, "MAIN BASE LIGHT"),
        ({"include_style": False}, "MAIN BASE FIRST SECOND"),
    ],
)
def test_four_parts_in_order(choices, expected):
    assert outline(PLAIN, **choices) == expected


def test_the_log_gives_the_mode_and_counts(caplog):
    log_to(logging.getLogger("layout"))
    with caplog.at_level(logging.INFO):
        build(PLAIN)
        build({"prompts": PLAIN["prompts"]})
    logger.remove()
    assert [message.partition(", ")[2] for message in caplog.messages] == [
        "prompt_order mode: main=1, guidelines=1, style=1, other=1",
        "name-matching mode: main=1, guidelines=1, style=0, other=0",
    ]


@pytest.mark.parametrize("order", [None, [], "none", [{"order": [{"identifier": "absent"}]}]])
def test_names_decide_with_no_usable_order(order):
    raw = preset(
        entry("ticked", "TICKED", name="✔️电竞解说"),
        entry("banned", "BANNED", name="禁词表"),
        entry("other", "OTHER"),
        entry("guide", "GUIDE", name="Zhinan"),
        LIGHT,
        entry("main", "MAIN"),
        prompt_order=order,
    )
    assert outline(raw) == "MAIN BASE GUIDE BANNED"
    assert outline(raw, selection=EntrySelection(style="ticked")) == "MAIN BASE GUIDE BANNED TICKED"


def texts(*contents):
    return [entry(f"entry {text}", text) for text in contents]


@pytest.mark.parametrize(
    ("entries", "expected"),
    [
        pytest.param(
            [*texts("<voice>\nINTRO"), LIGHT, COZY, *texts("</voice>\n<rules>", "A", "</rules>")],
            "BASE <rules> A </rules> <voice> INTRO LIGHT </voice>",
            id="a-wrapper-moves-with-the-style",
        ),
        pytest.param(
            [*texts("<rules>", "A"), LIGHT, COZY, *texts("</rules>")],
            "BASE <rules> A </rules> LIGHT",
            id="a-wider-pair-stays",
        ),
        pytest.param(
            [entry("nsfw", "SLOT\n<rules>"), *texts("A"), entry("jailbreak", "</rules>\nSLOT")],
            "BASE <rules> A </rules>",
            id="skipped-entries-leave-their-halves",
        ),
        pytest.param(
            [*texts("<data>", "<chat>"), entry("nsfw", "SLOT"), *texts("</chat>", "</data>", "A")],
            "BASE A",
            id="empty-pairs-are-dropped",
        ),
        pytest.param(
            [entry("main", "<all>\nMAIN"), *texts("A", "</all>")],
            "<all> MAIN BASE A </all>",
            id="main-may-open",
        ),
        pytest.param(
            [*texts("<all>", "A"), entry("main", "MAIN\n</all>")],
            "MAIN BASE <all> A </all>",
            id="main-may-not-close",
        ),
        pytest.param(
            [entry("opener", "<rules>", on=False), *texts("A\n</rules>")],
            "BASE A",
            id="the-other-half-is-off",
        ),
        pytest.param(
            texts("<Rule_List>", "A", "</rulelists>"),
            "BASE <Rule_List> A </Rule_List>",
            id="a-misspelt-closer",
        ),
        pytest.param(
            [*texts("Use <think> here."), entry("jailbreak", "Stop at </think> now.")],
            "BASE Use <think> here.",
            id="mentions-are-not-pairs",
        ),
        pytest.param(
            texts("<1st_part>", "<【设定】>", "</【设定】>", "A\n</1st_part>"),
            "BASE <1st_part> A </1st_part>",
            id="a-name-may-start-with-a-digit-or-a-sign",
        ),
        pytest.param(texts("<user>\nA\n</user>"), "BASE 小林 A", id="an-old-macro-as-a-tag"),
    ],
)
def test_tags_across_entries(entries, expected):
    assert outline(preset(*entries)) == expected


@given(st.data())
def test_nested_tags_stay_balanced_wherever_their_entries_go(data):
    forests = st.recursive(st.just([]), lambda inner: st.lists(inner, max_size=3), max_leaves=8)

    def lines(forest, depth):
        for tree in forest:
            yield from (f"<t{depth}>", *lines(tree, depth + 1), f"</t{depth}>")
        yield from data.draw(st.sampled_from([(), ("WORDS",)]))

    contents = ["WORDS", *lines(data.draw(forests), 0)]
    slots = data.draw(
        st.permutations(["main", "nsfw", "jailbreak", *map(str, range(len(contents)))])
    )
    entries = [entry(slot, text) for slot, text in zip(slots, contents, strict=False)]
    at = data.draw(st.integers(0, len(entries)))
    entries[at:at] = [LIGHT, COZY]
    switches = {
        f"include_{part}": data.draw(st.booleans()) for part in ("main", "guidelines", "style")
    }
    opened = []
    for slash, name in re.findall(r"<(/?)(t\d+)>", outline(preset(*entries), **switches)):
        if slash:
            assert opened.pop() == name
        else:
            opened.append(name)
    assert opened == []


@pytest.mark.parametrize(
    ("reader", "choices", "expected"),
    [
        ("reader", {}, "BASE [TERSE] LAST"),
        ("jailbreak", {}, "BASE LAST TERSE"),
        ("reader", {"include_guidelines": False}, "BASE TERSE"),
        ("reader", {"include_style": False}, "BASE [] LAST"),
    ],
)
def test_a_style_that_only_sets_a_variable(reader, choices, expected):
    raw = preset(
        entry("a", "{{setvar::style::FLOWERY}}"),
        entry("b", "{{setvar::style::TERSE}}", on=False),
        entry(reader, "[{{getvar::style}}]"),
        entry("last", "LAST"),
    )
    assert outline(raw, selection=EntrySelection(style="b"), **choices) == expected


def test_a_style_with_a_heading_keeps_the_text_that_only_a_skipped_entry_reads():
    style = entry("a", "HEAD{{setvar::wf::TERSE WORDS}}", name="文风-甲")
    assert outline(preset(style, entry("jailbreak", "{{getvar::wf}}"))) == "BASE HEAD TERSE WORDS"


@pytest.mark.parametrize(
    ("style", "order", "expected"),
    [
        ("{{setvar::wf::TERSE}}", ["{{setvar::wf::}}", "[{{getvar::wf}}]"], "BASE [TERSE] LAST"),
        ("TERSE", ["<my_style>", "</my_style>"], "BASE LAST <my_style> TERSE </my_style>"),
    ],
)
def test_a_style_from_outside_the_order_finds_the_place_kept_for_it(style, order, expected):
    styles = [entry(key, style, name=f"文风-{key}", on=None) for key in "ab"]
    raw = preset(*texts(*order, "LAST"), HISTORY, *styles)
    assert outline(raw, selection=EntrySelection(style="b")) == expected


def test_a_marker_of_the_presets_own_is_skipped():
    assert outline(preset(entry("own", "MARKER", marker=True), *texts("A"))) == "BASE A"


def test_a_prefill_is_skipped_although_the_history_is_off():
    raw = preset(
        entry("early", "EARLY", role="assistant"),
        entry("chatHistory", on=False),
        entry("prefill", "PREFILL", role="assistant"),
    )
    assert outline(raw) == "BASE EARLY"


def test_with_no_order_a_guide_is_sent_whatever_else_it_looks_like():
    guide = entry("guide", "<rule>GUIDE</rule>", name="文风指南")
    banned = entry("banned", "<rule>BANNED</rule>", name="✔️禁词表")
    raw = preset(banned, guide, COZY, prompt_order=None)
    expected = "BASE <rule>GUIDE</rule> <rule>BANNED</rule> COZY"
    assert outline(raw, selection=EntrySelection(style="cozy")) == expected


def test_the_stock_order_comes_after_any_other():
    raw = preset(entry("main", "MAIN"), *texts("A"))
    stock = {"character_id": 100000, "order": [{"identifier": "main", "enabled": True}]}
    own = raw["prompt_order"][0] | {"character_id": 7}
    assert outline(raw | {"prompt_order": [stock, own]}) == "MAIN BASE A"
    assert outline(raw | {"prompt_order": [stock]}) == "MAIN BASE"


def test_a_skipped_entry_still_sets_its_variables():
    raw = preset(entry("nsfw", "{{setvar::mood::CALM}}SLOT"), entry("a", "{{getvar::mood}}"))
    assert outline(raw) == "BASE CALM"


def test_changing_entries_move_to_the_last_message_at_once_when_asked():
    raw = preset(
        entry("die", "{{setvar::luck::{{roll:1d6}}}}"),
        *texts("<rules>\nLUCK {{getvar::luck}}", "STEADY\n</rules>"),
    )
    assert outline(raw) == "BASE <rules> LUCK 1 STEADY </rules>"
    moved = EntrySelection(move_changing=True)
    assert outline(raw, selection=moved) == "BASE <rules> STEADY </rules>"
    assert build(raw, selection=moved)[-1]["content"] == "<rules>\nLUCK 1\n\n</rules>\n\n推开门"


@pytest.mark.parametrize("language", ["zh", "en"])
def test_the_cast_is_in_the_base_prompt_and_the_turn_opens_the_last_message(language):
    fields = ("description", "personality", "scenario", "mes_example", "system_prompt")
    card = {field: field.upper() for field in (*fields, "post_history_instructions")}
    card |= {"name": "阿栗", "extensions": {"depth_prompt": {"prompt": "DEPTH"}}}
    lore = [{"constant": True, "content": "CONSTANT"}, {"key": ["门"], "content": "KEYED"}]
    system, *history, last = build(
        preset(entry("guide", "GUIDE")),
        {
            "history": [
                HistoryLine("user", "你好"),
                HistoryLine("system", "天黑了"),
                HistoryLine("assistant", "请进"),
            ],
            "standing": [Block("protocol", "state", "system", "STANDING")],
            "passing": [Block("state", "state", "system", "PASSING")],
        },
        card=parse_card({"spec": "chara_card_v2", "data": card}),
        lorebooks=[parse_lorebook({"entries": lore}, "book")],
        persona="PERSONA",
        note=AuthorsNote("NOTE"),
        language=language,
    )
    assert re.findall("[A-Z_]{4,}", system["content"]) == [
        *("SYSTEM_PROMPT", "DESCRIPTION", "PERSONALITY", "SCENARIO", "PERSONA", "CONSTANT"),
        *("MES_EXAMPLE", "STANDING", "GUIDE"),
    ]
    assert [message["role"] for message in history] == ["user", "assistant"]
    assert "天黑了" in history[0]["content"]
    assert re.findall("[A-Z_]{4,}|推开门$", last["content"]) == [
        *("KEYED", "DEPTH", "POST_HISTORY_INSTRUCTIONS", "NOTE", "PASSING", "推开门")
    ]


@pytest.mark.parametrize("flag", [{}, {"promptOnly": True}])
def test_the_input_reaches_the_model_whatever_a_script_says(flag):
    script = {"findRegex": "/[\\s\\S]+/", "replaceString": "", "placement": [1], **flag}
    raw = preset(entry("main", "MAIN"), extensions={"regex_scripts": [script]})
    assert build(raw)[-1] == {"role": "user", "content": "推开门"}


def test_a_request_with_no_input_still_ends_with_a_user_message():
    messages = build(PLAIN, {"input": "", "history": [HistoryLine("assistant", "请进")]})
    assert [message["role"] for message in messages] == ["system", "assistant", "user"]


def test_history_leaves_in_large_steps():
    lines = [HistoryLine(("user", "assistant")[n % 2], f"{n} {'雨' * 100}") for n in range(120)]
    starts = [
        build(PLAIN, {"history": lines[:end], "context_tokens": 5000})[1]["content"]
        for end in range(60, 120, 2)
    ]
    assert 1 < len(set(starts)) <= 6
