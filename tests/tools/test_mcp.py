import asyncio
import importlib
import os
import signal
import socket
import subprocess
import sys
import threading
from contextlib import suppress
from http.server import BaseHTTPRequestHandler, HTTPServer
from pathlib import Path

import pytest

from maibot_scene.hosts.mcp.masking import keys_of, masked
from maibot_scene.hosts.mcp.parameters import without_nulls
from maibot_scene.hosts.mcp.tools import McpTools
from maibot_scene.log import logger
from maibot_scene.scene.turn.tools import DESCRIBE
from maibot_scene.settings import Settings, ToolServerSettings
from support.shop import KEY, SCRIPT, Shop

TEA = {"item": "茶", "count": 2}
RECEIPT = "收据：茶×2，共 14 金币"

posix_only = pytest.mark.skipif(os.name != "posix", reason="probes a process with signal 0")


@pytest.fixture
def shop(tmp_path):
    return Shop(tmp_path)


@pytest.fixture
def settings(shop):
    return Settings(plugin={"language": "en"}, tools={"servers": [shop.server]})


@pytest.fixture
async def tools(settings, caplog):
    caplog.set_level("DEBUG")
    lines = []
    sink = logger.add(lines.append)
    tools = McpTools(lambda: settings)
    yield tools
    await tools.close()
    logger.remove(sink)
    records = [r for r in caplog.get_records("call") if r.name != "httpx"]  # MaiBot mutes that.
    assert KEY not in "".join([*lines, *map(caplog.handler.format, records)])


def use_url(settings, port, path="mcp"):
    url = f"http://127.0.0.1:{port}/{path}?key={KEY}"
    headers = [f"Authorization: Bearer {KEY}"]
    settings.tools.servers = [
        ToolServerSettings(name="shop", url=url, headers=headers, tools=["order", "whoami"])
    ]


def is_running(pid):
    try:
        os.kill(pid, 0)
    except ProcessLookupError:
        return False
    stat = Path(f"/proc/{pid}/stat")  # An orphan that nobody has reaped has ended all the same.
    with suppress(OSError):
        return ") Z " not in stat.read_text()
    return True


async def until(condition):
    async with asyncio.timeout(30):
        while not condition():
            await asyncio.sleep(0.05)


async def test_a_guessed_parameter_is_refused_before_the_tool_acts_on_a_default(tools, shop):
    refusal = await tools.call("mcp_shop_order", {**TEA, "wrap": True})
    assert "no parameter wrap" in refusal and '"wrapped"' in refusal
    assert shop.events("item") == []
    assert await tools.call("mcp_shop_order", {**TEA, "wrapped": True, "note": ""}) == RECEIPT


async def test_a_server_starts_at_first_use_and_only_listed_tools_run(tools, shop, capfd):
    names = [tool.name for tool in await tools.available()]
    assert names == [*(f"mcp_shop_{name}" for name in shop.server["tools"]), DESCRIBE]
    assert "no such tool" in await tools.call("mcp_shop_close_shop", {})
    assert "no such tool" in await tools.call(DESCRIBE, {"tool": "mcp_shop_close_shop"})
    assert shop.pids == []

    usage, receipt = await asyncio.gather(
        tools.call(DESCRIBE, {"tool": "mcp_shop_order"}), tools.call("mcp_shop_order", TEA)
    )
    assert "harbour shop" in usage
    assert receipt == RECEIPT
    described = {tool.name: tool for tool in await tools.available()}
    assert described["mcp_shop_order"].parameters["required"] == ["item", "count"]

    assert '"required":["item","count"]' in await tools.call("mcp_shop_order", {"item": "茶"})
    assert await tools.call("mcp_shop_whoami", {}) == f"*** has {len(KEY)} characters"
    assert KEY not in "".join(capfd.readouterr())
    assert len(shop.pids) == 1
    assert shop.events("closed") == []


