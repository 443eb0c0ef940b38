import json

import pytest

from maibot_scene.cli.main import main
from maibot_scene.tavern.files import MAX_FILE_BYTES
from support import needs_shared
from support.presets import CORPUS, HISTORY, entry, preset

SCRIPT = {"findRegex": "/猫/", "replaceString": "狗", "placement": [1], "promptOnly": True}
PRESET = preset(
    entry("main", "今天是{{isodate}}，{{random::晴::雨}}。{{incvar::n}}"),
    entry("light", "句子短。", name="文风：轻快"),
    entry("calm", "多写景。", name="文风：沉静", on=False),
    HISTORY,
    extensions={"SPreset": {"RegexBinding": {"regexes": [SCRIPT]}}},
)


@pytest.fixture
def build(tmp_path, capsys):
    (tmp_path / "晚风.json").write_text(json.dumps(PRESET), "utf-8-sig")

    def run(*cases, options=("--json", "--layout", "tavern")):
        paths = [tmp_path / f"case-{number}.json" for number in range(len(cases))]
        for path, case in zip(paths, cases, strict=True):
            path.write_text(case if isinstance(case, str) else json.dumps(case), "utf-8")
        pinned = ["--language", "zh", "--chance", "first", "--now", "2030-05-01T08:00:00Z"]
        status = main(["build", *map(str, paths), *pinned, *options])
        out, err = capsys.readouterr()
        if "--json" in options:
            out = [json.loads(line) for line in out.splitlines()]
        return status, out, err

    return run


def contents(result):
    return [message["content"] for message in result["messages"]]


def test_a_case_needs_only_a_preset_and_a_bare_preset_is_one(build):
    status, (named, bare), _ = build({"preset": "晚风.json", "card": None}, PRESET)
    assert status == 0
    assert contents(named) == contents(bare) == ["今天是2030-05-01，晴。1", "句子短。"]
    assert set(bare) == {"case", "messages", "params", "variables", "global_variables", "trace"}


@pytest.mark.parametrize("layout", ["scene", "tavern"])
@pytest.mark.parametrize("style", ["calm", "文风：沉静"])
def test_a_style_is_chosen_by_identifier_or_name(build, layout, style):
    _, (result,), _ = build(
        {"preset": PRESET, "style": style}, options=["--json", "--layout", layout]
    )
    text = "".join(contents(result))
    assert "多写景。" in text
    assert "句子短。" not in text


def test_extension_scripts_run_only_if_asked_for(build):
    case = {"preset": PRESET, "input": "猫"}
    _, results, _ = build(case, case | {"extension_scripts": True})
    assert [contents(result)[-1] for result in results] == ["猫", "狗"]


def test_repeat_times_later_turns_and_leaves_the_result_alone(build):
    case = {
        "preset": PRESET,
        "history": [{"role": "assistant", "content": "请进。"}],
        "input": "好",
    }
    _, (once,), _ = build(case)
    _, (timed,), _ = build(case, options=["--json", "--layout", "tavern", "--repeat", "3"])
    assert timed.pop("build_ms") > 0
    assert timed == once


def test_the_trace_gives_order_tokens_and_cuts(build):
    history = [{"role": "user", "content": "长" * 500}, {"role": "assistant", "content": "请进。"}]
    sizes = {"openai_max_context": 400, "openai_max_tokens": 100}
    _, (result,), _ = build({"preset": PRESET | sizes, "history": history, "input": "好"})
    trace = result["trace"]
    assert [block["id"] for block in trace["blocks"]] == ["main", "light", "history-1", "input"]
    assert trace["tokens"] == sum(block["tokens"] for block in trace["blocks"])
    assert [(c["id"], c["form"], c["reason"]) for c in trace["cuts"]] == [
        ("history-0", "dropped", "budget")
    ]


def test_odd_characters_keep_a_case_on_one_line(build):
    _, (result,), _ = build({"preset": PRESET, "input": "甲\u2028乙\x85🌙"})
    assert contents(result)[-1] == "甲\u2028乙\x85🌙"


def test_without_json_the_prompt_is_printed_for_people(build):
    _, out, _ = build({"preset": PRESET, "input": "推开门"}, options=[])
    assert out.index("--- system\n今天是") < out.index("--- user") < out.index("推开门")


@pytest.mark.parametrize(
    ("case", "cause"),
    [
        ('{"preset":\n}', "第 2 行"),
        ([], "既不是预设"),
        ({"input": "好"}, "既不是预设"),
        ({"preset": "没有.json"}, "没有.json"),
        ({"preset": "."}, "读不了"),
        ({"preset": "a\0b"}, "读不了"),
        ({"preset": PRESET, "style": "古风"}, "古风"),
        ({"preset": PRESET, "history": [{"role": "bot", "content": ""}]}, "history.0.role"),
        ({"preset": PRESET, "card": "晚风.json"}, "晚风.json"),
        ({"preset": PRESET, "lorebooks": ["晚风.json"]}, "不是世界书"),
        ({"preset": PRESET | {"openai_max_context": 400}, "input": "长" * 500}, "消息太长"),
    ],
)
def test_a_bad_case_names_its_cause_and_the_next_is_still_built(build, case, cause):
    status, (bad, good), err = build(case, PRESET)
    assert status == 1
    assert cause in bad["error"]
    assert cause in err
    assert "messages" not in bad
    assert good["messages"]


def test_a_file_past_the_limit_is_refused(build, tmp_path):
    with (tmp_path / "big.json").open("wb") as file:
        file.truncate(MAX_FILE_BYTES + 1)
    _, (result,), _ = build({"preset": "big.json"})
    assert "32 MB" in result["error"]


@needs_shared
@pytest.mark.parametrize("layout", ["scene", "tavern"])
def test_every_community_preset_builds_bare(layout, capsys):
    options = ["--json", "--layout", layout, "--language", "zh"]
    assert main(["build", *map(str, CORPUS), *options]) == 0
    results = [json.loads(line) for line in capsys.readouterr().out.splitlines()]
    assert len(results) == len(CORPUS)
    assert all(result["messages"] and all(contents(result)) for result in results)
