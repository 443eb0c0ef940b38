"""Reading preset files, as they really come."""

import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from maibot_scene.errors import UserError
from maibot_scene.preset_manager.compiled import compile_preset
from maibot_scene.preset_manager.export import export_preset
from maibot_scene.preset_manager.report import report
from maibot_scene.preset_manager.selection import EntrySelection
from maibot_scene.tavern.preset import MAX_ENTRIES, parse_preset
from support.presets import entry, preset

PROMPTS = [{"identifier": key, "content": key.upper()} for key in ("a", "b")]
A, B = ({"identifier": key, "enabled": True} for key in ("a", "b"))


def enabled(raw):
    return [e.content for e in parse_preset(raw, "test").entries.values() if e.enabled]


@pytest.mark.parametrize(
    "order",
    [
        pytest.param(
            [{"character_id": 100000, "order": [A]}, {"character_id": 100001, "order": [B]}]
        ),
        pytest.param([{"character_id": 1, "order": [A]}, {"character_id": "100001", "order": [B]}]),
        pytest.param([{"character_id": 100001, "order": []}, {"character_id": "x", "order": [B]}]),
        pytest.param([A, None, {"character_id": 100001, "order": [B]}], id="mixed"),
        pytest.param([B], id="bare"),
        pytest.param({"order": [B]}, id="not-a-list"),
        pytest.param([{"order": [None, {"identifier": "gone"}, B, {**B, "enabled": False}]}]),
        pytest.param([{"order": [{**A, "enabled": "false"}, {**B, "enabled": "true"}]}]),
    ],
)
def test_odd_orders(order):
    assert enabled({"prompts": PROMPTS, "prompt_order": order}) == ["B"]


def test_a_prompt_manager_export():
    raw = {"version": 1, "type": "full", "data": {"prompts": PROMPTS, "prompt_order": [B, A]}}
    assert enabled(raw) == ["B", "A"]


def test_an_export_spells_out_the_built_in_prompts_that_the_file_leaves_out():
    raw = {"data": {"prompts": PROMPTS, "prompt_order": [{"identifier": "main"}, A]}}
    exported = export_preset(compile_preset(raw, "test"), EntrySelection())
    assert {p["identifier"]: p["content"] for p in exported["prompts"]} == {
        "a": "A",
        "b": "B",
        "main": "",
    }


def test_a_preset_from_before_the_prompt_manager():
    assert list(filter(None, enabled({"main_prompt": "M", "jailbreak_prompt": "J"}))) == ["M", "J"]


def test_nulls_duplicates_and_numbers_as_strings():
    nulls = dict.fromkeys(("name", "content", "role", "injection_order"))
    raw = {
        "prompts": [
            None,
            {"identifier": 7, **nulls, "injection_position": "1", "injection_depth": "2"},
            {"identifier": "7", "content": "second"},
        ],
        "temperature": "0.7",
        "top_p": None,
        "openai_max_tokens": "900",
        "seed": -1,
    }
    read = parse_preset(raw, "test")
    first = read.entries["7"]
    assert (first.name, first.content, first.role) == ("7", "", "system")
    assert (first.injected, first.depth, first.order) == (True, 2, 100)
    assert read.params.request() == {"temperature": 0.7, "max_tokens": 900}


@pytest.mark.parametrize(
    ("raw", "key"),
    [
        ({"temp": 0.7, "rep_pen": 1.1}, "text_completion"),
        ({"input_sequence": "### Input"}, "text_completion"),
        ({"spec": "chara_card_v2", "data": {"name": "阿栗"}}, "not_a_preset"),
        ([], "not_a_preset"),
        ({"prompts": []}, "no_prompts"),
        ({"prompts": "none"}, "no_prompts"),
        ({"prompts": [{}] * (MAX_ENTRIES + 1)}, "too_many_entries"),
    ],
)
def test_refusals_name_the_cause(raw, key):
    with pytest.raises(UserError) as refusal:
        parse_preset(raw, "test")
    assert refusal.value.text.key == f"preset.{key}"


