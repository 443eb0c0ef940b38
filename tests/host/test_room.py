"""MaiBot's own model settings, with its time-outs made short."""

import time

import pytest
import tomlkit

from support.maibot_rig import USER_ID, Reply

PLUGIN_CONFIG = {"play": {"pictures": False}}


@pytest.fixture(scope="module", autouse=True)
def two_models_with_three_tries(rig):
    path = rig.directory / "config" / "model_config.toml"
    config = tomlkit.parse(path.read_text("utf-8"))
    config["api_providers"][0].update(timeout=2, max_retry=3, retry_interval=1)
    story = next(model for model in config["models"] if model["name"] == "mock-replyer")
    story.update(max_tokens=32_000, price_in=10.0, cache_price_in=1.0)
    spare = next(model for model in config["models"] if model["name"] == "mock-utils")
    config["models"].append({**spare.unwrap(), "name": "spare", "model_identifier": "mock-replyer"})
    config["model_task_config"]["replyer"].update(
        model_list=["mock-replyer", "spare"], selection_strategy="sequential", hard_timeout=4.9
    )
    path.write_text(tomlkit.dumps(config), "utf-8")
    rig.restart()


def test_room_temperature_and_the_cache(rig):
    rig.say("/sc on", group="1")
    rig.say("/sc temperature 0.3", group="1")
    rig.script(Reply("门开了。", cached=0.75))
    assert rig.say("推开门", group="1", at_bot=True) == ["门开了。"]
    request = rig.story_requests[-1]
    assert (request["max_tokens"], request["temperature"]) == (32_000, 0.3)
    assert "缓存命中 75%" in rig.say("/sc usage", group="1")[0]


def test_a_silent_model_is_waited_out_and_each_request_is_counted(rig):
    rig.say("/sc on", user=USER_ID, group="2")
    before = len(rig.story_requests)
    rig.script(*[Reply("太迟了", delay=8)] * 4)
    (notice,) = rig.say("推开门", user=USER_ID, group="2", at_bot=True, timeout=60)
    told = rig.sent[-1].timestamp
    time.sleep(4)
    assert "超时" in notice and "/sc 重试" in notice and "timeout" not in notice
    requests = rig.story_requests[before:]
    assert len(requests) > 1 and requests[-1].timestamp < told
    assert f"失败 {len(requests)} 次" in rig.say("/sc usage", group="2")[0]
    assert "raise hard_timeout for the task replyer (now 4.9 s)" in rig.log()
    assert "raise timeout for the provider mock (now 2 s)" in rig.log()
