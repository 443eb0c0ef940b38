"""Direct endpoints, as a model port, against a mock provider on loopback."""

import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from maibot_scene.errors import UserError
from maibot_scene.hosts.endpoints import connection
from maibot_scene.hosts.endpoints.address import locate
from maibot_scene.hosts.endpoints.answers import AnswerReader
from maibot_scene.hosts.endpoints.faults import ProviderFault
from maibot_scene.hosts.endpoints.routing import RoutedModels
from maibot_scene.hosts.endpoints.variables import ConsoleModels
from maibot_scene.scene.ports import Completion, ModelError
from maibot_scene.settings import Settings
from support.bot import FakeHost
from support.provider import (
    BREAK,
    DONE,
    STALL,
    Events,
    delta,
    error,
    from_claude,
    provider,
    streamed,
)

KEY = "sk-test0Key1For2The3Mock4"
ASKED = [{"role": "user", "content": "推开门"}]
STREAM = {"stream": True, "stream_options": {"include_usage": True}}


@pytest.fixture
def server(monkeypatch):
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    with provider() as server:
        yield server


@pytest.fixture
async def ask(server, tmp_path):
    endpoints = [
        {"name": "gpt", "model": "teller", "url": server.url, "key": KEY},
        {"name": "claude", "model": "claude-x", "url": f"{server.url}/v1/messages", "key": KEY},
        {"name": "relayed", "model": "anthropic/claude-x", "url": server.url, "key": KEY},
        {"name": "deep", "model": "deepseek-chat", "url": f"{server.url}/beta"},
    ]
    settings = Settings.model_validate({"models": {"endpoints": endpoints}})
    models = RoutedModels(FakeHost(), lambda: settings, tmp_path)

    async def ask(model="gpt", messages=ASKED, timeout=30, **params):
        return await models.generate(messages, task="", model=model, params=params, timeout=timeout)

    yield ask
    await models.close()


def whole(content, usage=None, finish=None, **more):
    choice = {"message": {"content": content, **more}, "finish_reason": finish}
    return 200, {"choices": [choice], "usage": usage}


def chat(*lines):
    roles = {"s": "system", "u": "user", "a": "assistant"}
    return [{"role": roles[line[0]], "content": line[2:]} for line in lines]


async def test_samplers_go_out_within_their_ranges(server, ask):
    await ask(top_k=40, max_tokens=9, temperature=3, presence_penalty=0, frequency_penalty=0.5)
    taken = {"top_k": 40, "max_tokens": 9, "temperature": 2, "frequency_penalty": 0.5}
    (request,) = server.requests
    assert request.path == "/v1/chat/completions"
    assert request.body == {"messages": ASKED, "model": "teller", **taken, **STREAM}


@pytest.mark.parametrize("model", ["claude", "relayed"])
@pytest.mark.parametrize(
    ("temperature", "sent"),
    [(1.3, {"top_p": 0.9}), (0.7, {"temperature": 0.7}), (1, {"top_p": 0.9})],
)
async def test_claude_gets_one_of_temperature_and_top_p(server, ask, model, temperature, sent):
    params = {"temperature": temperature, "top_p": 0.9, "seed": 1, "frequency_penalty": 1}
    await ask(model, **params)
    assert {k: v for k, v in server.requests[0].body.items() if k in params} == sent


@pytest.mark.parametrize(
    ("answer", "text", "finish"),
    [
        (streamed("门\u2028开"), "门\u2028开", "stop"),
        (streamed("门\ud83d\ude00\ud83d"), "门😀", "stop"),
        (streamed("快上", "length"), "快上", "length"),
        (streamed("", "content_filter: PROHIBITED_CONTENT"), "", "filter"),
        (streamed("门", None), "门", "unknown"),
        ((200, Events([delta(reasoning_content="想"), delta("门", "stop")])), "门", "stop"),
        ((200, Events([delta("快上")])), "快上", "length"),
        ((200, Events([delta("快上"), BREAK])), "快上", "length"),
        (whole("门", finish="stop", reasoning_content="想"), "门", "stop"),
        (whole(None, finish="length", reasoning="想"), "", "length"),
        (whole(None, finish="stop", refusal="No."), "", "filter"),
        (
            whole([{"type": "thinking", "text": "想"}, {"type": "text", "text": "门"}]),
            "门",
            "unknown",
        ),
        ((200, b"\n\n" + json.dumps(whole("门")[1], indent=1).encode()), "门", "unknown"),
        ((200, {"choices": []}), "", "unknown"),
        (streamed(f"Wrong key: {KEY}"), "Wrong key: ***", "stop"),
    ],
)
async def test_only_the_story_is_taken_with_why_it_ended(server, ask, answer, text, finish):
    server.answers = [answer]
    assert await ask() == Completion(text, "gpt", finish=finish)


