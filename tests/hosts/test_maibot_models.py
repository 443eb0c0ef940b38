"""What the plugin makes of MaiBot's model settings."""

import re
from unittest.mock import AsyncMock

import pytest

from maibot_scene.hosts.maibot.model_config import ModelConfigFile
from maibot_scene.hosts.maibot.models import MaiBotModels
from maibot_scene.scene.ports import ModelCatalog, ModelError, ModelLimits, TokenPrice

CONFIG = """
api_providers = [{name = "relay", api_key = "sesame"}]
[model_task_config]
replyer = {model_list = ["a", "b"], max_tokens = 8192}
utils = {model_list = ["b"], hard_timeout = 100}
learner = {model_list = []}
[[models]]
name = "a"
api_provider = "relay"
max_tokens = 32000
price_in = 2.0
price_out = 8.0
cache_price_in = 0.2
price_periods = [{price_in = 4.0, price_out = 1.0}]
[[models]]
name = "b"
api_provider = "relay"
price_in = 0.0
[[models]]
name = "c"
api_provider = "relay"
price_in = 1.0
cache_price_in = 0.0
force_stream_mode = true
extra_params = {max_tokens = 500}
"""


def test_prices_and_limits_follow_the_file_and_its_keys_stay_there(tmp_path):
    file = ModelConfigFile(tmp_path / "model_config.toml")
    assert file.catalog() == ModelCatalog()
    for written in (CONFIG, CONFIG + "broken"):
        file.path.write_text(written, "utf-8-sig")
        catalog = file.catalog()
        assert catalog.prices == {"a": TokenPrice(4, 8, 0.2), "c": TokenPrice(1, 0)}
        assert catalog.tasks == {"replyer": ["a", "b"], "utils": ["b"], "learner": ["b"]}
        assert catalog.limits["replyer", ""] == ModelLimits(32_000, 495)
        assert catalog.limits["replyer", "b"] == ModelLimits(8192, 255)
        assert catalog.limits["learner", "c"] == ModelLimits(500, 115)
    assert "sesame" not in repr(file)


async def generate(tmp_path, model, seconds, result):
    (path := tmp_path / "model_config.toml").write_text(CONFIG, "utf-8")
    ctx = AsyncMock()
    ctx.llm.generate.side_effect = [result]
    models = MaiBotModels(ctx, ModelConfigFile(path), clock=iter((0, seconds)).__next__)
    return await models.generate([], task="replyer", model=model, params={}, timeout=1)


@pytest.mark.parametrize(
    ("model", "seconds", "error", "requests", "named"),
    [
        ("", 480, "触发硬超时 240.0s", "aabb", {"timeout", "hard_timeout", "force_stream_mode"}),
        ("c", 240, "触发硬超时 240.0s", "c", {"timeout", "hard_timeout"}),
        ("a", 190, "Error code: 524", "aaa", {"force_stream_mode"}),
        ("", 130, "[E_TIMEOUT] cap.call", "aa", set()),
        ("", 20, "响应内容为空", "aaabbb", set()),
        ("", 1, "参数不正确", "ab", set()),
    ],
)
async def test_a_failure_tells_its_requests_and_what_bound(
    tmp_path, model, seconds, error, requests, named
):
    with pytest.raises(ModelError) as raised:
        await generate(tmp_path, model, seconds, {"success": False, "error": error})
    assert "".join(raised.value.requests) == requests
    advice = raised.value.advice.render("zh") if raised.value.advice else ""
    assert set(re.findall(r"[a-z_]*(?:timeout|mode)", advice)) == named


@pytest.mark.parametrize(
    ("model", "answered", "seconds", "unseen"),
    [("", "a", 100, ""), ("", "b", 150, "b"), ("", "a", 300, "bb"), ("c", "c", 200, "")],
)
async def test_a_late_answer_tells_of_the_requests_before_it(
    tmp_path, model, answered, seconds, unseen
):
    result = {"success": True, "response": "好", "model_name": answered}
    answer = await generate(tmp_path, model, seconds, result | {"prompt_cache_hit_tokens": 7})
    assert ("".join(answer.unseen), answer.cached_tokens) == (unseen, 7)
