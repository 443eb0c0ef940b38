"""Sending, drawing and model calls, against the answers that MaiBot's SDK gives."""

import asyncio
import json
from types import SimpleNamespace
from unittest.mock import AsyncMock

import pytest

from maibot_scene.hosts.maibot import chat as maibot_chat
from maibot_scene.hosts.maibot import failed_prompts, pictures
from maibot_scene.hosts.maibot.chat import MaiBotChat
from maibot_scene.hosts.maibot.config import BotConfig
from maibot_scene.hosts.maibot.models import MaiBotModels
from maibot_scene.hosts.maibot.pictures import (
    MAX_HEIGHT,
    MAX_HTML_CHARS,
    REST_SECONDS,
    SCALE,
    PictureRenderer,
)
from maibot_scene.scene.ports import Chat, ModelError
from support import ROOT

IMAGE = {"image_base64": "aW1n", "height": 100}
NO_BROWSER = {"success": False, "error": "no browser"}
SENT = {"sent": True, "message_id": "7"}
DONE = {"status": "ok", "retcode": 0, "data": None}
REFUSED = {"sent": False, "message_id": None}


def chat(name):
    return Chat(name, address={"stream_id": name})


@pytest.fixture
def ctx(monkeypatch):
    monkeypatch.setattr(maibot_chat, "RETRY_SECONDS", 0)
    return AsyncMock()


@pytest.fixture
def host(ctx):
    return MaiBotChat(ctx, BotConfig.of({}))


async def hang(*_, **__):
    await asyncio.Event().wait()


async def test_a_send_that_hangs_does_not_hold_up_other_chats(ctx, host):
    async def send(text, stream_id, **_):
        return SENT if stream_id == "b" else await hang()

    ctx.send.hybrid = send
    stuck = asyncio.create_task(host.send_text(chat("a"), "一"))
    await asyncio.sleep(0)
    assert await asyncio.wait_for(host.send_text(chat("b"), "二"), 20)
    assert not stuck.done()
    stuck.cancel()


@pytest.mark.parametrize(
    ("answers", "sent", "tries"),
    [
        ([REFUSED, SENT], True, 2),
        ([REFUSED] * 3, False, 2),
        ([OSError("E_TIMEOUT"), SENT], None, 1),
    ],
    ids=["refused-once", "always-refused", "may-yet-arrive"],
)
async def test_only_a_refused_send_is_tried_again(ctx, host, answers, sent, tries):
    ctx.send.hybrid.side_effect = answers
    assert await host.send_text(chat("a"), "一") is sent
    assert ctx.send.hybrid.await_count == tries
    assert ("7" in host.sent_ids) is bool(sent)


async def test_a_send_that_the_connector_gave_up_on_is_not_doubled(ctx, host, monkeypatch):
    monkeypatch.setattr(maibot_chat, "REFUSAL_SECONDS", 0)
    ctx.send.hybrid.side_effect = [REFUSED, SENT]
    assert await host.send_text(chat("a"), "一") is None


async def test_a_send_that_never_began_is_a_refusal(ctx, host):
    ctx.chat.open_session.side_effect = OSError("E_TIMEOUT")
    assert await host.send_text(chat("a"), "一") is False


async def test_a_chat_with_no_address_is_found_by_its_id_or_refused(ctx, host):
    ctx.send.forward.return_value = SENT
    ctx.chat.get_stream_by_group_id.return_value = {"stream_id": "s"}
    ctx.chat.get_stream_by_user_id.return_value = None
    ctx.chat.open_session.return_value = {"success": False}
    assert await host.send_forward(Chat("qq:group:3", is_group=True), ["一"]) is True
    assert ctx.chat.get_stream_by_group_id.await_args.args == ("3", "qq")
    assert await host.send_forward(Chat("qq:private:1"), ["一"]) is False
    assert [call.args[1] for call in ctx.send.forward.await_args_list] == ["s"]


async def test_a_member_who_never_wrote_in_private_gets_a_private_stream(ctx, host):
    ctx.send.hybrid.return_value = SENT
    ctx.chat.get_stream_by_user_id.return_value = None
    ctx.chat.open_session.return_value = {"stream_id": "new"}
    assert await host.send_text(Chat("qq:private:1", address={"account_id": "9"}), "一")
    ctx.chat.open_session.assert_awaited_once_with(
        "qq", "private", user_id="1", account_id="9", scope=""
    )
    assert ctx.send.hybrid.await_args.args[1] == "new"


@pytest.mark.parametrize(
    ("is_group", "message_id", "answer", "reacted", "calls"),
    [
        pytest.param(True, "7", DONE, True, 1, id="napcat"),
        pytest.param(True, "-7", DONE, True, 1, id="snowluma"),
        pytest.param(True, "7", {"status": "failed", "retcode": 1200}, False, 1, id="refused"),
        pytest.param(True, "7", {"success": False}, False, 1, id="no-connector"),
        pytest.param(True, "7", OSError("E_TIMEOUT"), False, 1, id="timeout"),
        pytest.param(True, "ROBOT1.0_a", DONE, False, 0, id="official"),
        pytest.param(False, "7", DONE, False, 0, id="private"),
    ],
)
async def test_a_reaction(ctx, host, is_group, message_id, answer, reacted, calls):
    ctx.api.call.side_effect = [answer]
    assert await host.react(Chat("qq:any:3", is_group=is_group), message_id) is reacted
    asked = [call.kwargs["params"]["message_id"] for call in ctx.api.call.await_args_list]
    assert list(map(str, asked)) == [message_id] * calls