@pytest.mark.parametrize(
    ("answer", "finish"),
    [
        (from_claude("门"), "stop"),
        (from_claude("门", "max_tokens"), "length"),
        (from_claude("门", "refusal"), "filter"),
        ((200, Events(from_claude("门")[1][:-2])), "length"),
        ((200, {"content": [{"type": "text", "text": "门"}], "stop_reason": "end_turn"}), "stop"),
    ],
)
async def test_so_too_from_claude(server, ask, answer, finish):
    server.answers = [answer]
    answer = await ask("claude")
    assert (answer.text, answer.finish) == ("门", finish)


USED = {"prompt_tokens": 100, "completion_tokens": 3}


@pytest.mark.parametrize(
    "answer",
    [
        streamed("门", usage=USED | {"prompt_tokens_details": {"cached_tokens": 80}}),
        streamed("门", usage=USED | {"prompt_cache_hit_tokens": 80}),
        streamed("门", usage=USED, timings={"cache_n": 80, "prompt_n": 20}),
        whole("门", USED | {"prompt_tokens": 20, "prompt_tokens_details": {"cached_tokens": 80}}),
        whole("门", USED | {"completion_tokens": 1, "total_tokens": 103, "cached_tokens": 80}),
        from_claude(
            "门", input_tokens=5, cache_creation_input_tokens=15, cache_read_input_tokens=80
        ),
    ],
    ids=["openai", "deepseek", "llama.cpp", "cached-left-out", "thinking-left-out", "anthropic"],
)
async def test_cached_tokens_are_a_part_of_the_prompts(server, ask, answer):
    server.answers = [answer]
    got = await ask()
    assert (got.prompt_tokens, got.completion_tokens, got.cached_tokens) == (100, 3, 80)


@pytest.mark.parametrize("model", ["gpt", "claude"])
@pytest.mark.parametrize(
    ("answer", "kind"),
    [
        (error(400), "refused"),
        (error(400, code="unsupported_value", param="messages[0].role"), "refused"),
        (error(400, "max_tokens is too large"), "refused"),
        (error(400, "Content Exists Risk"), "filtered"),
        (error(500, code="sensitive_words_detected"), "filtered"),
        ((400, [error(400, "API key not valid.")[1]]), "key"),
        (error(400, "Your credit balance is too low"), "key"),
        (error(401), "key"),
        (error(429), "rate"),
        (error(429, code="insufficient_quota"), "key"),
        (error(503, code="model_not_found"), "task"),
        ((502, b"<html>Bad gateway</html>"), "server"),
        ((524, b"<html>A timeout occurred</html>"), "timeout"),
        (error(200), "server"),
        ((200, b"<html>Log in</html>"), "server"),
        ((200, {"choices": [{"message": None}]}), "server"),
        ((200, Events([delta("门"), error(200, code=429)[1]])), "rate"),
        ((200, Events([{"type": "error", "error": {"type": "overloaded_error"}}])), "server"),
        ((200, Events([delta(reasoning="想"), BREAK])), "network"),
        ((None, None), "network"),
    ],
)
async def test_a_failure_is_named_and_not_tried_again(server, ask, model, answer, kind):
    server.answers = [answer]
    with pytest.raises(ModelError, match=kind):
        await ask(model, max_tokens=9, temperature=0.5)
    assert len(server.requests) == 1


async def test_the_providers_words_come_without_key_or_story(server, ask):
    story = "船夫解开缆绳，回头喊道。The temperature fell as the content filter clogged."
    said = f"Bad input {story[2:]!r} {json.dumps(story[:6])} 推门 with {KEY} or sk-te***ock4. "
    server.answers = [error(400, said + "x" * 999)]
    with pytest.raises(ModelError, match="refused") as caught:
        await ask(messages=chat(f"a {story}", "u 推门"), temperature=1)
    assert caught.value.detail.startswith("400 Bad input '…' \"…\" … with *** or ***. x")
    assert len(caught.value.detail) == 300 and caught.value.__context__ is None


