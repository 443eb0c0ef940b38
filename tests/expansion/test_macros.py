"""The macro language. What the tavern layout prints here was recorded from SillyTavern 1.19."""

import re

import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st

from maibot_scene.errors import UserError
from maibot_scene.preset_manager.expansion import expand
from maibot_scene.tavern.chance import Chance
from maibot_scene.tavern.macros import expand_template, limits, unknown_macros
from maibot_scene.tavern.macros.context import MacroContext
from maibot_scene.tavern.macros.engine import MacroEngine
from maibot_scene.tavern.macros.variables import MacroVariables
from support.drafting import NOW, moment_of, setup_of


def printed(text, layout="tavern", **moment):
    return expand(setup_of(text, layout=layout), moment_of(**moment)).prompts[0].text


def template(text, **more):
    return expand_template(text, user="Tom", char="Mira", now=NOW, chance=Chance.first(), **more)


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("{{{user}}}", "{Tom}"),
        ("{{天气 {{user}} x}}", "{{天气 Tom x}}"),
        ("{{user.name}}|{{user's name}}", "Tom|{{user's name}}"),
        ("{{user} {{char}}", "{{user} Mira"),
        ("{{// a {{天}} b}}", " b}}"),
        ("{{//}}a{{setvar::z::1}}{{///}}[{{getvar::z}}]", "[1]"),
        ("{{setvar::a::x {{天}} y}}[{{getvar::a}}]", " y}}[x {{天]"),
        ("{{random：：a::b}}|{{random:::a}}|{{random:a\\,b,c}}", "b|:a|a,b"),
        ("{{...}}|{{.天}}|{{$5}}", "|{{.天}}|{{$5}}"),
        ("{{foo}}a {{user}}{{/foo}}", "{{foo}}a Tom}}"),
        ("{{user}}a{{/user}}", "{{user}}a{{/user}}"),
        ("{{if 1}}a{{if 1}}b{{/if}}", "{{if 1}}ab"),
        ("{{if 0}}a{{else}}b{{else}}c{{/if}}|{{if !description}}d{{/if}}", "bc|d"),
        ("{{newline::x}}{{space::-1}}{{space::0}}", "{{newline::x}}{{space::-1}}"),
        ("{{roll::0d6}}|{{roll::1D6}}|{{roll::1d6 + 2}}|{{roll::d6-5}}", "|1||-4"),
        ("{{.m = 0x1F}}{{.m}}|{{.m = +.5}}{{.m}}|{{.m = 0.0000001}}{{.m}}", "31|0.5|1e-7"),
        ("{{.m = 12345678901234567890}}{{.m}}", "12345678901234567000"),
        ("{{addvar::o::}}{{.o}}|{{addvar::o::a}}{{incvar::o}}", "0|a1"),
        ("{{setvarkey::r::a::1}}{{.r}}{{getvarkey::r::a}}", '{"a":"1"}1'),
        ("{{setvarkey::s::2::x}}{{incvar::s}}", '[null,null,"x",1]'),
        ("{{time_UTC+8}}|{{timeDiff::2025-01-01::2025-01-05}}", "11:04 PM|4 days ago"),
        ("{{datetimeformat::Do DDDD dd ww kk Z YYYY年M月}}", "15th 015 We 03 15 +00:00 2025年1月"),
        ("{{datetimeformat::llll}}", "Wed, Jan 15, 2025 3:04 PM"),
    ],
)
def test_corners_of_the_language(text, expected):
    assert printed(text) == expected


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("{{setvar::a::x::y}}[{{getvar::a}}]", "[x::y]"),
        ("{{char::x}}|{{getvar}}|{{setvar::a}}|{{reverse}}", "Mira|||"),
        ("{{random3,4}}|{{random：雨,晴}}|{{roll1d6}}", "3|雨|1"),
        ("{{char name}}", "char name"),
        ("A{{// never closed\nB", "A\nB"),
        ("A{{// one\nbrace}B", "AB"),
        ("A{// one brace}}B", "AB"),
        ("A{{// about {{正文}} here}}B", "AB"),
        ("A{{//}}B{{// /x}}C", "AC"),
        ("{{user} and {char}} and {{char走了", "Tom and Mira and Mira走了"),
        ("{{setvar::a::rain\n{{getvar::a}}", "\nrain"),
        ('{{setvar::a::{"k":{"j":1}}}}{{getvar::a}}', '{"k":{"j":1}}'),
        ("{{setvar::a::<b>{{正文}}</b>}}{{getvar::a}}", "<b>{{正文}}</b>"),
        ("A{{getvar{{user}}}}B", "AB"),
        ("{{if 1}}a{{else}}b|{{/setvar}}", "ab|"),
        ("{{foo{{user}}}}|{{each}}a{{/each}}", "{{fooTom}}|{{each}}a{{/each}}"),
        ("\\{\\{user\\}\\}", "{{user}}"),
    ],
)
def test_the_scene_layout_mends_malformed_macros(text, expected):
    assert printed(text, "scene") == expected


def test_the_scene_layout_expands_a_macro_that_a_variable_holds():
    assert printed("{{getvar::x}}", "scene", variables={"x": "{{user}}"}) == "Tom"