def test_secrets_go_wherever_they_hide_and_all_else_stays():
    story = '{"secret": "她怕猫", "password": "芝麻开门"}'
    raw = preset(
        entry("settings", json.dumps({"api": {"apiKey": "HIDDEN"}, "depth": 3}), on=None),
        entry("story", story),
        proxy_password="HIDDEN",
        reverse_proxy="https://HIDDEN",
        custom_include_headers="Authorization: HIDDEN",
        extensions={"helper": [{"token": "HIDDEN", "code": f'key = "sk-{"HIDDEN" * 5}"'}]},
        openai_max_tokens=900,
        unknown={"kept": [1]},
    )
    read = parse_preset(raw, "test")
    assert "HIDDEN" not in json.dumps(read.raw)
    assert json.loads(read.entries["settings"].content) == {"api": {}, "depth": 3}
    assert read.entries["story"].content == story
    assert (read.raw["openai_max_tokens"], read.raw["unknown"]) == (900, {"kept": [1]})


KEY = "HIDDEN0123456789abcdef"


@pytest.mark.parametrize(
    "settings",
    [
        {"api": {"url": "https://HIDDEN/v1", "key": KEY}},
        {"endpoint": "https://HIDDEN/v1", "model": "m"},
        {"API密钥": KEY, "openai_key": KEY, "keys": [KEY], "auth": KEY},
        {"rows": [{"name": "apiKey", "value": "HIDDEN"}]},
        {"code": f"const apiKey = '{KEY}'; send({{Authorization: `Bearer {KEY}`}})"},
        {"picture": f"https://me:HIDDEN@example.invalid/a.png?token={KEY}&size=2"},
        {"saved": json.dumps({"twice": json.dumps({"apiKey": KEY})})},
    ],
)
def test_an_extensions_secrets_go_however_it_keeps_them(settings):
    raw = preset(entry("own", json.dumps(settings), on=None), extensions={"helper": [settings]})
    assert "HIDDEN" not in json.dumps(parse_preset(raw, "test").raw)


def test_what_only_resembles_a_secret_stays():
    settings = {
        "lore": [{"key": ["灯塔", "lighthouse_keeper_of_the_bay"], "id": KEY}],
        "show": {"host": "阿栗", "model": "小林", "密码": "芝麻开门"},
        "icon": {"url": "https://example.invalid/a.png"},
        "code": f"token=parser2.nextTokenOrNothing(); id = '{KEY}'",
    }
    raw = preset(entry("main", "讲故事。"), extensions=settings)
    assert parse_preset(raw, "test").raw["extensions"] == settings


def test_scripts_come_from_three_places_once_each():
    own, bound, in_settings, in_list = ({"scriptName": n, "findRegex": n} for n in "abcd")
    settings = {"RegexBinding": {"regexes": [own, {**bound, "findRegex": "stale"}, in_settings]}}
    raw = preset(
        entry("SPresetSettings", json.dumps(settings), on=None),
        entry("regexes-bindings", json.dumps([in_settings, in_list]), on=False),
        extensions={"regex_scripts": [own], "SPreset": {"RegexBinding": {"regexes": [own, bound]}}},
    )
    read = parse_preset(raw, "test")
    assert [script.find for script in read.scripts] == ["a"]
    assert sorted(script.find for script in read.extension_scripts) == ["b", "c", "d"]


FIELDS = st.sampled_from(
    [
        *("prompts", "prompt_order", "order", "identifier", "name", "content", "role", "enabled"),
        *("injection_position", "injection_depth", "injection_trigger", "extensions", "data"),
        *("regex_scripts", "findRegex", "temperature", "openai_max_tokens", "main_prompt"),
    ]
)
WORDS = st.sampled_from(["main", "chatHistory", "文风：一", "<a>", "</a>", "1", "", "{{//"])
VALUES = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats() | WORDS,
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(FIELDS, inner, max_size=4),
    max_leaves=8,
)
OBJECTS = st.dictionaries(FIELDS, VALUES, max_size=5)


@given(OBJECTS, st.lists(OBJECTS, min_size=1, max_size=4))
def test_any_fields_around_a_list_of_prompts_can_be_reported_and_exported(fields, prompts):
    compiled = compile_preset({**fields, "prompts": prompts}, "test")
    assert "token" in report(compiled, in_group=True).summary.render("en")
    again = compile_preset(export_preset(compiled, EntrySelection()), "again")
    assert again.preset.entries.keys() == compiled.preset.entries.keys()
