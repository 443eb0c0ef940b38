"""Start values, commands, schemas and events, beyond what was recorded."""

import json

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from pydantic import TypeAdapter

from maibot_scene.errors import UserError
from maibot_scene.tavern.lore.book import Lorebook, LoreEntry
from maibot_scene.tavern.mvu import (
    VariableTree,
    has_path,
    set_path,
    start_tree,
    update_tree,
    with_new_books,
    without_updates,
)

STORED = TypeAdapter(VariableTree)
SHOP = """
n: 1
word: 无
lit: false
two: [甲, 乙]
Mr. Fox: {mood: 0}
now: 2024/3/5 8:00
bag: {$meta: {extensible: true}, rope: 2}
box: {$meta: {extensible: true, template: {$meta: {extensible: true}, size: 1}}}
"""


class Scripts:
    def __init__(self, schema=None, **listeners):
        self.parse, self.has_schema, self.listeners = schema, bool(schema), listeners

    def listens(self, event):
        return event in self.listeners

    def emit(self, event, arguments):
        self.listeners[event](*arguments)
        return arguments


def oil_schema(values):
    oil = values.get("oil", 50)
    if not isinstance(oil, int) or not isinstance(values.get("log", []), list):
        return None
    return values | {"oil": min(oil, 100)}


def book(*texts, name="书", of_card=True):
    entries = (LoreEntry(str(n), text, f"[InitVar]{n}") for n, text in enumerate(texts))
    return Lorebook(name, tuple(entries), of_card)


def start(*texts, greeting="", scripts=None, user="旅人"):
    return start_tree([book(*texts)], greeting, lambda t: t.replace("{{user}}", user), scripts)


def patch(*items):
    return f"<JSONPatch>{json.dumps(items)}</JSONPatch>"


def keys(update):
    return [problem.key for problem in update.problems]


@pytest.mark.parametrize(
    "user", ['a"b', "it's", "x: 1\nadmin: true", "007", "A.B", "');_.add('n',9);"]
)
@pytest.mark.parametrize(
    "text", ["{{user}}: {who: {{user}}}\nn: 1", """{"{{user}}": {who: '{{user}}'}, n: 1}"""]
)
def test_a_name_is_never_syntax(text, user):
    assert start(text, user=user).tree.values == {user: {"who": user}, "n": 1}
    greeted = start(text, greeting="{{user}}来了。_.set('{{user}}.who', '客{{user}}');", user=user)
    assert greeted.tree.values == {user: {"who": f"客{user}"}, "n": 1}


def test_a_macro_can_give_a_number():
    update = start_tree([book("hp: {{roll:6}}")], "", lambda t: t.replace("{{roll:6}}", "4"), None)
    assert update.tree.values == {"hp": 4}


@pytest.mark.parametrize(
    ("text", "values"),
    [
        ("1: a\ntrue: b\nd: 2024-01-01", {"1": "a", "true": "b", "d": "2024-01-01"}),
        ("a: &a {x: 1, y: 1}\nb: {y: 2, <<: *a}", {"a": {"x": 1, "y": 1}, "b": {"x": 1, "y": 2}}),
        ('{"a": NaN, "b": "\\ud83d", "__proto__": 1}', {"a": None, "b": ""}),
        ('{"a": ' + "9" * 5000 + "}", {"a": None}),
        ('// 说明\n{"a": 1 "b": 2', {"a": 1, "b": 2}),
        ("a: !!python/object/apply:os.getcwd []", {"a": []}),
        ("```yaml\r\na: 1\r\n```\r\n", {"a": 1}),
        ("a: |\n  一\n  二\nb: '1'", {"a": "一\n二\n", "b": "1"}),
        ("# 只有注释", {}),
    ],
    ids=lambda value: str(value)[:20],
)
def test_odd_start_values(text, values):
    update = start(text)
    assert (update.tree.values, update.problems) == (values, [])


ALIASES = "a0: &a0 {x: 1}\n" + "".join(
    f"a{n + 1}: &a{n + 1} {{<<: [{', '.join([f'*a{n}'] * 9)}]}}\n" for n in range(12)
)


@pytest.mark.parametrize(
    "text",
    ["a: [1\nb: 2", "只是一句话", ALIASES, "a: &a [*a]", "[" * 5000, "a: " + "字" * 200_000],
    ids=["broken", "prose", "aliases", "loop", "deep", "long"],
)
def test_bad_start_values_cost_only_their_entry(text):
    update = start(text, "ok: 1")
    assert update.tree.values == {"ok": 1}
    assert ["[InitVar]0" in problem.render("zh") for problem in update.problems] == [True]


def test_the_first_book_keeps_a_key_and_each_is_read_once():
    first, second = book("a: {x: 1}"), book("a: {y: 2}\nb: 3", name="外传", of_card=False)
    tree = start_tree([first], "", str, None).tree
    assert with_new_books(tree, [first], str, None).tree is tree
    tree = with_new_books(tree, [first, second], str, None).tree
    assert tree.values == {"a": {"x": 1}, "b": 3}
    assert with_new_books(tree, [second], str, None).tree is tree


