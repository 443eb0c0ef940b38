"""Templates, in the real engine."""

import json

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from maibot_scene.tavern.javascript.templates import holds, render_templates
from maibot_scene.tavern.macros.inert import escape_macros, unescape_macros
from support.engine import said, scope

TREE = {"stat_data": {"旅人": {"钱": 5}, "灯": [40, "油"], "话": "{{char}}<%= 1 %>"}}
BRANCHES = "前<% if (missing()) { %>甲<% } else { %>乙<% } %>后"


def texts(engine, *sources, **options):
    rendered = render_templates(engine, sources, scope(TREE, **options))
    assert said(rendered.problems) == []
    return [unescape_macros(text) for text in rendered.texts]


@pytest.mark.parametrize(
    ("source", "expected"),
    [
        ("<%= '<&>' %><%- null %><%= [1, 2]; %><%= 0 // none %>", "<&>1,20"),
        ("a\n  <%_ if (1) { _%>  \nb<% } -%>\nc<%# no %>", "a\nbc"),
        ("<%% x %%>", "<% x %>"),
        ("<%= getvar('stat_data.灯[0]') + variables.stat_data.旅人.钱 %>", "45"),
        ("<%= getvar('no', {defaults: 7}) %><%= getvar('no', 7) %>", "7"),
        ("<%= getvar('stat_data', 'local') %>|<%= getvar('stat_data.灯', {index: 1}) %>", "|油"),
        (
            "<% setvar('a', 9, 'nx'); setvar('a', 1, 'nx'); decvar('a', 2); print(getvar('a')) %>",
            "7",
        ),
        ("<% setvar('a', 1, 'xx') %><%= incvar('a', 9, {max: 4}) %>", "4"),
        (
            "<% setvar('a', [1]); insvar('a', 2); insvar('a', 0, 0);"
            " delvar('a', 1) %><%= variables.a %>",
            "0,2",
        ),
        ("<%= userName + charName + lastUserMessage + getChatMessage(-1) %>", "旅人阿禾来壶茶好"),
        ("<%= getChatMessages(1, 'user') %><%= matchChatMessages(['酒', /茶/]) %>", "来壶茶true"),
        ("<% toastr.error('x'); console.log(1) %><%= _.clamp(9, 0, 3) %>", "3"),
        ("<%= new Date().toISOString() %>", "2030-05-01T12:00:00.000Z"),
        ("<%= YAML.stringify({甲: [1]}) %>", "甲:\n- 1\n"),
        ("<% const s = '}', r = /[{']/; // {\n%><%= `${s}{${r.source}` %>", "}{[{']"),
        ("<%= getvar('stat_data.{{user}}.钱') + variables.stat_data.{{user}}.钱 %>", "10"),
        (
            "<% Array.prototype.last = function () { return this.at(-1) } %><%= [1, 2].last() %>",
            "2",
        ),
        ("<% const o = {}; o.toString = () => 'own' %><%= o %>", "own"),
    ],
)
def test_a_template(engine, source, expected):
    assert texts(engine, source) == [expected]


def test_texts_share_declarations_and_blocks_and_may_repeat_a_name(engine):
    sources = (
        "<% const x = 1, {y} = {y: 5}; var n = 1; function f() { return 9 } if (x > 1) { %>",
        "hidden",
        "<% } %>a",
        "<% const x = 2; var n = n + 1; define('d', 3) %><%= x %>",
        "plain",
        "<%= [x, y, n, f(), d] %>",
    )
    assert texts(engine, *sources) == ["", "", "a", "2", "plain", "2,5,2,9,3"]


@pytest.mark.parametrize(
    "broken",
    [
        BRANCHES,
        "前<% a b %>后",
        "前后<% if (1) { %>甲",
        "甲<% } %>前后",
        "前后<% if (1",
        "前<% setvar('a', 1); (function f() { f() })() %>后",
        "前<% setvar('a' + '.a'.repeat(600), 1) %>后",
        pytest.param(f"前<% for (let n = 2e3; n--; ) {{ %>{'甲' * 999}<% }} %>后", id="much prose"),
        "前<% await new Promise(() => {}) %>后",
        "前<% eval(getvar('stat_data.话')) %>后",
        "前<% for (;;) print('x'.repeat(999)) %>后",
    ],
)
def test_a_failure_costs_only_the_conditional_parts_of_its_own_text(engine, broken):
    rendered = render_templates(
        engine, ["<% %>一", broken, "<% if (1) { %>二<% } %>"], scope(TREE), "abc"
    )
    assert rendered.texts == ["一", "前后", "二"]
    assert rendered.message == TREE
    [problem] = said(rendered.problems)
    assert '"b"' in problem