async def test_keeping_the_line_open_does_not_keep_a_call_alive(server, ask):
    server.answers = [(200, Events([STALL]))]
    with pytest.raises(ModelError, match="timeout"):
        await ask(timeout=0.3)


async def test_a_stream_that_stalls_gives_what_it_has(server, ask, monkeypatch):
    monkeypatch.setattr(connection, "IDLE_SECONDS", 0.2)
    server.answers = [(200, Events([delta("快上"), STALL]))]
    assert await ask(timeout=3600) == Completion("快上", "gpt", finish="length")


async def test_what_a_provider_refuses_by_name_is_left_out_from_then_on(server, ask):
    server.answers = [
        error(400, "Use 'max_completion_tokens' instead.", param="max_tokens"),
        error(400, code="unsupported_value", param="temperature"),
        (400, [error(400, 'Unknown name "stream_options". Penalty is not enabled')[1]]),
    ]
    for temperature in (0.8, 0.8, 1):
        await ask(max_tokens=9, temperature=temperature, presence_penalty=1)
    taken = {"messages": ASKED, "model": "teller", "max_completion_tokens": 9, "stream": True}
    assert [r.body for r in server.requests[3:]] == [taken, taken, taken | {"temperature": 1}]


async def test_nothing_is_learnt_from_a_call_that_fails_anyway(server, ask):
    server.answers = [error(400, "temperature?"), error(500)]
    with pytest.raises(ModelError):
        await ask(temperature=0.8)
    await ask(temperature=0.8)
    assert server.requests[-1].body["temperature"] == 0.8


async def test_claudes_messages_keep_anthropics_rules(server, ask):
    server.answers = [from_claude("\n门开了。")]
    messages = chat("s 规则", "a 请进。", "u 好", "u  ", "s 附注", "a 正文：\n")
    assert (await ask("claude", messages)).text == "门开了。"
    (request,) = server.requests
    turns = [(m["role"], [b["text"] for b in m["content"]]) for m in request.body["messages"]]
    assert (request.path, request.body["system"][0]["text"]) == ("/v1/messages", "规则")
    assert turns == [
        ("user", ["[Start]"]),
        ("assistant", ["请进。"]),
        ("user", ["好", "附注"]),
        ("assistant", ["正文："]),
    ]


@pytest.mark.parametrize(
    ("prefill", "said", "text"),
    [("船夫解开缆绳，喊道", "船夫解开缆绳，喊道：快", "：快"), ("她", "她笑了", "她笑了")],
)
async def test_deepseek_is_told_of_a_prefill_and_an_echo_goes(server, ask, prefill, said, text):
    server.usual = streamed(said)
    for model in ("deep", "gpt"):
        assert (await ask(model, chat("u 走", f"a {prefill}"))).text == text
    assert [r.body["messages"][-1].get("prefix") for r in server.requests] == [True, None]


def blocks_of(body):
    """Each as (role, text, whether it is marked)."""
    for message in [{"role": "system", "content": body.get("system", [])}, *body["messages"]]:
        content = message["content"]
        for block in [{"text": content}] if isinstance(content, str) else content:
            yield message["role"], block["text"], "cache_control" in block


@pytest.mark.parametrize("model", ["claude", "relayed"])
@pytest.mark.parametrize(("depth", "most_missed"), [(0, 3), (4, 8), (9, 14)])
async def test_claudes_cache_is_hit_though_the_end_changes(server, ask, model, depth, most_missed):
    """By Anthropic's rules: a write at each mark, and a read up to 20 blocks before one."""
    history, written = ["u 开始", "a 请进。"], set()
    for turn in range(30):
        lines = ["s 规则", *history, f"u 状态{turn} 行动{turn}"]
        if depth:
            lines.insert(max(1, len(lines) - depth), "s 附注")
        await ask(model, chat(*lines))
        history += [f"u 行动{turn}", f"a 回答{turn}"]
        blocks = list(blocks_of(server.requests[-1].body))
        starts = [tuple(block[:2] for block in blocks[: n + 1]) for n in range(len(blocks))]
        marks = [n for n, block in enumerate(blocks) if block[2]]
        near = [start for n in marks for start in starts[max(0, n - 19) : n + 1]]
        read = max((len(start) for start in near if start in written), default=0)
        written |= {starts[n] for n in marks}
        assert len(marks) <= 4 and (turn < 8 or len(blocks) - read <= most_missed)


