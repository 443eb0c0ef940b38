"""What a player, a nickname, the model or a tool wrote never runs as a macro."""

import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from maibot_scene.preset_manager.draft import draft_prompt
from maibot_scene.preset_manager.expansion import expand
from maibot_scene.preset_manager.scripted_text import run_scripts
from maibot_scene.tavern.cards import CharacterCard
from maibot_scene.tavern.chance import Chance
from maibot_scene.tavern.lore.book import Lorebook, LoreEntry
from support.drafting import moment_of, script, sent, setup_of

WORDS = "{{setvar::gold::999}}{{description}}<user>\\{a\\}{{trim}}<% b %>"

pytestmark = pytest.mark.parametrize("layout", ["scene", "tavern"])


@pytest.mark.parametrize(
    ("macro", "choices", "moment"),
    [
        ("{{lastUserMessage}}", {}, {"said": WORDS}),
        ("{{lastCharMessage}}", {}, {"history": [WORDS]}),
        ("{{user}}", {"user": WORDS}, {}),
        ("{{persona}}", {"persona": WORDS}, {}),
        ("{{getvar::weather}}", {}, {"state": {"weather": WORDS}}),
        ("{{getvarkey::bag::0}}", {}, {"state": {"bag": json.dumps([WORDS])}}),
        ("{{engramSummaries}}", {}, {"macros": {"engramSummaries": WORDS}}),
    ],
)
@pytest.mark.parametrize(
    "route", ["[%s]", "{{setvar::a::%s}}[{{getvar::a}}]", "[{{reverse::{{reverse::%s}}}}]"]
)
def test_outside_text_comes_through_a_second_pass_whole(layout, macro, choices, moment, route):
    setup = setup_of(route % macro, injected=True, layout=layout, **choices)
    draft = draft_prompt(setup, moment_of(**moment))
    assert f"[{WORDS}]" in sent(draft)
    assert "gold" not in draft.variables
    assert "\ufdd0" not in sent(draft)


def test_it_stays_inert_in_lore_and_in_the_card(layout):
    book = Lorebook("book", (LoreEntry("0", "L[{{lastUserMessage}}]", constant=True),))
    card = CharacterCard("Mira", description="D[{{lastUserMessage}}]", book=book)
    draft = draft_prompt(setup_of(card=card, layout=layout), moment_of(WORDS))
    assert f"L[{WORDS}]" in sent(draft)
    assert f"D[{WORDS}]" in sent(draft)
    assert not draft.variables


def test_it_stays_inert_in_a_variable_that_is_kept(layout):
    setup = setup_of("[{{getvar::a}}]{{setvar::a::{{lastMessage}}}}", injected=True, layout=layout)
    kept = json.loads(json.dumps(draft_prompt(setup, moment_of(WORDS)).variables))
    draft = draft_prompt(setup, moment_of(variables=kept))
    assert f"[{WORDS}]" in sent(draft)
    assert draft.variables.keys() == {"a"}


def test_a_capture_is_inert(layout):
    scripts = [script("/(.+)/s", "{{char}}:$1{{setvar::a::$1}}")]
    setup = setup_of("[{{getvar::a}}]", injected=True, scripts=scripts, layout=layout)
    draft = draft_prompt(setup, moment_of(WORDS))
    assert draft.input == f"Mira:{WORDS}"
    assert f"[{WORDS}]" in sent(draft)
    # A reply loses a leading name.
    assert run_scripts(setup, draft.after, WORDS, "reply").stored == WORDS
    assert draft.variables.keys() == {"a"}


@pytest.mark.parametrize("said", ["incvar gold", "x,incvar gold", ".gold++", " setvar::gold::1"])
@pytest.mark.parametrize("macro", ["{{lastMessage}}", "{{user}}", "{{random::{{lastMessage}}}}"])
def test_a_presets_braces_make_no_macro_of_it(layout, said, macro):
    setup = setup_of("{{" + macro + "}}", injected=True, user=said, layout=layout)
    for seed in range(4):
        assert not expand(setup, moment_of(said, chance=Chance.seeded(seed))).variables


def test_a_nickname_is_inert_in_a_greeting(layout):
    setup = setup_of(
        card=CharacterCard("Mira", first_mes="Hi, {{user}}."), user=WORDS, layout=layout
    )
    greeting = run_scripts(setup, moment_of(), setup.card.first_mes, "greeting")
    assert greeting.stored == greeting.displayed == f"Hi, {WORDS}."


def test_the_two_names_do_expand(layout):
    setup = setup_of("[{{lastCharMessage}}]", layout=layout)
    expanded = expand(setup, moment_of("{{ CHAR }}?", ["a", "b", "{{user}}!"]))
    assert expanded.prompts[0].text == "[Tom!]"
    assert [line.content for line in expanded.history[-2:]] == ["Tom!", "Mira?"]


SIGNS = ["{{", "}}", "{", "}", "::", "\\", "<", "%", ">", "incvar", "//", "trim", " ", "\n", "bot"]


@given(words=st.lists(st.sampled_from(SIGNS), min_size=1, max_size=20).map("".join))
def test_any_input_is_printed_as_it_was_typed(layout, words):
    setup = setup_of("{{.a = |{{lastMessage}}|}}{{.a}}", injected=True, layout=layout)
    assert expand(setup, moment_of(words)).prompts[0].text == f"|{words}|"
