import json
import shlex

from maibot_scene.cli.main import main
from support.maibot_rig import Reply

PLUGIN_CONFIG = {
    "models": {"choices": ["mock-planner", "misspelt"], "fallback": "mock-replyer"},
    "play": {"pictures": False},
}


def test_a_chosen_model_its_fallback_usage_and_replay(rig, capsys):
    rig.say("/sc model planner")
    rig.say("/sc on")
    rig.script(Reply("too long", status=400), task="planner")
    rig.script("门开了。", "灯亮了。")
    assert rig.say("推开门") == ["门开了。"]
    refused, *probes, answered = rig.llm_requests
    assert (refused["model"], answered["model"]) == ("mock-planner", "mock-replyer")
    assert [probe["model"] for probe in probes] == ["mock-planner"] * 2  # Its form, and its size.
    assert f"调用 {2 + len(probes)} 次，失败 1 次" in rig.say("/sc usage")[0]

    (explained,) = rig.say("/sc prompt")
    assert "mock-replyer" in explained
    assert main(shlex.split(explained.rpartition("maibot-scene ")[2])) == 0
    replayed = json.loads(capsys.readouterr().out)
    assert replayed["messages"] == answered["messages"]
    assert replayed["params"]["max_tokens"] == answered["max_tokens"]

    rig.say("/sc model misspelt")
    assert rig.say("点灯") == ["灯亮了。"]
    rig.script(Reply("down", status=500))
    (notice,) = rig.say("坐下")
    assert "misspelt" in notice
    assert "备用模型" in notice
