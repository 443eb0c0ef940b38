"""What the expansion stage tells the scene layout."""

import re

import pytest

from maibot_scene.preset_manager.compiled import compile_preset
from maibot_scene.preset_manager.draft import draft_prompt
from maibot_scene.preset_manager.expansion import expand
from maibot_scene.preset_manager.inputs import PromptSetup
from maibot_scene.preset_manager.selection import EntrySelection
from maibot_scene.tavern.cards import CharacterCard
from maibot_scene.tavern.files import read_json
from maibot_scene.tavern.lore.book import Lorebook, LoreEntry
from maibot_scene.tavern.macros.table import MACROS
from support import needs_shared
from support.drafting import moment_of, sent, setup_of
from support.presets import CORPUS


def test_an_entry_tells_what_it_set_and_read():
    setup = setup_of("{{setvar::style::Rain.}}{{$mood += calm}}", "{{getvar::style}}{{$mood}}")
    writer, reader, _ = expand(setup, moment_of()).prompts
    assert (writer.sets, writer.reads) == ({"style": "Rain.", "$mood": "calm"}, set())
    assert (reader.sets, reader.reads) == ({}, {"style", "$mood"})


@pytest.mark.parametrize(
    ("texts", "changing"),
    [
        (["{{user}} {{pick::a::b}} {{date}}", "{{random::a::b}}"], [False, True]),
        (["A{{// {{roll:6}} }}", "{{lastUserMessage}}{{setvar::a::1}}"], [False, True]),
        (["A{{setvar::a::{{time}}}}", "{{setvar::b::{{.a}}}}", "{{.b}}"], [False, False, True]),
        (["B{{.a}}", "{{setvar::a::{{roll:6}}}}"], [True, False]),
        (["{{if {{roll:2}}}}{{.a = x}}{{/if}}", "{{.a}}"], [False, True]),
        (["{{.a = x}}{{.a += y}}{{.b += y}}", "{{.a}}", "{{.b}}"], [False, False, True]),
        (["{{incvar::turn}}", "{{getvar::gold}}"], [True, True]),
    ],
)
def test_entries_that_change_from_turn_to_turn_are_marked(texts, changing):
    prompts = expand(setup_of(*texts), moment_of(state={"gold": "5"})).prompts
    assert [prompt.changing for prompt in prompts[:-1]] == changing


def test_a_variable_hides_state_of_the_same_name():
    setup = setup_of("{{getvar::gold}}{{setvar::gold::1}}{{getvar::gold}}")
    assert expand(setup, moment_of(state={"gold": "5"})).prompts[0].text == "51"


def test_constant_lore_is_told_from_lore_that_comes_and_goes():
    entries = (
        LoreEntry("0", "always", constant=True),
        LoreEntry("1", "keyed", keywords=("hello",)),
        LoreEntry("2", "sometimes", constant=True, probability=50),
        LoreEntry("3", "{{roll:6}}", constant=True),
    )
    lore = expand(setup_of(lorebooks=[Lorebook("book", entries)]), moment_of()).lore
    constant = {item.text: item.constant for item in lore}
    assert constant == {"always": True, "keyed": False, "sometimes": False, "1": False}


def test_a_cards_overrides_reach_the_scene_layout_without_their_macro():
    card = CharacterCard(
        "Mira", system_prompt="A{{original}}B", post_history_instructions="C{{original}}D"
    )
    text = sent(draft_prompt(setup_of(card=card), moment_of()))
    assert "AB" in text
    assert "CD" in text


@needs_shared
@pytest.mark.parametrize("path", CORPUS, ids=lambda p: p.stem)
def test_no_macro_of_a_real_preset_reaches_the_model(path):
    preset = compile_preset(read_json(path.read_bytes()), path.stem)
    everything = EntrySelection(switches=tuple((key, True) for key in preset.preset.entries))
    prompts = expand(PromptSetup(preset, CharacterCard("Mira"), everything), moment_of()).prompts
    text = "\n".join(prompt.text for prompt in prompts)
    assert MACROS.keys().isdisjoint(re.findall(r"\{\{[\s#/]*?(//|[a-z_]+)", text.lower()))
    assert "<%" not in text
    assert "\ufdd0" not in text
