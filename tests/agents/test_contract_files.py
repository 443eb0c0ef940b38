import json

import pytest
import yaml
from hypothesis import given
from hypothesis import strategies as st

from maibot_scene.assembler.contracts import MAX_CONTRACT_BYTES, parse_contract
from maibot_scene.errors import UserError

GOOD = """\
agent: guide
version: 3
model:
  primary: 小模型
sources:
  task: {adapter: static, text: 你好}
  question: {}
order: [task, question]
"""


def refusal(data, **options):
    with pytest.raises(UserError) as caught:
        parse_contract(data if isinstance(data, bytes) else data.encode(), **options)
    assert caught.value.text.render("zh")
    return str(caught.value)


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("version: 3", "verison: 3", "verison: there is no such key"),
        ("version: 3", "", "version: this key is missing"),
        ("version: 3", "version: three", "version: it must be a whole number"),
        ("version: 3", "version: 0", "version: it must be ≥ 1"),
        ("version: 3", "version: 3\nversion: 4", "version: it is written twice"),
        ("version: 3", "version: 3\n7: x", "7: there is no such key"),
        ("primary: 小模型", "task: main", "model.task: it must be one of 'story', 'side'"),
        ("primary: 小模型", "temperature: 9", "model.temperature: it must be ≤ 2"),
        ("primary: 小模型", "primary：小模型", "model: it must hold indented lines"),
        ("  primary", "\tprimary", "Line 4 is malformed"),
        ("text: 你好", "text: [a]", "sources.task.text: it must be text"),
        ("text: 你好", "text: {fr: a}", "sources.task.text.fr: it must be one of 'zh', 'en'"),
        (", text: 你好", "", "sources.task.text: this key is missing"),
        ("{}", "{priority: high}", "sources.question.priority: it must be a whole number"),
        ("{}", "{path: a.txt}", "sources.question.path: it only works with adapter: file"),
        ("{}", "{options: {a: b}}", "sources.question.options: only a registered"),
        ("{}", "{truncation: summary}", "sources.question.truncation: it must be a list"),
        ("{}", "{truncation: [cut]}", "sources.question.truncation: it must be one of"),
        ("{}", "{truncation: [trim_end, trim_start]}", "sources.question.truncation: choose"),
        ("{}", "{required: true, truncation: [summary]}", "sources.question.truncation: a req"),
        ("{}", "{<<: {role: user}}", "sources.question.<<: there is no such key"),
        ("{}", "&loop [*loop]", "Line 7 is malformed"),
        ("question: {}", "rest: {}", "sources.rest: that name is kept"),
        ("[task, question]", "[task, question, tusk]", "order: tusk is not among the sources"),
        ("[task, question]", "[task]", "order: it must include question"),
        ("[task, question]", "[rest]", "order: it must include task"),
        ("[task, question]", "[task, question, task]", "task: it is written twice"),
    ],
)
def test_a_wrong_contract_is_refused_with_its_key_or_line(old, new, message):
    assert refusal(GOOD.replace(old, new)).startswith(message)


@pytest.mark.parametrize(
    "data",
    [
        pytest.param(GOOD.replace("\n", "\r\n").encode("utf-8-sig"), id="notepad"),
        pytest.param(GOOD.encode("utf-16"), id="powershell"),
        pytest.param(GOOD.replace(" {}", "").encode(), id="blank-source"),
        pytest.param(GOOD.replace("model:", "budget:\nmodel:\n  fallback:").encode(), id="blanks"),
        pytest.param(GOOD.replace("3", '"3"').encode(), id="quoted-number"),
        pytest.param(GOOD.replace("小模型", '" 小模型 "').encode(), id="padded-name"),
    ],
)
def test_a_file_as_people_save_it_reads_like_a_clean_one(data):
    assert parse_contract(data) == parse_contract(GOOD.encode())


@pytest.mark.parametrize("text", ["no", "2030-05-01", "1.10", "12:30"])
def test_text_stays_as_written(text):
    assert parse_contract(GOOD.replace("你好", text).encode()).sources["task"].text == text


def test_json_reads_like_yaml():
    text = json.dumps(yaml.safe_load(GOOD), indent="\t")
    assert parse_contract(text.encode("utf-8-sig"), is_json=True) == parse_contract(GOOD.encode())
    assert refusal(text.replace("3,", "3"), is_json=True).startswith("Line 4")


def test_another_encoding_is_named():
    assert "UTF-8" in refusal(GOOD.encode("gbk"))


def test_limits_of_size_and_nesting():
    assert parse_contract(GOOD.encode().ljust(MAX_CONTRACT_BYTES)).version == 3
    assert "64 KB" in refusal(GOOD.encode().ljust(MAX_CONTRACT_BYTES + 1))
    for is_json in (False, True):
        assert "key: value" in refusal("[" * 20_000 + "]" * 20_000, is_json=is_json)


PIECES = [*GOOD.split(), "\n", "\n  ", "&a", "*a", "?", "-", "!!int", "!!bool", "2030-13-45", "~"]


@given(st.integers(0, len(GOOD)), st.lists(st.sampled_from(PIECES), max_size=4))
def test_any_edit_gives_a_contract_or_a_message(at, pieces):
    try:
        assert parse_contract((GOOD[:at] + " ".join(pieces) + GOOD[at:]).encode()).order
    except UserError as error:
        assert error.text.render("zh")
