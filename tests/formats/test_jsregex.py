import json
from contextlib import suppress
from random import Random

import pytest
from hypothesis import given
from hypothesis import strategies as st

from maibot_scene.tavern.card_files import card_json
from maibot_scene.tavern.cards import parse_card
from maibot_scene.tavern.jsregex import JsRegexError, compile_js, required_literals, split_literal
from maibot_scene.tavern.jsregex.parser import MAX_NESTING, MAX_PATTERN
from maibot_scene.tavern.preset import parse_preset
from support import SHARED, needs_shared
from support.javascript import disagreements, made_up, needs_node, run_node, subjects_for
from support.presets import CORPUS


@needs_node
def test_agrees_with_node_on_made_up_patterns():
    assert disagreements(made_up(Random(0), 1200)) == []


@needs_node
def test_agrees_with_node_where_the_dialects_part():
    questions = [
        (r"\w+\b", "g", ["灯塔cat٣", "naïve"]),
        (r"a$", "", ["a\n", "a"]),
        (r"^b$", "gm", ["a\rb\u2028b\n"]),
        (r"(?:(a)|b)*", "", ["ab"]),
        (r"(a)?\1b|\2(c)", "g", ["b aab c"]),
        (r"<a>(.*?)?", "", ["<a>xy"]),
        (r"|a", "g", ["aa"]),
        (r"(?<=<(\w+)>\s*)\S+", "g", ["<tag>  雨停了"]),
        (r"(?<名字>.)\k<名字>(?<$b>.)", "", ["哈哈。"]),
        (r"{{user}}]", "i", ["{{USER}}]"]),
        (r"(?<\u0061\u{62}>.)\k<ab>(?<𠮷>.)", "", ["哈哈。"]),
        (r"(?<\u0031>.)", "", []),
        (r"[\d-x]+[[]", "", ["1-x["]),
        (r"a", "y", ["ab", "ba"]),
        (r"a", "gy", ["aaba"]),
        (r"^.\u{1F600}\ud83d\ude00[😀-😎]$", "u", ["🎉😀😀😁"]),
        (r"\p{Script=Han}+\p{Emoji_Presentation}\p{P}", "u", ["a雨停😀。"]),
        (r"a{0,99999999999}", "", ["aaa"]),
        ("a", "gg", []),
        ("a", "x", []),
    ]
    assert disagreements(questions) == []


@needs_node
@pytest.mark.parametrize(
    "source",
    [
        "😀",
        "😀+|🎉",
        "[😀🎉]",
        r"\ud83d\ude00",
        r"[\ud800-\udbff][\udc00-\udfff]",
        r"\ud83d[\ude00-\ude4f]",
        r"(?:\ud83c|\ud83d)[\udc00-\udfff]",
        r"[\u0080-\uffff]+",
        r"[^\u0000-\uffff]",
        r"[^\x00-\x7f]",
    ],
)
def test_emoji_patterns_without_u_remove_what_node_removes(source):
    text = "a😀雨🎉b😀😀"
    script = """const [source, text] = JSON.parse(require("fs").readFileSync(0, "utf8"));
        console.log(JSON.stringify(text.replace(new RegExp(source, "g"), "")));"""
    assert compile_js(source, "g").sub("", text) == run_node(script, [source, text])


@needs_node
@needs_shared
def test_agrees_with_node_on_every_pattern_of_the_corpus():
    scripts = []
    for path in CORPUS:
        preset = parse_preset(json.loads(path.read_bytes()), path.stem)
        scripts += preset.scripts + preset.extension_scripts
    for path in sorted((SHARED / "corpus/cards").iterdir()):
        scripts += parse_card(card_json(path.read_bytes())).scripts
    patterns = sorted({split_literal(s.find) or (s.find, "") for s in scripts})
    questions = [(*pattern, subjects_for(*pattern, Random(0))) for pattern in patterns]

    matched = sum(any(map(compile_js(s, f).search, texts)) for s, f, texts in questions if texts)
    assert matched > 0.9 * len(patterns) > 80
    assert disagreements(questions) == []


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("/a/gi", ("a", "gi")),
        ("/<a>.*</a>/s", ("<a>.*</a>", "s")),
        ("/a/g \n", ("a", "g")),
        ("a", None),
        ("</a>", None),
        ("/usr/local", None),
        ("/a/gg", None),
    ],
)
def test_split_literal(text, expected):
    assert split_literal(text) == expected


@pytest.mark.parametrize(
    ("fits", "too_much"),
    [
        pytest.param("a" * MAX_PATTERN, "a" * (MAX_PATTERN + 1), id="length"),
        pytest.param(
            "(" * MAX_NESTING + "a" + ")?" * MAX_NESTING,
            "(" * (MAX_NESTING + 1) + ")" * (MAX_NESTING + 1),
            id="nesting",
        ),
        pytest.param("(){500}", "(){13333}", id="captures"),
        pytest.param("a{5000}", "(?:a{5000}){5000}", id="counts"),
        pytest.param("(?:(?:a*)+)+", "(?:" * 30 + "a*" + ")+" * 30, id="copies"),
    ],
)
def test_limits(fits, too_much):
    assert compile_js(fits).search("a" * MAX_PATTERN)
    with pytest.raises(JsRegexError):
        compile_js(too_much)


def test_a_match_always_holds_one_of_its_required_literals():
    checked = 0
    for source, flags, subjects in made_up(Random(1), 600):
        with suppress(JsRegexError):
            if texts := required_literals(source, flags):
                for subject in filter(compile_js(source, flags).search, subjects):
                    assert any(text.lower() in subject.lower() for text in texts), source
                    checked += 1
    assert checked > 100


@given(st.text(min_size=1))
def test_any_text_matches_itself_once_escaped(text):
    source = "".join("\\" + c if c in "^$\\.*+?()[]{}|/" else c for c in text)
    assert compile_js(source).fullmatch(text)
    assert compile_js(source, "iu").fullmatch(text)


@pytest.mark.parametrize(
    ("source", "flags", "text", "found"),
    [
        ("<(?i:think)>x", "", "<THINK>X <Think>x", "<Think>x"),
        ("a(?-i:b)c", "i", "ABC AbC", "AbC"),
        ("(?s:a.)b.", "", "a\nb\n a\nbc", "a\nbc"),
        ("(?m-s:^b.*)", "s", "ab\nbc\nd", "bc"),
    ],
)
def test_modifiers_which_browsers_know_and_node_20_does_not(source, flags, text, found):
    assert compile_js(source, flags).search(text)[0] == found


def test_a_name_may_repeat_only_in_another_alternative():
    pattern = compile_js(r"(?:(?<n>a)|(?:(?<n>b)|(?<n>c)))+\k<n>")
    assert [text for text in ("aa", "abb", "aba", "cc", "c") if pattern.fullmatch(text)] == [
        "aa",
        "abb",
        "cc",
    ]
    for source in ("(?<n>a)(?<n>b)", "(?<n>a|(?<n>b))", "(?:(?<n>a)|b)(?:c|(?<n>d))"):
        with pytest.raises(JsRegexError):
            compile_js(source)
