"""Post-processing against what SillyTavern 1.19.0's server makes of the recorded cases."""

import json
from pathlib import Path

import pytest

from maibot_scene.cli.main import main
from maibot_scene.messages import Text

HERE = Path(__file__).parent
RECORDED = json.loads((HERE / "post-processing.json").read_bytes())
FILLER = Text("base_prompt.filler").render("zh")


@pytest.mark.parametrize("mode", ["merge", "semi", "strict", "single"])
@pytest.mark.parametrize("case", RECORDED)
def test_each_mode_equals_the_recording(case, mode, capsys):
    options = ["--layout", "tavern", "--json", "--chance", "first", "--post-processing", mode]
    assert main(["build", str(HERE / "cases" / f"{case}.json"), *options]) == 0
    result = json.loads(capsys.readouterr().out.replace(FILLER, "<placeholder>"))
    assert result["messages"] == RECORDED[case][mode]
    homes = [block["message"] for block in result["trace"]["blocks"]]
    assert homes == sorted(homes)
    assert all(
        n in homes or "<placeholder>" in m["content"] for n, m in enumerate(result["messages"])
    )
    assert homes[-1] < len(result["messages"])
