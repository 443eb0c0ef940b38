"""Values that were recorded from MVU itself."""

import json

import pytest

from maibot_scene.tavern.cards import parse_card
from maibot_scene.tavern.mvu import fill_variable_macros, start_tree, update_tree, without_updates
from support import ROOT, SHARED, needs_shared

CASES = {
    path.stem: json.loads(path.read_text("utf-8"))
    for path in sorted((ROOT / "tests/fixtures/scripted").glob("*.json"))
}
WITH_MVU = [name for name, case in CASES.items() if case["expected"]["start"] is not None]


def opened(card, greeting):
    def expand(text):
        return text.replace("{{user}}", "旅人").replace("{{char}}", card.name)

    update = start_tree([card.book], greeting, expand, None)
    assert update.problems == []
    return update.tree


@pytest.mark.parametrize("name", [n for n in WITH_MVU if not n.startswith(("zod-", "event-"))])
def test_a_case_has_the_recorded_values(name):
    case = CASES[name]
    tree = opened(parse_card(case["card"]), case["card"]["data"]["first_mes"])
    assert tree.values == case["expected"]["start"]
    for reply, after in zip(case["replies"], case["expected"]["after"], strict=True):
        tree = update_tree(tree, reply, None).tree
        assert tree.values == after


@pytest.mark.parametrize("name", WITH_MVU)
def test_only_the_story_of_a_case_is_shown(name):
    for text in (CASES[name]["card"]["data"]["first_mes"], *CASES[name]["replies"]):
        assert without_updates(text) == text.partition("\n\n<")[0]


@pytest.mark.parametrize("name", ["macro-get", "macro-format"])
def test_variables_print_as_recorded(name):
    expected, entries = CASES[name]["expected"], parse_card(CASES[name]["card"]).book.entries
    lore = "\n".join(entry.content for entry in entries if entry.enabled)
    trees = [expected["start"], *expected["after"]]
    for values, wanted in zip(trees, expected["prompt_has"], strict=False):
        prompt = fill_variable_macros(lore, {"message": {"stat_data": values}}, str)
        assert [text for text in wanted if text not in prompt] == []


@needs_shared
@pytest.mark.parametrize("name", ["mvu-calls-stages.json", "mvu-zod-fenced.json"])
def test_a_real_card_has_the_recorded_values(name):
    """These two need no schema to fill in their start values."""
    folder = SHARED / "scripted/cards"
    raw = json.loads((folder / name).read_text("utf-8"))
    stories = json.loads((folder / "expected.json").read_text("utf-8"))[name]["stories"]
    greetings = [raw["data"]["first_mes"], *raw["data"]["alternate_greetings"]]
    assert stories
    for greeting, story in zip(greetings, stories, strict=False):
        tree, change = opened(parse_card(raw), greeting), story["update"]
        assert tree.values == story["start"] and "_.set" not in without_updates(greeting)
        reply = f"_.set('{'.'.join(change['path'])}', {change['old']}, {change['new']});"
        assert update_tree(tree, reply, None).tree.values == story["after"]