@pytest.mark.parametrize("layout", ["scene", "tavern"])
def test_with_no_engine_a_template_leaves_only_its_unconditional_prose(layout):
    assert printed("A<% if (x) { %>B<%_ } _%>C<%= y", layout) == "AC"


def test_template_code_stays_in_a_recorded_case():
    setup = setup_of("A<%= x %>", layout="tavern", in_play=False)
    assert expand(setup, moment_of()).prompts[0].text == "A<%= x %>"


def test_pick_holds_for_a_story_and_random_does_not():
    def outcomes(macro, seeds):
        setups = (setup_of(f"{{{{{macro}::a::b::c::d::e}}}}", seed=seed) for seed in seeds)
        return {
            expand(setup, moment_of(chance=Chance.seeded(turn))).prompts[0].text
            for turn, setup in enumerate(setups)
        }

    assert len(outcomes("pick", "x" * 20)) == 1
    assert len(outcomes("pick", "abcdefghijklmnopqrst")) > 1
    assert len(outcomes("random", "x" * 20)) > 1


def test_dice_show_every_face_and_no_other():
    faces = printed("{{roll:d4+1}}" * 100, chance=Chance.seeded(1))
    assert set(faces) == set("2345")


def test_a_template_takes_more_macros():
    text = "{{UserInput}}|{{if notes}}notes{{else}}none{{/if}}|{{getvar::gold}}"
    outside = {"userInput": "{{char}} {{roll:6}}", "notes": ""}
    assert template(text, outside=outside, state={"gold": "7"}) == "Mira {{roll:6}}|none|7"


def test_unknown_macros_are_listed_once_each():
    text = "{{Weather}}{{setvar::a::{{macro::x}}}}{{weather}}{{正文}}{{userInput}}{{user}}"
    assert unknown_macros(text, known=["userinput"]) == ["Weather", "macro"]


def nested(depth):
    return "{{reverse::" * depth + "a" + "}}" * depth


@pytest.mark.parametrize("layout", ["scene", "tavern"])
@pytest.mark.parametrize(
    ("within", "past", "cause"),
    [
        pytest.param(nested(limits.MAX_DEPTH), nested(limits.MAX_DEPTH + 1), "nested", id="depth"),
        pytest.param("", "{{if 1}}" * 3000 + "{{/if}}" * 3000, "nested", id="blocks"),
        pytest.param(
            f"{{{{roll:{limits.MAX_STEPS - 1}d6}}}}",
            f"{{{{roll:{limits.MAX_STEPS}d6}}}}",
            "macros ran",
            id="steps",
        ),
        pytest.param(
            f"{{{{space::{limits.MAX_OUTPUT}}}}}",
            f"{{{{space::{limits.MAX_OUTPUT + 1}}}}}",
            "characters",
            id="output",
        ),
        pytest.param("", "{{.a = x}}" + "{{.a += {{.a}}}}" * 60, "characters", id="doubling"),
    ],
)
def test_a_limit_names_the_entry_that_passed_it(layout, within, past, cause):
    printed(within, layout)
    with pytest.raises(UserError, match=f'entry "0".*{cause}'):
        printed(past, layout)


def test_variables_are_limited_in_number_and_size():
    many = {str(number): "" for number in range(limits.MAX_VARIABLES)}
    large = {"a": "x" * (limits.MAX_VARIABLE_TEXT - 2)}
    for variables in (many, large):
        printed("", variables=variables)
        with pytest.raises(UserError, match="variables"):
            printed("{{setvar::b::}}", variables=variables)


def test_unclosed_braces_are_text_however_many():
    text = "{{a " * 20_000
    assert printed(text) == printed(text, "scene") == text


def soup(*words):
    return st.lists(st.sampled_from(words), max_size=25).map("".join)


SIGNS = ("{{", "}}", "{", "}", "::", ":", " ", "\n", "/", "#", "文", "1")
NAMES = ("{{user", "{{setvar::a::", "{{getvar::a", "{{//", "{{if ", "{{/if", "{{else", "{{trim")


@given(
    soup(*SIGNS, "{{weather", "{{天气").filter(lambda text: "//" not in text and "{/" not in text)
)
def test_text_without_a_known_macro_is_unchanged(text):
    assert template(text) == text
    assert printed(text) == text or "/" in text  # An unknown block loses its closing name.


@settings(max_examples=400)
@given(soup(*SIGNS, *NAMES))
@example("{{user{{user}}")
def test_no_known_macro_survives_the_scene_layout(text):
    assert not re.search(r"\{\{(user\b|setvar::|getvar::|//|if |trim\b)", template(text), re.ASCII)


@given(soup(*SIGNS, *NAMES))
def test_a_cached_parse_gives_the_same_result(text):
    def run():
        return MacroEngine(
            MacroContext("Tom", "Mira", NOW), Chance.first(), MacroVariables({}, {}, {})
        ).expand(text)

    assert run() == run()


@given(st.text(st.characters(exclude_characters="{}<\\:\ufdd0", codec="utf-8")))
def test_a_value_comes_back_as_it_was_set(value):
    assert printed(f"{{{{setvar::a::|{value}|}}}}{{{{getvar::a}}}}") == f"|{value}|"


def test_a_template_needs_no_chance():
    assert expand_template("{{roll:1d1}}", user="Tom", char="Mira", now=NOW, chance=None) == "1"
