"""The console's endpoint against a mock server on loopback."""

import json
import threading
import time
from contextlib import suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest

from maibot_scene.hosts.endpoint import OpenAIEndpoint
from maibot_scene.scene.ports import Completion, ModelError

ASKED = [{"role": "user", "content": "推开门"}]
BLANK_LINES = object()


class Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        self.server.requests.append((self.path, body))
        status, answer = self.server.answers.pop(0)
        if status is None:
            return
        self.send_response(status)
        self.send_header("Content-Type", "application/json")
        self.end_headers()
        with suppress(ConnectionError):
            for _ in range(1000 if answer is BLANK_LINES else 0):
                self.wfile.write(b"\n")
                time.sleep(0.02)
            self.wfile.write(answer if isinstance(answer, bytes) else json.dumps(answer).encode())

    def log_message(self, *_):
        pass


@pytest.fixture
def server(monkeypatch):
    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        server.requests, server.answers = [], []
        server.url = f"http://127.0.0.1:{server.server_port}/v1"
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        for name, value in {
            "OPENAI_BASE_URL": server.url,
            "OPENAI_API_KEY": "key",
            "OPENAI_MODEL": "teller",
            "OPENAI_EMBEDDING_MODEL": "mapper",
            "no_proxy": "127.0.0.1",
        }.items():
            monkeypatch.setenv(name, value)
        yield server
        server.shutdown()


@pytest.fixture
async def endpoint(server):
    endpoint = OpenAIEndpoint()
    yield endpoint
    await endpoint.close()


def said(content, usage=None, **more):
    return 200, {"choices": [{"message": {"content": content, **more}}], "usage": usage}


def error(status, code=None, param=None):
    return status, {"error": {"message": "no", "code": code, "param": param}}


async def test_parameters_go_out_and_usage_comes_back(server, endpoint):
    server.answers = [said("门开了。", {"prompt_tokens": 7, "completion_tokens": 3})]
    answer = await endpoint.generate(
        ASKED, task="", model="", params={"top_k": 40, "max_tokens": 9}, timeout=30
    )
    assert answer == Completion("门开了。", "teller", 7, 3)
    body = {"messages": ASKED, "model": "teller", "top_k": 40, "max_tokens": 9}
    assert server.requests == [("/v1/chat/completions", body)]


@pytest.mark.parametrize(
    ("answer", "text"),
    [
        (said("门开了。", reasoning_content="想一想。"), "门开了。"),
        (said(None, reasoning_content="想一想。"), ""),
        (said(None, refusal="No."), ""),
        (said([{"type": "thinking", "thinking": []}, {"type": "text", "text": "门"}]), "门"),
        (said("门\ud83d"), "门"),
        (said("门", {"prompt_tokens": None}), "门"),
    ],
    ids=["reasoning", "only-reasoning", "refusal", "parts", "half-an-emoji", "no-counts"],
)
async def test_only_the_story_is_taken(server, endpoint, answer, text):
    server.answers = [answer]
    assert await endpoint.generate(ASKED, task="", model="", params={}, timeout=30) == Completion(
        text, "teller"
    )


@pytest.mark.parametrize(
    ("answer", "kind"),
    [
        (error(400), "refused"),
        (error(400, "unsupported_value", "messages[0].role"), "refused"),
        (error(401), "key"),
        (error(404), "refused"),
        (error(429), "rate"),
        (error(429, "insufficient_quota"), "key"),
        ((502, b"<html>Bad gateway</html>"), "server"),
        (error(504), "timeout"),
        ((524, b"<html>A timeout occurred</html>"), "timeout"),
        (error(200), "server"),
        ((200, b"<html>Log in</html>"), "server"),
        ((200, {"choices": [{"message": None}]}), "server"),
        ((200, {"choices": []}), "empty"),
        ((None, None), "network"),
    ],
)
async def test_a_failure_is_named_and_not_tried_again(server, endpoint, answer, kind):
    server.answers = [answer]
    with pytest.raises(ModelError, match=kind):
        await endpoint.generate(ASKED, task="", model="", params={}, timeout=30)
    assert len(server.requests) == 1


async def test_blank_lines_do_not_keep_a_call_alive(server, endpoint):
    server.answers = [(200, BLANK_LINES)]
    with pytest.raises(ModelError, match="timeout"):
        await endpoint.generate(ASKED, task="", model="", params={}, timeout=0.5)


async def test_what_a_reasoning_model_refuses_is_left_out_from_then_on(server, endpoint):
    server.answers = [
        error(400, "unsupported_parameter", "max_tokens"),
        error(400, "unsupported_value", "temperature"),
        *[said("门")] * 2,
    ]
    for _ in range(2):
        await endpoint.generate(
            ASKED, task="", model="", params={"max_tokens": 9, "temperature": 0.8}, timeout=30
        )
    taken = {"messages": ASKED, "model": "teller", "max_completion_tokens": 9}
    assert [body for _, body in server.requests[2:]] == [taken, taken]


async def test_a_pasted_url_may_have_quotes_and_the_whole_path(server, monkeypatch):
    monkeypatch.setenv("OPENAI_BASE_URL", f'"{server.url}/chat/completions" ')
    server.answers = [said("门")]
    await (endpoint := OpenAIEndpoint()).generate(ASKED, task="", model="", params={}, timeout=30)
    await endpoint.close()
    assert server.requests[0][0] == "/v1/chat/completions"


async def test_a_key_with_chinese_in_it_is_a_wrong_key(server, monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", "你的密钥")
    with pytest.raises(ModelError, match="key"):
        await OpenAIEndpoint().generate(ASKED, task="", model="", params={}, timeout=30)


async def test_embeddings_come_in_the_order_asked_or_not_at_all(server, endpoint):
    data = [{"index": 1, "embedding": [0, 1]}, {"index": 0, "embedding": [1, 0]}]
    server.answers = [(200, {"data": data}), (200, {"data": data[:1]}), error(200), error(500)]
    assert (await endpoint.embed(["甲", "乙"])).vectors == [[1, 0], [0, 1]]
    assert [await endpoint.embed(["甲", "乙"]) for _ in range(3)] == [None] * 3