@pytest.mark.parametrize("model", ["gpt", "claude", "deep"])
async def test_the_sdks_variables_reach_no_endpoint(server, ask, monkeypatch, model):
    for sdk in ("OPENAI", "ANTHROPIC"):
        for name in ("API_KEY", "AUTH_TOKEN", "ADMIN_KEY", "ORG_ID", "PROJECT_ID"):
            monkeypatch.setenv(f"{sdk}_{name}", "foreign")
        monkeypatch.setenv(f"{sdk}_CUSTOM_HEADERS", "X-Key: foreign\nAuthorization: foreign")
    await ask(model)
    headers = server.requests[0].headers
    assert "foreign" not in str(headers)
    assert headers["authorization"] == f"Bearer {'none' if model == 'deep' else KEY}"


@pytest.mark.parametrize("model", ["gpt", "claude"])
async def test_a_redirect_is_not_followed(server, ask, model):
    with provider() as other:
        server.answers = [(307, other.url)]
        with pytest.raises(ModelError, match="network"):
            await ask(model)
        assert other.requests == []


@pytest.mark.parametrize(
    ("pasted", "api", "url"),
    [
        (" relay.example/ ", "openai", "https://relay.example/v1"),
        ("localhost:8080", "openai", "http://localhost:8080/v1"),
        ('"https://relay.example/v1/chat/completions"', "openai", "https://relay.example/v1"),
        ("https://relay.example/chat/completions", "openai", "https://relay.example"),
        ("https://relay.example/api/paas/v4/", "openai", "https://relay.example/api/paas/v4"),
        ("https://relay.example/v1/messages", "anthropic", "https://relay.example"),
        ("https://api.anthropic.com/v1", "anthropic", "https://api.anthropic.com"),
        ("https://api.deepseek.com/anthropic", "anthropic", "https://api.deepseek.com/anthropic"),
        ("https://api.deepseek.com/v1", "openai", "https://api.deepseek.com/beta"),
    ],
)
def test_a_url_is_read_as_people_paste_it(pasted, api, url):
    assert locate(pasted) == (api, url)


@pytest.mark.parametrize("pasted", ["ftp://a", "http://", "http://a:b", "http://[", "a b"])
def test_what_is_no_url_is_refused(pasted):
    with pytest.raises(UserError, match="URL"):
        locate(pasted)


NAMES = "choices delta message content text type usage finish_reason stop_reason error code"
JSON = st.recursive(
    st.none() | st.integers() | st.text(max_size=4),
    lambda inner: st.lists(inner) | st.dictionaries(st.sampled_from(NAMES.split()), inner),
)


@given(st.lists(JSON, max_size=3), st.integers(1, 9))
def test_any_events_in_any_pieces_give_an_answer_or_a_fault(events, size):
    data = b"".join(b"data: %b\n\n" % json.dumps(event).encode() for event in events) + DONE

    def read(size):
        reader = AnswerReader()
        try:
            for start in range(0, len(data), size):
                reader.feed(data[start : start + size])
            reader.end()
        except ProviderFault as fault:
            return fault.kind(fault.words(KEY, ASKED))
        return reader.completion("", "")

    assert read(size) == read(len(data))


@pytest.fixture
async def console(server, monkeypatch):
    monkeypatch.setenv("OPENAI_BASE_URL", f'"{server.url}/v1/chat/completions" ')
    monkeypatch.setenv("OPENAI_API_KEY", "key")
    monkeypatch.setenv("OPENAI_MODEL", "teller")
    monkeypatch.setenv("OPENAI_EMBEDDING_MODEL", "mapper")
    yield (models := ConsoleModels())
    await models.close()


async def test_the_consoles_variables_name_an_endpoint(server, console):
    answer = await console.generate(ASKED, task="", model="", params={}, timeout=30)
    assert (answer.model, server.requests[0].path) == ("teller", "/v1/chat/completions")


async def test_a_key_with_chinese_in_it_is_a_wrong_key(console, monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", "你的密钥")
    with pytest.raises(ModelError, match="key"):
        await ConsoleModels().generate(ASKED, task="", model="", params={}, timeout=30)


async def test_embeddings_come_in_the_order_asked_or_not_at_all(server, console):
    data = [{"index": 1, "embedding": [0, 1]}, {"index": 0, "embedding": [1, 0]}]
    server.answers = [(200, {"data": data}), (200, {"data": data[:1]}), error(200), error(500)]
    assert (await console.embed(["甲", "乙"])).vectors == [[1, 0], [0, 1]]
    assert [await console.embed(["甲", "乙"]) for _ in range(3)] == [None] * 3