def test_output_keeps_its_order_across_texts(engine):
    sources = [
        "<% function f() { %>丙<% } for (const n of [1, 2]) { %>甲",
        "乙<% } %>",
        "丁<% f() %>",
    ]
    assert texts(engine, *sources) == ["甲", "乙甲乙", "丁丙"]


def test_without_an_engine_no_code_is_left():
    sources = [BRANCHES, "一<% if (a) { %>", "甲", "<% } %>二", "三"]
    rendered = render_templates(None, sources, scope())
    assert rendered.texts == ["前后", "一", "", "二", "三"]
    assert len(rendered.problems) == 1
    assert render_templates(None, ["三"], scope()).problems == []


def test_prose_keeps_its_macros_and_what_is_printed_is_inert(engine):
    entries = {"页": "{{user}}<%= getvar('stat_data.话') + n %>"}
    source = "{{char}}<%- '[' + await getwi(null, '页', {n: 1}) %><%- await getwi('无') %>"
    rendered = render_templates(engine, [source], scope(TREE, entries=entries))
    printed = escape_macros("{{char}}<%= 1 %>1")
    assert rendered.texts == ["{{char}}" + escape_macros("[") + "{{user}}" + printed]


def test_a_loaded_entry_that_fails_costs_only_itself(engine):
    entries = {"坏": BRANCHES, "环": "<%- await getwi('环') %>"}
    source = "<% if (1) { %><%- await getwi('坏') %><%- await getwi('环') %>好<% } %>"
    rendered = render_templates(engine, [source], scope(entries=entries))
    assert rendered.texts == ["前后好"]
    assert len(rendered.problems) == 2


def test_each_store_is_written_and_macros_cannot_run_what_was_stored(engine):
    source = "<% incvar('n'); setLocalVar('l', getvar('stat_data.话')); delGlobalVar('g') %>"
    kept = escape_macros("{{x}}")
    rendered = render_templates(engine, [source], scope(TREE, local={"k": kept}, global_={"g": 1}))
    assert rendered.message == TREE | {"n": 1}
    assert rendered.local == {"k": kept, "l": escape_macros(TREE["stat_data"]["话"])}
    assert rendered.global_ == {}


def test_a_macro_outside_a_string_keeps_its_type(engine):
    macros = {"{{getvar::a}}": "-2", "{{getvar::b}}": "[1, 2]"}
    source = "<%= 1-{{getvar::a}} %>,<%= {{getvar::b}}.length %>,<%= {{char}} %>"
    assert texts(engine, source, macros=macros) == ["3,2,阿禾"]


SIGNS = [
    "'",
    '"',
    "`",
    "\\",
    "${",
    "}",
    "\n",
    "%>",
    "<%",
    "*/",
    ")",
    ";",
    "boom()",
    "{{char}}",
    "😀",
]


@settings(max_examples=40, derandomize=True, deadline=None)
@given(st.lists(st.sampled_from(SIGNS), min_size=1).map("".join))
def test_a_nickname_never_becomes_code(engine, name):
    source = "<% /* {{user}} */ %><%= JSON.stringify(['{{user}}', `{{user}}`, {{user}}]) %>"
    assert json.loads(texts(engine, source, user=name)[0]) == [name] * 3


@settings(max_examples=200, derandomize=True, deadline=None)
@given(st.lists(st.lists(st.sampled_from([*SIGNS, "{", "/", "<%_", "a"])).map("".join), max_size=4))
def test_no_text_keeps_a_tag(sources):
    rendered = render_templates(None, sources, scope())
    assert len(rendered.texts) == len(sources)
    assert not any("<%" in text for text in rendered.texts)


def test_chance_follows_the_seed(engine):
    source = "<%= [Math.random(), _.random(1e9), _.uniqueId()] %>"
    assert texts(engine, source) == texts(engine, source) != texts(engine, source, seed=2)


def test_conditions(engine):
    problems = []
    conditions = [
        "variables.stat_data.旅人.钱 > 1",
        "getvar('no');",
        "no(",
        "'{{user}}' == userName",
    ]
    assert holds(engine, conditions, scope(TREE), problems) == [True, False, False, True]
    assert len(problems) == 1
    assert holds(None, ["true"], scope()) == [False]
