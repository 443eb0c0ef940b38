"""Extensions and the fallback, in the real host."""

import pytest

from support.listings import listing
from support.maibot_rig import Reply

PLUGIN_CONFIG = {"models": {"fallback": "mock-utils"}}


@pytest.fixture(scope="module", autouse=True)
def prepared(rig):
    (data,) = (rig.directory / "data" / "plugins").glob("maibot-scene.*")
    files = {"extensions/weather.py": "def weather", "contracts/narrator.yaml": "Leith"}
    for name, words in files.items():
        (data / name).parent.mkdir()
        (data / name).write_text(listing(words), "utf-8")
    models = rig.directory / "config" / "model_config.toml"
    text = models.read_text("utf-8").replace("\ntimeout = 120", "\ntimeout = 3")
    models.write_text(text, "utf-8")
    rig.restart()
    rig.say("/sc on")


def test_the_extension_in_the_docs_runs(rig):
    rig.say("What color?")
    sent = [request for request in rig.llm_requests if request["model"] == "mock-replyer"]
    assert sent[-1]["messages"][-1]["content"].endswith("It is raining in Leith.\n\nWhat colour?")


@pytest.mark.parametrize(
    ("reply", "models"),
    [
        (Reply("late", delay=5), ["mock-replyer"]),
        (Reply("upstream", status=504), ["mock-replyer"]),
        (Reply("busy", status=503), ["mock-replyer", "mock-utils"]),
    ],
)
def test_the_fallback_is_not_called_while_the_model_may_be_writing(rig, reply, models):
    before = len(rig.llm_requests)
    rig.script(reply)
    (answer,) = rig.say("推开门")
    assert [request["model"] for request in rig.llm_requests[before:]] == models
    assert ("超时" in answer) == (len(models) == 1)