async def test_doctor_misses_the_connector_where_no_official_adapter_is_loaded(ctx, host):
    ctx.api.call.return_value = {"success": False}
    ctx.component.list_loaded_plugins.return_value = ["maibot-scene.scene"]
    ctx.render.html2png.return_value = NO_BROWSER
    (sound, text), _ = await host.check()
    assert (sound, text.key) == (False, "doctor.no_connector")


async def test_maibots_own_terminal_is_left_the_summary_that_it_shows(ctx, host):
    ctx.send.hybrid.return_value = SENT
    await host.send_text(chat("bot_console:private:1"), "一")
    assert "processed_plain_text" not in ctx.send.hybrid.await_args.kwargs


async def test_only_our_failed_prompts_go_and_only_once_their_call_is_over(tmp_path, monkeypatch):
    monkeypatch.setattr(failed_prompts, "FOLDER", tmp_path)
    monkeypatch.setattr(asyncio.get_running_loop(), "run_in_executor", lambda _, f, *a: f(*a))
    clock = SimpleNamespace(time=lambda: 1)
    monkeypatch.setattr(failed_prompts, "time", clock)
    (folder := tmp_path / "system").mkdir()
    ours = "plugin." + json.loads((ROOT / "_manifest.json").read_bytes())["id"]
    prompts = failed_prompts.FailedPrompts()
    with prompts.removed_afterwards():
        for name, kind in (("a.json", ours), ("a.events.jsonl", ""), ("b.json", "planner")):
            (folder / name).write_text(json.dumps({"request": {"request_type": kind}}))
        clock.time = lambda: 2**40
        prompts.remove()
        assert len(list(folder.iterdir())) == 3
    assert [path.name for path in folder.iterdir()] == ["b.json"]


async def test_empty_messages_are_left_out_and_assistant_ones_kept_apart(ctx):
    ctx.llm.generate.return_value = {"success": True, "response": "好"}
    said = [("assistant", "一"), ("system", ""), ("assistant", "二")]
    messages = [{"role": role, "content": content} for role, content in said]
    await MaiBotModels(ctx).generate(messages, task="replyer", model="", params={}, timeout=1)
    assert ctx.llm.generate.await_args.args == ([{"role": "assistant", "content": "一\n\n二"}],)


@pytest.mark.parametrize(
    ("answer", "kind"),
    [
        (OSError("[E_TIMEOUT] cap.call"), "timeout"),
        (ValueError("帧大小 17000000 超过最大限制 16777216"), "refused"),
        ({"success": False, "response": "出错", "error": "账号余额不足"}, "key"),
        ({"success": False, "error": "未找到名为 'x' 的模型"}, "task"),
        ({"success": False, "error": "服务器负载过高"}, "server"),
    ],
)
async def test_a_model_failure_is_named(ctx, answer, kind):
    ctx.llm.generate.side_effect = [answer]
    with pytest.raises(ModelError, match=kind):
        await MaiBotModels(ctx).generate([], task="replyer", model="", params={}, timeout=1)


async def test_a_failing_renderer_is_left_alone_for_longer_each_time(ctx):
    clock = SimpleNamespace(now=0)
    painter, render = PictureRenderer(ctx, lambda: clock.now), ctx.render.html2png
    render.return_value = NO_BROWSER
    for tries, rest in enumerate(REST_SECONDS, 1):
        assert await painter.draw("一") is None
        clock.now += rest - 1
        assert await painter.draw("一") is None
        assert render.await_count == tries
        clock.now += 1
    render.return_value = IMAGE
    assert await painter.draw("一") == "aW1n"


async def test_a_slow_render_is_waited_for_once_and_doctor_tries_afresh(ctx, monkeypatch):
    monkeypatch.setattr(pictures, "WAIT_SECONDS", 0.05)
    painter, render = PictureRenderer(ctx, lambda: 0), ctx.render.html2png
    render.side_effect = hang
    assert [await painter.draw("一") for _ in range(2)] == [None, None]
    assert render.await_count == 1
    render.side_effect = [IMAGE, {**IMAGE, "image_base64": "b3RoZXI="}, IMAGE]
    assert (await painter.check())[0]
    assert await painter.draw("一")


async def test_a_page_too_big_or_too_tall_goes_as_text_and_spoils_no_other(ctx):
    painter = PictureRenderer(ctx)
    ctx.render.html2png.side_effect = [{**IMAGE, "height": MAX_HEIGHT * SCALE}, IMAGE]
    assert await painter.draw("一" * (MAX_HTML_CHARS + 1)) is None
    assert await painter.draw("一") is None
    assert await painter.draw("一" * MAX_HTML_CHARS)


async def test_a_missing_font_is_noticed(ctx):
    ctx.render.html2png.return_value = IMAGE
    sound, text = await PictureRenderer(ctx).check()
    assert (sound, text.key) == (False, "doctor.no_font")