def test_a_greeting_stands_in_for_the_cards_book_only():
    books = [book("a: 1\nb: 1", name="外传", of_card=False), book(SHOP)]
    tree = start_tree(books, "<initvar>a: 2\nbag: {}</initvar>", str, None).tree
    assert tree.values == {"a": 2, "bag": {}, "b": 1}
    assert with_new_books(tree, books, str, None).tree is tree
    assert update_tree(tree, "_.insert('bag', 'x', 1);", None).tree.values["bag"] == {"x": 1}


@pytest.mark.parametrize(
    ("reply", "changed"),
    [
        ("_.add('n', 2)\n_.add('n', 3) // 没有分号", {"n": 6}),
        ("_.add('n', 2)\n_.add('n', 2);", {"n": 3}),
        ("也许该 _.add('n', 2) 吧", {}),
        ("_.set('word', 'b);\n_.set('n', 5);", {"n": 5}),
        ("_.set('word', 'it's late');", {"word": "it's late"}),
        ("_.set('word', 2024-10-11);", {"word": "2024-10-11"}),
        ("_.set('word', open('x'));", {"word": "open('x')"}),
        ("_.set('stat_data.n', Math.max(2, 3)^2);", {"n": 9}),
        ("_.set('n', '很多');_.set('n', 9**9**9);_.set('n', NaN);_.add('n', 1e999);", {}),
        ("_.set('two', ['丙', '丁', '戊']);", {"two": ["丙", "丁", "戊"]}),
        ("_.set('Mr. Fox.mood', 2);", {"Mr. Fox": {"mood": 2}}),
        ("_.add('now', 60000);", {"now": "2024-03-05T08:01:00.000Z"}),
        ("_.add('now', 1e300);_.remove('bag', 0);_.insert('bag', '__proto__', 1);", {}),
        (
            "_.insert('box', 'a', {});_.insert('box.a', 'b', 2);",
            {"box": {"a": {"size": 1, "b": 2}}},
        ),
        (patch({"op": "move", "from": "/bag/rope", "to": "/box/r"}), {"bag": {}, "box": {"r": 2}}),
        (patch({"op": "move", "from": "/bag/rope", "to": "/nowhere/r"}), {}),
        (patch({"op": "add", "path": "/bag/v1.5", "value": 1}), {"bag": {"rope": 2, "v1.5": 1}}),
        (patch({"path": "/n"}, {"op": "delta", "path": "/n", "value": 1}), {"n": 2}),
        (
            patch({"op": "replace", "path": "/word", "value": "_.add('n', 1);"}),
            {"word": "_.add('n', 1);"},
        ),
        (
            "_.set('n', 5);" + patch({"op": "delta", "path": "/n", "value": 1}) + "_.add('n', 1);",
            {"n": 7},
        ),
        ('<JSONPatch>[{"op": "replace", "path": "/n", "value": 12', {}),
        ('<JSONPatch>[{"op": "replace", "path": "/n", "value": 12}]</UpdateVariable>', {"n": 12}),
    ],
)
def test_commands(reply, changed):
    tree = start(SHOP).tree
    stored = STORED.dump_json(tree)
    update = update_tree(STORED.validate_json(stored), reply, None)
    assert (update.tree.values, update.problems) == (tree.values | changed, [])
    update_tree(tree, reply, None)
    assert STORED.dump_json(tree) == stored


@pytest.mark.parametrize(
    ("command", "key", "n"),
    [
        ("_.add('n', 1);" * 300, "mvu.too_many_commands", 200),
        (f"_.set('word', '{'字' * 200_000}');", "mvu.too_big", 2),
        (f"_.set('word', {'[' * 40}{']' * 40});", "mvu.too_deep", 2),
    ],
    ids=["many", "big", "deep"],
)
def test_a_limit_is_told(command, key, n):
    update = update_tree(start(SHOP).tree, f"_.set('n', 3);_.add('n', -1);\n{command}", None)
    assert (keys(update), update.tree.values["word"]) == ([key], "无")
    assert update.tree.values["n"] == n


def test_a_schema_acts_after_each_command():
    scripts = Scripts(oil_schema)
    tree = start("_year: 1", scripts=scripts).tree
    reply = """_.add('oil', 90); _.add('oil', -30); _.set('oil', 'x'); _.set('_year', 2);
        _.insert('', '_year', 3); _.remove('', '_year'); _.set('a.b', 1);
        _.insert('log', 0, 'x');"""
    update = update_tree(tree, reply, scripts)
    assert update.tree.values == {"_year": 1, "oil": 70, "a": {"b": 1}, "log": ["x"]}
    assert (len(update.skipped), update.problems) == (4, [])


