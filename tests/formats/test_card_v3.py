"""Card v3 and the template extension's entries, as they show in a prompt."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from maibot_scene.preset_manager.draft import draft_prompt
from maibot_scene.tavern.cards import parse_card
from maibot_scene.tavern.lore.activation import opening_timers
from support.cardfiles import card
from support.drafting import messages_of, moment_of, sent, setup_of

CHAT = ["第一句", "第二句", "第三句"]


def entry(content, *keys, **fields):
    return {"content": content, "keys": list(keys), "constant": not keys, "enabled": True, **fields}


def drafted(*entries, said="你好", history=CHAT, layout="scene", book=None, data=None, **moment):
    raw = card(character_book={"entries": list(entries), **(book or {})}, **data or {})
    setup = setup_of(card=parse_card(raw), layout=layout)
    return draft_prompt(setup, moment_of(said, history, **moment))


def fires(*entries, **options):
    return "秘闻" in sent(drafted(*entries, **options))


@pytest.mark.parametrize(
    ("lines", "in_scene", "in_tavern"),
    [
        ("@@activate_only_after 2", True, True),
        ("@@activate_only_after 3", False, True),
        ("@@activate_only_after 2\n@@activate_only_after 3", True, True),
        ("@@activate_only_every 2", True, True),
        ("@@activate_only_every 3", False, True),
        ("@@activate_only_every 0", True, True),
        ("@@is_greeting 0", True, True),
        ("@@is_greeting 1", False, True),
        ("@@additional_keys 再见, 你好", True, True),
        ("@@additional_keys 你好\n@@additional_keys 再见", False, True),
        ("@@exclude_keys 再见,你好", False, True),
        ("@@exclude_keys 第二句", True, True),
        ("@@exclude_keys 第二句\n@@scan_depth 3", False, True),
        ("@@dont_activate", False, False),
        ("@@dont_activate\n@@activate_only_after 9\n@@activate", True, True),
        ("@@depth 1\n@@@dont_activate", True, False),
        ("@@depth soon\n@@@dont_activate", False, False),
        ("@@is_user_icon a\n@@@instruct_depth 4\n@@@activate_only_after 9", False, True),
        ("@@other\n@@@scan_depth 1\n@@@activate_only_after 9", True, True),
        ("\n@@activate_only_after 9\r", False, True),
        ("@@render_after", False, False),
    ],
)
def test_decorators_decide_whether_an_entry_is_sent(lines, in_scene, in_tavern):
    lore = entry(f"{lines}\n秘闻")
    assert (fires(lore), fires(lore, layout="tavern")) == (in_scene, in_tavern)


def test_messages_that_have_left_the_context_still_count():
    lore = entry("@@activate_only_after 4\n秘闻")
    assert [fires(lore, history=[], earlier=n) for n in (5, 7)] == [False, True]
    spare = entry("@@ignore_on_max_context\n秘闻")
    assert [fires(spare, earlier=n) for n in (0, 2)] == [True, False]


def test_a_match_is_remembered():
    for line, said, again in (("keep", "你好", True), ("dont", "灯塔", False)):
        lore = entry(f"@@{line}_activate_after_match\n秘闻", "灯塔")
        assert not fires(lore)
        first = drafted(lore, said="灯塔")
        assert "秘闻" in sent(first)
        assert fires(lore, said=said, timers=first.timers) == again


def test_an_entry_can_belong_to_one_greeting():
    lore = entry("@@is_greeting 2\n秘闻")
    assert [fires(lore, timers=opening_timers(n)) for n in range(3)] == [False, False, True]


@pytest.mark.parametrize(
    ("lines", "order"),
    [
        ("@@depth 2", ["第二句", "秘闻", "第三句"]),
        ("@@depth -3", ["你好", "秘闻"]),
        ("@@depth 99", ["外貌", "秘闻", "第一句"]),
        ("@@reverse_depth 1", ["第一句", "秘闻", "第二句"]),
        ("@@position before_desc\n@@depth 0", ["秘闻", "外貌"]),
        ("@@position after_desc", ["外貌", "秘闻", "性子"]),
        ("@@position personality", ["性子", "秘闻", "雨夜"]),
        ("@@position scenario", ["雨夜", "秘闻", "第一句"]),
        ("@@position elsewhere\n@@@depth 2", ["第二句", "秘闻", "第三句"]),
    ],
)
def test_decorators_place_an_entry(lines, order):
    data = {"description": "外貌", "personality": "性子", "scenario": "雨夜"}
    text = sent(drafted(entry(f"{lines}\n秘闻"), data=data))
    assert sorted(order, key=text.index) == order
    assert text.count("秘闻") == 1


@pytest.mark.parametrize(
    ("lines", "role"),
    [
        ("@@role assistant\n@@depth 2", "assistant"),
        ("@@role assistant\n@@depth 0", "user"),
        ("@@role user", "user"),
        ("@@role system", "system"),
    ],
)
def test_an_entry_takes_its_role(lines, role):
    messages = messages_of(drafted(entry(f"{lines}\n秘闻")))
    assert [m["role"] for m in messages if "秘闻" in m["content"]] == [role]


@pytest.mark.parametrize("name", ["system_prompt", "post_history_instructions"])
def test_an_active_entry_can_disable_a_prompt_of_the_card(name):
    lore = entry(f"@@disable_ui_prompt {name}", "灯塔")
    assert fires(lore, data={name: "秘闻"})
    assert not fires(lore, data={name: "秘闻"}, said="灯塔")


@pytest.mark.parametrize(
    ("key", "fields", "book", "said", "in_scene", "in_tavern"),
    [
        ("灯(塔|笼)", {"use_regex": True}, {}, "灯笼", True, False),
        ("a/b+", {"use_regex": True}, {}, "A/BB", True, False),
        ("灯(", {"use_regex": True}, {}, "灯(", False, True),
        ("灯(", {"use_regex": True, "extensions": {"position": 0}}, {}, "灯(", True, True),
        ("Rose", {"case_sensitive": True}, {}, "rose", False, True),
        ("第一句", {}, {"scan_depth": 4}, "你好", True, False),
        ("你好", {}, {"token_budget": 1}, "你好", False, True),
    ],
)
def test_the_specifications_own_fields(key, fields, book, said, in_scene, in_tavern):
    lore = entry("秘闻", key, **fields)
    assert fires(lore, said=said, book=book) == in_scene
    assert fires(lore, said=said, book=book, layout="tavern") == in_tavern


def test_priority_decides_what_a_books_budget_keeps():
    low, high = (
        entry("闲话", "你好", insertion_order=9, priority=1),
        entry("秘闻", "你好", priority=2),
    )
    text = sent(drafted(low, high, book={"token_budget": 4}))
    assert ("秘闻" in text, "闲话" in text) == (True, False)


def test_a_hidden_key_wakes_other_entries_unless_the_book_forbids_recursion():
    lore = entry("海边{{hidden_key:灯塔}}"), entry("秘闻", "灯塔")
    assert fires(*lore)
    assert "灯塔" not in sent(drafted(*lore))
    assert not fires(*lore, book={"recursive_scanning": False})


def test_the_nickname_and_the_specifications_macros():
    text = "[{{char}} <char> <BOT> {{reverse:ab}}{{comment: x}}{{// x}}{{hidden_key:x}} {{roll:D1}}"
    data = {"nickname": "小栗", "description": text + r" {{random:a\,b}} {{pick:c}}]"}
    assert "[小栗 小栗 小栗 ba 1 a,b c]" in sent(drafted(data=data))
    assert "[阿栗 阿栗 阿栗 " in sent(drafted(data=data, layout="tavern"))


def test_group_greetings_are_kept_apart():
    parsed = parse_card(card(first_mes="早", group_only_greetings=["大家早"]))
    assert (parsed.greetings, parsed.group_greetings) == (("早",), ("大家早",))


@pytest.mark.parametrize("layout", ["scene", "tavern"])
@pytest.mark.parametrize(
    ("title", "enabled", "is_sent"),
    [
        ("[GENERATE:BEFORE] 开头", False, True),
        ("[GENERATE:AFTER]", False, True),
        ("[GENERATE:3:AFTER]", True, False),
        ("[RENDER:AFTER]", True, False),
        ("[InitialVariables]", True, False),
        ("[InitVar]", False, False),
    ],
)
def test_the_template_extensions_titles(layout, title, enabled, is_sent):
    assert fires(entry("秘闻", comment=title, enabled=enabled), layout=layout) == is_sent


def test_a_condition_is_kept_for_the_template_engine():
    book = parse_card(card(character_book={"entries": [entry("@@if a > 1\r\n秘闻")]})).book
    assert (book.entries[0].condition, book.entries[0].content) == ("a > 1", "秘闻")


NAMES = "depth reverse_depth role position scan_depth activate_only_every exclude_keys other"
LINES = st.builds(
    "{}{} {}".format,
    st.sampled_from(["@@", "@@@"]),
    st.sampled_from(NAMES.split()),
    st.sampled_from(["", "0", "-1", "1e99", "nan", "user", "scenario", ",", "/(/"]),
)


@given(st.lists(LINES | st.sampled_from(["", "秘闻"]), max_size=6))
def test_no_decorator_line_reaches_the_model(lines):
    assert "@@" not in sent(drafted(entry("\n".join(lines))))
