"""The tavern layout against requests that were recorded from SillyTavern 1.19.0."""

import hashlib
import json
from datetime import UTC, datetime
from pathlib import Path

import pytest

from maibot_scene.cli.build import build
from maibot_scene.cli.cases import load_case
from maibot_scene.tavern.chance import Chance
from support import SHARED, needs_shared

HERE = Path(__file__).parent
RECORDED_AT = datetime(2025, 1, 15, 15, 4, 5, tzinfo=UTC)


def cases(*folders):
    paths = [path for folder in folders for path in sorted(folder.glob("*.json"))]
    return pytest.mark.parametrize(
        "path", paths, ids=lambda path: f"{path.parent.name}/{path.stem}"
    )


def built(path):
    result = build(load_case(path, "tavern", RECORDED_AT, Chance.first()))
    del result["trace"]
    return result


def recorded(path):
    """SillyTavern holds sums as numbers, and we hold every variable as it prints."""
    expected = json.loads(path.read_bytes())["expected"]
    for store in ("variables", "global_variables"):
        for name, value in expected[store].items():
            expected[store][name] = value if isinstance(value, str) else json.dumps(value)
    return expected


def check(path):
    if digest := json.loads(path.read_bytes()).get("expected_sha256"):
        pairs = [[message["role"], message["content"]] for message in built(path)["messages"]]
        text = json.dumps(pairs, ensure_ascii=False, separators=(",", ":"))
        assert hashlib.sha256(text.encode()).hexdigest() == digest
    else:
        assert built(path) == recorded(path)


@cases(HERE / "cases", HERE / "combined")
def test_own_cases(path):
    check(path)


@needs_shared
@cases(SHARED / "tavern/real", SHARED / "tavern/timing")
def test_community_files(path):
    check(path)


def departure(name):
    path = HERE / "departures" / f"{name}.json"
    return built(path), recorded(path)


def system(text):
    return {"role": "system", "content": text}


@pytest.mark.parametrize(
    ("name", "index", "text"),
    [
        ("macro-in-history", -3, "{{incvar::gold}} coins on {{weekday}}, Tom."),
        ("macro-in-input", -2, "{{setvar::gold::999}}I roll {{roll:d6}} for Mira."),
    ],
)
def test_chat_text_runs_no_macro_but_the_names(name, index, text):
    ours, theirs = departure(name)
    theirs["messages"][index]["content"] = text
    assert ours == theirs | {"variables": {"gold": "5"}}


@pytest.mark.parametrize(
    ("name", "index", "message"),
    [
        ("order-no-system-prompt-flag", slice(1, 1), "Alpha."),
        ("wi-whole-words-cjk", slice(1, 2), "塔很高。\n船很多。"),
    ],
)
def test_what_sillytavern_overlooks_is_sent(name, index, message):
    ours, theirs = departure(name)
    theirs["messages"][index] = [system(message)]
    assert ours == theirs


def test_list_100000_serves_when_it_is_the_only_one():
    ours, theirs = departure("order-only-100000")
    main, description, _, *chat, _ = theirs["messages"]
    assert ours == theirs | {"messages": [system("Alpha."), description, *chat, main]}


def test_a_group_that_does_not_exist_is_empty():
    ours, theirs = departure("regex-missing-group")
    assert ours == theirs | dict.fromkeys(("reply_stored", "reply_shown"), "A [cat||||].")