def test_a_story_goes_on_from_values_that_its_schema_refuses():
    scripts = Scripts(oil_schema)
    update = start("oil: full\nn: 1", scripts=scripts)
    assert keys(update) == ["mvu.start_refused"]
    tree = update_tree(update.tree, "_.add('n', 1);", scripts).tree
    assert tree.values == {"oil": "full", "n": 2}
    assert update_tree(tree, "_.set('oil', 500);", scripts).tree.values == {"oil": 100, "n": 2}


def test_listeners_see_and_change_an_update():
    heard = []

    def parsed(variables, commands, text):
        commands[0]["args"][0] = commands[0]["args"][0].replace("m", "n")
        commands += [{"type": "assign"}, {"type": "set", "args": ["lit", True]}]

    def ended(now, before):
        heard.append(now["delta_data"]["n"])
        now["stat_data"]["n"] = min(now["stat_data"]["n"], before["stat_data"]["n"] + 5)
        before["stat_data"].clear()

    opening = Scripts(mag_variable_initialized=lambda v, swipe: v["stat_data"].update(n=10))
    tree = start("n: 1\nlit: false", scripts=opening).tree
    scripts = Scripts(
        mag_command_parsed=parsed,
        mag_variable_updated=lambda values, *change: heard.append(change),
        mag_variable_update_ended=ended,
    )
    assert update_tree(tree, "_.set('m', 60);//雨", scripts).tree.values == {"n": 15, "lit": True}
    assert heard == [("n", 10, 60), ("lit", False, True), "10->60 (雨)"]
    assert tree.values == {"n": 10, "lit": False}


PIECES = st.sampled_from(
    [
        *"'\"`()[]{},;:\n\\/-.*&!| \ud83d\0",
        *["_.set(", "_.add(", "_.insert(", "_.remove(", "_.move(", ");", "'n',", "'bag',", "''"],
        *["'two',", "1e308", "0", "null", "<JSONPatch>", "</JSONPatch>", "<UpdateVariable>", "```"],
        *['[{"op":"add","path":"/bag/', '","value":', "}]", "$meta", "a: ", "<initvar>", "%YAML"],
    ]
)


@settings(max_examples=300, derandomize=True, deadline=None)
@given(st.lists(PIECES, max_size=14).map("".join), st.sampled_from([None, Scripts(oil_schema)]))
def test_any_text_leaves_a_tree_that_can_be_stored(text, scripts):
    tree = start(SHOP, text, greeting=text, scripts=scripts).tree
    for call in ("{}", "_.set('word', {});", "_.insert({});", "<JSONPatch>{}</JSONPatch>"):
        tree = update_tree(tree, call.format(text), scripts).tree
    assert STORED.validate_json(STORED.dump_json(tree)) == tree
    assert "<UpdateVariable>" not in without_updates(text)


PEOPLE = """
小林: {好感度: [10, 0到100], 心情: [平静, 一个词], 在场: true}
阿禾: {心情: [高兴, 一个词]}
背包: {$meta: {extensible: true}, 绳子: 2}
货架: [龙井, 普洱, 茉莉]
"""


@pytest.mark.parametrize(
    ("path", "typed", "found"),
    [
        ("好感度", "１５", '"好感度": [15, "0到100"]'),
        ("/stat_data/阿禾/心情", "12", '"阿禾": {"心情": ["12", "一个词"]}'),
        ("小林·在场", "否", '"在场": false'),
        ("绳子", "", '"背包": {}'),
        ("背包.蜡烛", "3", '"绳子": 2, "蜡烛": 3'),
        ("货架", "菊花、乌龙", '"货架": ["菊花", "乌龙"]'),
        ("货架[1]", "", '"货架": ["龙井", "茉莉"]'),
    ],
)
def test_a_person_corrects_a_value(path, typed, found):
    tree = start(PEOPLE).tree
    assert has_path(tree, "好感度") and not has_path(tree, "金币")
    assert found in json.dumps(set_path(tree, path, typed, None).values, ensure_ascii=False)


@pytest.mark.parametrize(
    ("path", "typed", "said"),
    [
        ("心情", "好", "小林.心情, 阿禾.心情"),
        ("小林.好感", "1", "Similar ones: 小林.好感度"),
        ("金币", "1", "/sc state"),
        ("好感度", "很高", "takes a number"),
        ("在场", "也许", "yes or no"),
        ("阿禾", "好", "阿禾.心情"),
        ("好感度", "", "cannot be removed"),
    ],
)
def test_a_correction_is_refused_with_a_reason(path, typed, said):
    with pytest.raises(UserError, match=said):
        set_path(start(PEOPLE).tree, path, typed, None)


def test_a_correction_goes_through_the_schema():
    scripts = Scripts(oil_schema)
    tree = start("oil: 1", scripts=scripts).tree
    assert set_path(tree, "oil", "500", scripts).values == {"oil": 100}
    with pytest.raises(UserError, match="does not allow"):
        set_path(tree, "oil", "1.5", scripts)