@posix_only
async def test_a_dead_server_is_restarted_and_no_call_is_repeated(tools, shop):
    assert "has stopped" in await tools.call("mcp_shop_crash", {})
    assert await tools.call("mcp_shop_order", TEA) == RECEIPT
    os.kill(shop.pids[-1], signal.SIGKILL)
    await until(lambda: not is_running(shop.pids[-1]))
    await asyncio.sleep(0.1)
    assert await tools.call("mcp_shop_order", TEA) == RECEIPT
    assert (len(shop.pids), len(shop.events("crashed")), len(shop.events("item"))) == (3, 1, 2)


@posix_only
async def test_a_hanging_server_is_replaced_and_closing_kills_a_busy_one(tools, shop, settings):
    await tools.check()
    settings.tools.call_seconds = 0.3
    assert "timed out" in await tools.call("mcp_shop_hang", {})
    settings.tools.call_seconds = 30
    call = asyncio.create_task(tools.call("mcp_shop_hang", {}))
    await until(lambda: len(shop.events("hanging")) == 2)
    await tools.close()
    assert [is_running(pid) for pid in shop.pids] == [False, False]
    assert "no result" in await call


@posix_only
async def test_a_server_stops_once_it_is_no_longer_listed(tools, shop, settings):
    await tools.call("mcp_shop_order", TEA)
    settings.tools.servers = []
    assert await tools.available() == []
    assert not is_running(shop.pids[0])


@pytest.mark.parametrize("path", ["mcp", "sse"])
async def test_http_survives_a_restart_and_names_a_mistyped_url(tools, shop, settings, path):
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    use_url(settings, port, path)
    command = [sys.executable, SCRIPT, shop.journal, str(port), *{path} & {"sse"}]

    def is_listening():
        with socket.socket() as client:
            return client.connect_ex(("127.0.0.1", port)) == 0

    for _ in range(2):
        with subprocess.Popen(command) as server:
            try:
                await until(is_listening)
                assert await tools.call("mcp_shop_order", TEA) == RECEIPT
                assert await tools.call("mcp_shop_whoami", {}) == f"*** has {len(KEY)} characters"
                use_url(settings, port, "mpc")
                assert "HTTP 404" in await tools.call("mcp_shop_order", TEA)
                use_url(settings, port, path)
            finally:
                server.kill()
    assert "out of reach" in await tools.call("mcp_shop_order", TEA)
    assert len(shop.events("item")) == 2


async def test_a_refused_key_is_named_by_its_status_alone(tools, settings):
    class Refusing(BaseHTTPRequestHandler):
        def do_POST(self):
            self.rfile.read(int(self.headers["Content-Length"]))
            self.send_error(401)

    with HTTPServer(("127.0.0.1", 0), Refusing) as server:
        threading.Thread(target=server.handle_request, daemon=True).start()
        use_url(settings, server.server_port)
        result = await tools.call("mcp_shop_order", TEA)
    assert result == "Error: the tool gave no result (the server answered HTTP 401)."


async def test_the_check_names_what_is_wrong_with_each_server(tools, shop, settings, tmp_path):
    settings.tools.servers = [
        ToolServerSettings(**{**shop.server, "tools": ["ordre"]}),
        ToolServerSettings(name="gone", command=str(tmp_path / "missing"), tools=["x"]),
        ToolServerSettings(name="bare", tools=["x"]),
    ]
    checks = await tools.check()
    assert [ok for ok, _ in checks] == [False] * 3
    for (_, text), cause in zip(
        checks, ["no ordre", "is missing", "command or a url"], strict=True
    ):
        assert cause in text.render("en")
    assert "mcp_shop_ordre" not in [tool.name for tool in await tools.available()]


@posix_only
async def test_a_server_that_hangs_under_load_is_replaced_with_its_children(tools, shop, settings):
    server = settings.tools.servers[0]
    server.args = ["-c", 'trap "" TERM; "$@"; true', "sh", server.command, *server.args]
    server.command = "sh"
    await tools.check()
    settings.tools.call_seconds = 1
    hung = asyncio.create_task(tools.call("mcp_shop_hang", {}))
    await until(lambda: shop.events("hanging"))
    settings.tools.call_seconds = 30
    assert "has stopped" in await tools.call("mcp_shop_order", TEA)
    assert "timed out" in await hung
    assert await tools.call("mcp_shop_order", TEA) == RECEIPT
    hung = asyncio.create_task(tools.call("mcp_shop_hang", {}))
    await until(lambda: len(shop.events("hanging")) == 2)
    await tools.close()
    await until(lambda: not any(map(is_running, shop.pids)))
    assert "no result" in await hung and len(shop.pids) == 2


