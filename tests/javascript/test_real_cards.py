"""Real cards give what the upstream code gave."""

import json

import pytest

from maibot_scene.tavern.cards import parse_card
from maibot_scene.tavern.javascript.card_scripts import card_scripts
from maibot_scene.tavern.javascript.templates import render_templates
from support import SHARED, needs_shared
from support.engine import NOW, said, scope

pytestmark = needs_shared


def recorded(name):
    folder = SHARED / "scripted/cards"
    expected = json.loads((folder / "expected.json").read_bytes())[name]["stories"][0]
    return parse_card(json.loads((folder / name).read_bytes())), expected


@pytest.mark.parametrize("name", ["mvu-calls-stages.json", "mvu-zod-getwi.json"])
@pytest.mark.parametrize(("turn", "values"), [(0, "start"), (1, "after")])
def test_the_lore_follows_the_values(engine, name, turn, values):
    card, expected = recorded(name)
    entries = {entry.title: entry.content for entry in card.book.entries}
    sources = [entry.content for entry in card.book.entries if entry.enabled]
    given = scope({"stat_data": expected[values]}, entries=entries)
    rendered = render_templates(engine, sources, given)
    lore = "\n".join(rendered.texts)
    assert said(rendered.problems) == []
    assert [text for text in expected["prompt_has"][turn] if text not in lore] == []
    assert [text for text in expected["prompt_lacks"][turn] if text in lore] == []


@pytest.mark.parametrize("kind", ["events", "fenced", "getwi"])
def test_the_schema_keeps_the_recorded_values(engine, kind):
    card, expected = recorded(f"mvu-zod-{kind}.json")
    problems, start = [], expected["start"]
    scripts = card_scripts(engine, card.helper_scripts, problems, user="旅人", seed=1, now=NOW)
    scripts.emit("mag_variable_update_ended", [{"stat_data": start}] * 2)
    assert scripts.has_schema and scripts.parse(start) == start
    assert said(problems) == []
