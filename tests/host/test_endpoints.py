import pytest

from support import ROOT
from support.maibot_rig import Rig
from support.provider import error, from_claude, provider

KEY = "sk-test0Key1For2The3Mock4"


@pytest.fixture
def server():
    with provider() as server:
        yield server


def test_endpoints_play_beside_maibots_models_and_a_pasted_key_is_put_away(server):
    endpoints = [
        {"name": "claude", "model": "claude-x", "url": f"{server.url}/v1/messages", "key": KEY},
        {"name": "borrowed", "model": "mock-planner", "provider": "mock"},
    ]
    models = {"endpoints": endpoints, "story_task": "claude", "choices": ["borrowed"]}
    config = {"models": models | {"fallback": "mock-replyer"}, "play": {"pictures": False}}
    with Rig(ROOT, config) as rig:
        server.usual = from_claude("门开了。")
        rig.say("/sc on")
        assert rig.say("推开那扇旧木门", timeout=60) == ["门开了。"]
        assert server.requests[0].headers["x-api-key"] == KEY

        server.usual = lambda request: error(401, request.headers["x-api-key"])
        rig.script("灯亮了。")
        assert rig.say("点灯") == ["灯亮了。"]

        rig.say("/sc model borrowed")
        rig.script("雨停了。", task="planner")
        assert rig.say("看窗外", timeout=60) == ["雨停了。"]
        assert rig.llm_requests[-1]["stream_options"]

        files = {path: path.read_bytes() for path in rig.directory.rglob("*") if path.is_file()}
        assert [path.parent.name for path in files if KEY.encode() in files[path]] == ["keys"]
        logs = [data for path, data in files.items() if "logs" in path.parts]
        assert logs and not [data for data in logs if "旧木门".encode() in data]
