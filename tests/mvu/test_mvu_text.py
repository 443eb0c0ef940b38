"""What players and the model read of a tree and its updates."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from ruamel.yaml import YAML

from maibot_scene.tavern.mvu import (
    PLACEHOLDER,
    as_stored,
    changed_lines,
    fill_variable_macros,
    has_variable_macros,
    tree_lines,
    value_at,
    without_updates,
)


@pytest.mark.parametrize(
    "block",
    [
        "<UpdateVariable>\n<Analysis>想</Analysis>\n_.set('a', 1);\n</UpdateVariable>",
        "```xml\n<updatevariable>\n```json\n[]\n```\n</updatevariable>\n```",
        "<Analysis>想</Analysis>\n<JSONPatch>[]</JSONPatch>",
        "<UpdateVariable>\n想\n<JSONPatch>[]</JSONPatch>",
        "<UpdateVariable>\n想\n_.set('a', 1);//因为",
        "_.set('a', {\n  b: 1\n});//因为\n_.add('a', 1)\n_.set('a', 'b);",
        "<details><summary>变量</summary>\n<UpdateVariable></UpdateVariable>\n</details>",
        "<initvar>\na: 1\n</initvar>",
        "<status_current_variable>a: 1</status_current_variable>",
    ],
)
def test_an_update_is_hidden(block):
    assert without_updates(f"雨停了。\n\n{block}\n\n天亮了。") == "雨停了。\n\n天亮了。"
    assert without_updates(f"雨停了。\n{block}\n{PLACEHOLDER}") == f"雨停了。\n{PLACEHOLDER}"


@pytest.mark.parametrize(
    "block",
    [
        "<UpdateVariable>\n<Analysis>想</Analysis>\n_.set(a, 1);\n_.add(b, 2);\n</UpdateVariable>",
        '<UpdateVariable>\n<JSONPatch>\n[{"op": "remove"}]\n</JSONPatch>\n</UpdateVariable>',
    ],
)
def test_an_update_is_hidden_wherever_it_is_cut_off(block):
    for end in range(len("<Upda"), len(block)):
        assert without_updates(f"雨停了。\n{block[:end]}") == "雨停了。"


@pytest.mark.parametrize(
    "text", ["  ^_.^ 你好\n", "<Analysis>案情</Analysis>", "```\n\n```", "a < b", "<update>新闻"]
)
def test_other_text_stays(text):
    assert without_updates(text) == text == as_stored(text)


def test_a_tag_that_is_only_mentioned_hides_no_story():
    text = "稍后写<UpdateVariable>。雨停了。\n<UpdateVariable>_.add('a', 1);</UpdateVariable>"
    assert without_updates(text) == "稍后写。雨停了。"


def test_a_stored_reply_loses_only_the_echo():
    echo = "<status_current_variable>\na: 1\n</status_current_variable>"
    assert as_stored(f"雨。\n\n{echo}\n\n_.add('a', 1);") == "雨。\n\n_.add('a', 1);"


@pytest.mark.parametrize(
    ("path", "value"),
    [
        ("a.b[1]", 2),
        ("a.b.0", 1),
        ("a['c.d']", 3),
        ("a.b.length", 2),
        ("a.b[-1]", None),
        ("x.y", 4),
    ],
)
def test_paths(path, value):
    assert value_at({"a": {"b": [1, 2], "c.d": 3}, "x.y": 4}, path) == value


def test_a_printed_value_is_escaped_and_never_filled_again():
    scopes = {"chat": {"a": "{{get_chat_variable::b}}", "b": {"c": 1, "d": [{"$e": 1}]}}}
    text = "{{get_chat_variable::a}}\n- {{format_chat_variable::b}}"
    assert has_variable_macros(text) and not has_variable_macros("{{getvar::a}}")
    filled = fill_variable_macros(text, scopes, lambda value: f"«{value}»")
    assert filled == "«{{get_chat_variable::b}}»\n- «c: 1\n  d:\n    - {}»"


def test_printing_has_a_limit():
    filled = fill_variable_macros(
        "{{get_chat_variable::a}}" * 99, {"chat": {"a": "字" * 10**5}}, str
    )
    assert len(filled) == 1_000_000


WORDS = st.lists(st.sampled_from([*"茶a1 :#-'\"\n\t[{,|>&\\\x85", "true", "null"]), max_size=4).map(
    "".join
)
VALUES = st.recursive(
    WORDS | st.sampled_from([None, True, 0, -1.5]),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(WORDS, inner, max_size=3),
    max_leaves=8,
)


@settings(max_examples=200, derandomize=True, deadline=None)
@given(st.dictionaries(WORDS, VALUES, max_size=3))
def test_printed_yaml_reads_back(values):
    text = fill_variable_macros("{{format_chat_variable::a}}", {"chat": {"a": values}}, str)
    assert YAML(typ="safe", pure=True).load(text) == values


def test_a_tree_reads_well():
    values = {
        "小林": {"好感度": [10, "0到100"], "在场": True, "$x": 1},
        "包": [["伞", "茶"], "物品"],
    }
    assert tree_lines(values, "zh") == ["小林：", "　好感度：10", "　在场：是", "包：伞、茶"]
    assert tree_lines({"watch": ["Wren", "Marlow"], "oil": 0, "log": {}}, "en") == [
        "watch: Wren, Marlow",
        "oil: 0",
        "log: none",
    ]


def test_changes_read_well():
    before = {"小林": {"好感度": [10, "说明"]}, "包": ["伞", "茶", "茶"], "旧": 1, "$x": 1}
    after = {"小林": {"好感度": [15, "说明"]}, "包": ["伞", "茶", "灯"], "新": {"数": 2}, "$x": 2}
    assert changed_lines(before, before, "zh") == []
    assert changed_lines(before, after, "zh") == [
        "小林·好感度：10 → 15",
        "包：新增 灯",
        "包：移除 茶",
        "新：（数 2）（新增）",
        "旧：已移除",
    ]
