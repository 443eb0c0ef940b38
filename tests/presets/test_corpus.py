"""Every preset of the corpus, with every style that it lists."""

import json
import re
from collections import Counter
from functools import cache

import pytest

from maibot_scene.preset_manager.compiled import compile_preset
from maibot_scene.preset_manager.export import export_preset
from maibot_scene.preset_manager.selection import EntrySelection, sequence
from maibot_scene.tavern.macros.table import MACROS
from support import SHARED, needs_shared
from support.drafting import build
from support.presets import CORPUS

pytestmark = needs_shared
each_preset = pytest.mark.parametrize("path", CORPUS, ids=lambda path: path.stem)


@cache
def from_corpus(path):
    return compile_preset(json.loads(path.read_bytes()), path.stem)


def text_of(compiled, **choices):
    return "\n".join(message["content"] for message in build(compiled, **choices))


def own_words(entry, compiled):
    """A stretch of its text that no other entry has. None for a copy of another entry."""
    text = re.sub(r"\{\{//.*?\}\}|\{\{random.*?\}\}", "\n", entry.content, flags=re.S)
    others = "\n".join(e.content for e in compiled.preset.entries.values() if e is not entry)
    stretches = sorted(re.findall(r"\w[\w ，。、]{3,}\w", text), key=len, reverse=True)
    return next((stretch for stretch in stretches if stretch not in others), None)


def imbalance(text):
    """Opened less closed, for the tags that stand on a line of their own."""
    counts = Counter()
    for slash, name in re.findall(r"^\s*<(/?)([^\W\d][^\s<>/]*)>\s*$", text, flags=re.M):
        counts[name] += -1 if slash else 1
    return counts


def test_styles_are_found_with_90_percent_recall_and_precision():
    labels = json.loads((SHARED / "corpus" / "styles.json").read_bytes())["presets"]
    hits = misses = false_hits = 0
    for path in CORPUS:
        found = {style.identifier for style in from_corpus(path).styles}
        labelled = labels.get(path.name, {})
        styles, unsure = set(labelled.get("styles", ())), set(labelled.get("unsure", ()))
        hits += len(found & styles)
        misses += len(styles - found)
        false_hits += len(found - styles - unsure)
    print(f"found {hits}, missed {misses}, false {false_hits}")
    assert hits / (hits + misses) >= 0.9
    assert hits / (hits + false_hits) >= 0.9


@each_preset
@pytest.mark.parametrize("layout", ["scene", "tavern"])
def test_a_chosen_style_is_in_and_its_siblings_are_out(path, layout):
    compiled = from_corpus(path)
    words = {style.identifier: own_words(style, compiled) for style in compiled.styles}
    words = {identifier: stretch for identifier, stretch in words.items() if stretch}
    assert len(words) >= 0.8 * len(compiled.styles)
    for identifier in words:
        text = text_of(compiled, selection=EntrySelection(style=identifier), layout=layout)
        assert [key for key, stretch in words.items() if stretch in text] == [identifier]


@each_preset
def test_one_system_message_leads_and_no_macro_leaks(path):
    compiled = from_corpus(path)
    for style in (None, *(style.identifier for style in compiled.styles)):
        system, user = build(compiled, selection=EntrySelection(style=style))
        assert (system["role"], user["role"]) == ("system", "user")
        assert "推开门" in user["content"]
        called = re.findall(r"\{\{\s*(//|[a-z]+(?=\s*(?::|\}\})))", system["content"].lower())
        assert [name for name in called if name == "//" or name in MACROS] == []
        assert "SECRET-PLACEHOLDER" not in system["content"]


@each_preset
@pytest.mark.parametrize(
    "choices",
    [
        {},
        {"include_main": False},
        {"include_guidelines": False},
        {"include_style": False},
        {"selection": EntrySelection(hide_adult=True)},
        {"selection": EntrySelection(move_changing=True)},
    ],
    ids=["whole", "no-main", "no-guidelines", "no-style", "group", "moved"],
)
def test_tags_that_balance_in_the_preset_balance_in_the_prompt(path, choices):
    compiled = from_corpus(path)
    entries = sequence(compiled, EntrySelection())
    spanning = {name for entry in entries for name, n in imbalance(entry.content).items() if n}
    whole = imbalance("\n".join(entry.content for entry in entries))
    left = imbalance(text_of(compiled, **choices))
    assert [name for name in spanning if left[name] and not whole[name]] == []


@each_preset
def test_an_export_holds_the_choices_and_no_secret(path):
    compiled = from_corpus(path)
    selection = EntrySelection(edits=(("main", "雨停了。"),))
    if compiled.styles:
        selection = selection.with_style(compiled, compiled.styles[-1].identifier)
    exported = json.dumps(export_preset(compiled, selection))
    again = compile_preset(json.loads(exported), "again")
    assert "SECRET-PLACEHOLDER" not in exported
    assert build(again, layout="tavern") == build(compiled, selection=selection, layout="tavern")
