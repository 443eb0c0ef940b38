"""Players' pictures and a card's portrait, in the real host."""

import base64
import hashlib

import pytest
import tomlkit

from support import ROOT
from support.cardfiles import card
from support.maibot_rig import DEFAULT_REPLY, OPERATOR_ID, Rig
from support.photos import card_with_portrait, opened, photo
from support.provider import from_claude, provider


class SeeingRig(Rig):
    """The story's model is marked as visual, and the vision task has a model."""

    def _create_instance(self, model_port):
        super()._create_instance(model_port)
        path = self.directory / "config" / "model_config.toml"
        config = tomlkit.parse(path.read_text("utf-8"))
        config["models"][0]["visual"] = True
        config["model_task_config"]["vlm"]["model_list"] = ["mock-utils"]
        path.write_text(tomlkit.dumps(config), "utf-8")


@pytest.fixture(scope="module")
def server():
    with provider() as server:
        yield server


@pytest.fixture(scope="module")
def rig(server):
    endpoints = [
        {"name": "claude", "model": "claude-x", "url": f"{server.url}/v1/messages", "key": "mock"},
        {"name": "borrowed", "model": "mock-planner", "provider": "mock"},
    ]
    models = {"endpoints": endpoints, "choices": ["claude", "borrowed"]}
    with SeeingRig(ROOT, {"models": models}) as rig:
        yield rig


def show(rig, data, user):
    segment = {"type": "image", "data": "", "hash": hashlib.sha256(data).hexdigest()}
    segment["binary_data_base64"] = base64.b64encode(data).decode()
    start = len(rig.sent)
    rig._send_segments([segment], user, None)
    return rig._answers(f"private:{user}", start, 1, 0.5, 60)


def pictures_in(request):
    parts = [p for m in request["messages"] if isinstance(m["content"], list) for p in m["content"]]
    return [opened(p["image_url"]["url"].partition(",")[2]) for p in parts if "image_url" in p]


def hosts_copies(rig):
    return [
        p for name in ("images", "prompt_imgs") for p in rig.directory.glob(f"data/{name}/*.*g")
    ]


def test_a_picture_reaches_the_story_model_and_maibot_neither_keeps_nor_describes_it(rig):
    rig.say("/sc on", "20001")
    start = len(rig.llm_requests)
    assert show(rig, photo((2048, 1024)), "20001") == [DEFAULT_REPLY]
    [request] = rig.llm_requests[start:]
    assert request["model"] == "mock-replyer"
    assert [picture.size for picture in pictures_in(request)] == [(1024, 512)]
    assert hosts_copies(rig) == []


def test_after_a_bare_400_the_vision_task_describes_it_and_no_copy_is_left(rig):
    rig.say("/sc on", "20002")
    rig.rules.append(lambda request: request["model"] == "mock-utils" or not pictures_in(request))
    rig.script("窗台上的橘猫", task="utils")
    assert show(rig, photo((640, 480)), "20002") == [DEFAULT_REPLY]
    rig.rules.clear()
    assert "[图片：窗台上的橘猫]" in rig.prompt
    assert "橘猫" not in rig.log()
    assert rig._wait(lambda: not hosts_copies(rig), 20)


def test_a_picture_reaches_an_endpoint_of_either_kind(rig, server):
    server.usual = from_claude("好看。")
    rig.say("/sc on")
    rig.say("/sc model claude")
    assert show(rig, photo(), OPERATOR_ID) == ["好看。"]
    blocks = server.requests[-1].body["messages"][-1]["content"]
    assert [opened(b["source"]["data"]).size for b in blocks if "source" in b] == [(300, 200)]
    rig.say("/sc model borrowed")
    assert show(rig, photo((90, 60)), OPERATOR_ID) == [DEFAULT_REPLY]
    assert [picture.size for picture in pictures_in(rig.llm_requests[-1])] == [(90, 60)]
    rig.say("/sc off")


def test_a_picture_outside_a_scene_is_still_maibots(rig):
    rig._send_segments(
        [{"type": "image", "data": "", "binary_data_base64": base64.b64encode(photo()).decode()}],
        "20003",
        None,
    )
    assert rig._wait(lambda: bool(hosts_copies(rig)), 30)


def test_a_portrait_comes_before_the_greeting(rig, imports):
    (imports / "阿栗.png").write_bytes(card_with_portrait(card(first_mes="欢迎光临，雨大不大？")))
    rig.say("/sc import 阿栗.png", OPERATOR_ID)
    rig.say("/sc card use 阿栗")
    image, greeting = rig.say("/sc on", expect=2)
    assert image == "[image]" and "欢迎光临" in greeting
    assert opened(rig.images[-1]).size == (683, 1024)