async def test_one_slow_call_does_not_end_a_server_that_answers_others(tools, shop, settings):
    settings.tools.servers[0].tools.append("dawdle")
    await tools.check()
    settings.tools.call_seconds = 2
    slow = asyncio.create_task(tools.call("mcp_shop_dawdle", {"seconds": 60}))
    await until(lambda: shop.events("dawdling"))
    settings.tools.call_seconds = 30
    assert await tools.call("mcp_shop_order", TEA) == RECEIPT
    assert await tools.call("mcp_shop_dawdle", {"seconds": 3}) == "done"
    assert "timed out" in await slow


async def test_nulls_are_left_out_and_the_model_gets_all_that_came(tools, settings):
    settings.tools.servers[0].tools += ["stock", "echo"]
    assert await tools.call("mcp_shop_stock", {"count": None, "note": None}) == "5 True None"
    assert await tools.call("mcp_shop_stock", {"count": 0, "fresh": False}) == "0 False none"

    async def echo(*content):
        result = {"content": content, "structuredContent": {"left": 3}}
        return await tools.call("mcp_shop_echo", {"result": result})

    link = {"type": "resource_link", "name": "map", "uri": "shop://map"}
    assert await echo(link) == '{"left":3}\nmap: shop://map'
    assert await echo({"type": "text", "text": '{"left": 3}'}) == '{"left": 3}'


def test_a_null_is_left_out_at_any_depth():
    line = {"properties": {"n": {"type": "integer"}, "note": {"type": ["string", "null"]}}}
    lines = {"anyOf": [{"items": {"$ref": "#/$defs/line"}}, {"type": "null"}]}
    schema = {"properties": {"lines": lines, "size": {"enum": ["S"]}}, "$defs": {"line": line}}
    given = {"lines": [{"n": None, "note": None}], "size": None}
    assert without_nulls(given, schema, schema) == {"lines": [{"note": None}]}


@pytest.mark.parametrize(
    ("fields", "key"),
    [
        ({"args": ["--api-key", "opensesame", "--city", "Shanghai"]}, "opensesame"),
        ({"args": ["--token=opensesame"]}, "opensesame"),
        ({"args": ["--header", "Authorization: Bearer opensesame"]}, "opensesame"),
        ({"args": ["--config", '{"apiKey":"opensesame","city":"Shanghai"}']}, "opensesame"),
        ({"args": ["Shanghai", "sk-opensesameopensesame"]}, "sk-opensesameopensesame"),
        ({"env": ["CITY=Shanghai", "AUTHOR=Shanghai", "DB_PASSWORD=open; sesame"]}, "open; sesame"),
        ({"env": ["DB=postgres://me:open%40sesame@localhost/Shanghai"]}, "open@sesame"),
        ({"url": "http://localhost/mcp?key=opensesame&city=Shanghai"}, "opensesame"),
        ({"url": "http://localhost/Shanghai/3f9a1c77e0b24d5a/sse"}, "3f9a1c77e0b24d5a"),
        ({"headers": ["X-City: Shanghai", "X-Api-Key: opensesame"]}, "opensesame"),
    ],
)
def test_only_keys_are_masked_wherever_they_stand(fields, key):
    keys = keys_of(ToolServerSettings(**fields))
    assert masked({"a": [f"Shanghai {key}", 1]}, keys) == {"a": ["Shanghai ***", 1]}


async def test_httpx_is_whole_before_a_thread_imports_the_client(tools, monkeypatch):
    seen = []
    monkeypatch.delitem(sys.modules, importlib.import_module("httpx").__name__)
    monkeypatch.setattr(
        "maibot_scene.hosts.mcp.tools._connection_type", lambda: seen.append("httpx" in sys.modules)
    )
    await tools.check()
    assert seen == [True]
