"""Listed endpoints in play, and where their keys may and may not be."""

import io
import json
import logging
import os
import subprocess
import sys
import zipfile

import pytest
import tomlkit

from maibot_scene.app import SceneApp
from maibot_scene.cli.main import main
from maibot_scene.hosts.endpoints.keys import KeyFolder
from maibot_scene.hosts.endpoints.routing import RoutedModels
from maibot_scene.hosts.mcp.tools import McpTools
from maibot_scene.log import logger
from maibot_scene.plugin import ScenePlugin
from maibot_scene.scene.ports import ModelError
from maibot_scene.settings import Environment, ModelSettings, read_settings
from support import ROOT
from support.bot import Bot
from support.pages import read
from support.provider import error, provider, streamed

KEY = "sk-test0Key1For2The3Mock4"


@pytest.fixture
def server(monkeypatch):
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    with provider() as server:
        yield server


@pytest.fixture
async def bot(tmp_path):
    bot = Bot(tmp_path / "data")
    env = Environment(lambda: bot.settings, lambda: bot.now)
    bot.models = RoutedModels(bot.host, env.read_settings, bot.data_dir, tmp_path / "models.toml")
    bot.app = SceneApp(bot.data_dir, env, bot.host, bot.models, McpTools(env.read_settings))
    await bot.app.open()
    yield bot
    await bot.app.close()
    await bot.models.close()


def list_endpoint(bot, endpoint, **models):
    endpoints = [{"name": "直连", "model": "teller", **endpoint}]
    bot.settings.models = ModelSettings.model_validate({"endpoints": endpoints, **models})


async def test_an_endpoint_is_called_only_once_it_is_chosen(bot, server):
    prices = [{"model": "直连", "input": 1000, "output": 0}]
    list_endpoint(bot, {"url": server.url}, choices=["直连"], prices=prices)
    server.usual = streamed("门开了。", usage={"prompt_tokens": 7000})
    await bot.say("/sc on")
    assert "雨还在下" in await bot.say("看窗外") and not server.requests
    await bot.say("/sc model 直连")
    assert "门开了。" in await bot.say("推开门")
    assert "¥7." in await bot.say("/sc usage")


async def test_as_the_story_task_it_can_fall_back_on_the_hosts_model(bot, server):
    list_endpoint(bot, {"url": server.url}, story_task="直连", fallback="spare")
    await bot.say("/sc on")
    assert "门开了。" in await bot.say("推开门") and not bot.story_calls
    server.usual = error(500)
    assert "雨还在下" in await bot.say("看窗外")
    assert [call.model for call in bot.story_calls] == ["spare"]


@pytest.mark.parametrize(
    ("refused", "form"),
    [
        ("stream_options", "no_extras"),
        ("cache_control", "no_cache_marks"),
        ("'max_tokens", "completion_limit"),
    ],
)
async def test_a_bare_400_to_a_field_of_our_own_is_a_lesson_like_any(bot, server, refused, form):
    list_endpoint(bot, {"url": server.url, "model": "claude-x"}, story_task="直连")
    server.usual = lambda request: (
        error(400) if refused in str(request.body) else streamed("门开了。")
    )
    await bot.say("/sc on")
    assert "门开了。" in await bot.say("推开门")
    ((_, stored),) = await bot.app.db.rows("SELECT * FROM lesson")
    assert json.loads(stored) == {
        "forms": [form],
        "temperature": "any",
        "reply_tokens": None,
        "prompt_tokens": None,
    }
    server.requests.clear()
    assert "门开了。" in await bot.say("坐下")
    (request,) = server.requests
    assert form not in request.body


@pytest.mark.parametrize("status", [401, 429])
async def test_a_bad_key_or_a_rate_limit_in_mid_search_teaches_nothing(bot, server, status):
    list_endpoint(bot, {"url": server.url}, story_task="直连")
    await bot.say("/sc on")
    server.answers = [error(400), error(400), streamed("OK"), error(status)]
    assert "/sc 重试" in await bot.say("推开门") and len(server.requests) == 4
    assert "门开了。" in await bot.say("/sc 重试")
    assert server.requests[-1].body == server.requests[0].body


@pytest.mark.parametrize(
    "answer",
    [error(400), error(401), error(503, code="model_not_found"), (None, None), streamed("")],
)
async def test_advice_for_an_endpoint_does_not_point_to_maibot(bot, server, answer):
    list_endpoint(bot, {"url": server.url}, story_task="直连")
    server.usual = answer
    await bot.say("/sc on")
    said = await bot.say("/sc doctor") + await bot.say("推开门")
    assert "✗" in said and "模型配置" not in said


async def call(bot):
    messages = [{"role": "user", "content": "推开门"}]
    return await bot.models.generate(messages, task="直连", model="", params={}, timeout=30)


@pytest.mark.parametrize("key", ["MY_KEY", "$MY_KEY", "%MY_KEY%", "mine.txt", f"Bearer {KEY}", ""])
async def test_the_setting_says_where_the_key_is(bot, server, tmp_path, monkeypatch, key):
    monkeypatch.setenv("MY_KEY", KEY)
    (bot.data_dir / "keys").mkdir()
    (bot.data_dir / "keys" / "mine.txt").write_text(f"{KEY}\r\n", "utf-8-sig")
    relay = {"name": "Relay", "base_url": f"{server.url}/v1", "api_key": "other" if key else KEY}
    (tmp_path / "models.toml").write_text(tomlkit.dumps({"api_providers": [relay]}))
    list_endpoint(bot, {"provider": "relay", "key": key})
    await call(bot)
    assert server.requests[0].headers["authorization"] == f"Bearer {KEY}"


@pytest.mark.parametrize(
    ("endpoint", "kind", "said"),
    [
        ({"url": ""}, "task", "没填完"),
        ({"provider": "typo"}, "task", "现有：Relay"),
        ({"key": "NO_SUCH_VARIABLE"}, "key", "环境变量"),
        ({"key": "gone.key"}, "key", "重新粘贴"),
    ],
)
async def test_a_wrong_setting_is_explained(bot, server, tmp_path, endpoint, kind, said):
    (tmp_path / "models.toml").write_text('[[api_providers]]\nname = "Relay"')
    list_endpoint(bot, {"url": server.url, **endpoint})
    with pytest.raises(ModelError, match=kind) as caught:
        await call(bot)
    assert said in caught.value.detail and not server.requests


PASTED = [
    *({field: KEY} for field in ("key", "name", "model", "provider", "url", "kind")),
    {"url": f"https://relay.example/v1?key={KEY}"},
    {"url": f"https://me:{KEY}@relay.example/v1"},
    {"url": f"https://relay.example/v1 {KEY}"},
]


@pytest.mark.parametrize("key", [KEY, "0123456789abcdef" * 2 + ".AbCdEfGh12345678"])
@pytest.mark.parametrize("pasted", PASTED)
@pytest.mark.parametrize("by_hand", [False, True])
def test_a_pasted_key_moves_to_the_data_folder(tmp_path, monkeypatch, pasted, key, by_hand):
    monkeypatch.chdir(tmp_path)
    keys = KeyFolder(tmp_path / "data/plugins/maibot-scene.scene")
    endpoint = {name: value.replace(KEY, key) for name, value in pasted.items()}
    models = {"endpoints": [endpoint], "fallback": key, "choices": [key, "other"]}
    config = {"plugin": {"config_version": "1.0.0"}, "models": models}
    saved = config if by_hand else ScenePlugin().normalize_plugin_config(config)[0]
    (path := tmp_path / "config.toml").write_text("# mine\n" + tomlkit.dumps(saved), "utf-8")
    if by_hand:
        keys.sweep(path)
    assert key not in (text := path.read_text("utf-8")) and text.startswith("# mine")
    (listed,) = read_settings(path)[0].models.endpoints
    assert keys.read(listed.key) == key and listed.url in ("", "https://relay.example/v1")


@pytest.mark.parametrize(
    "endpoint",
    [
        {"model": "claude-sonnet-4-5-20250929", "name": "task-storytelling1234"},
        {"model": "hf_co/Qwen3-235B-A22B-Instruct-2507", "provider": "xai-official"},
        {"url": f"https://gateway.example/v1/{'0123456789abcdef' * 2}/mine/openai"},
    ],
)
def test_what_only_looks_like_a_key_stays(endpoint):
    (listed,) = ModelSettings.model_validate({"endpoints": [endpoint]}).endpoints
    assert listed.model_dump(exclude_defaults=True) == endpoint


@pytest.mark.parametrize("kind", ["openai", "anthropic"])
async def test_the_key_is_nowhere_but_in_its_file(bot, server, caplog, kind):
    caplog.set_level(logging.DEBUG)
    sink = logger.add(lambda line: logging.getLogger("scene").warning("%s", line), diagnose=False)
    (bot.data_dir / "keys").mkdir()
    (own := bot.data_dir / "keys" / "mine.txt").write_text(KEY)
    list_endpoint(bot, {"url": f"{server.url}?key={KEY}", "kind": kind}, story_task="直连")
    await bot.say("/sc on")
    assert "门开了。" in await bot.say("推开门")
    for status in (401, 400, 500, 200):
        server.usual = lambda request, status=status: error(
            status, request.headers["authorization"]
        )
        await bot.say("坐下")
    server.answers = [streamed(f"墙上写着 {KEY}。")]
    await bot.say("看墙")
    for command in ("doctor", "prompt", "usage", "export", "export jsonl", "backup"):
        await bot.say(f"/sc {command}")
    pages = await read(bot, "usage", days=7), await read(bot, "spenders", days=7, by="model")
    logger.remove(sink)

    files = {path: path.read_bytes() for path in bot.data_dir.rglob("*") if path.is_file()}
    assert {"backups", "exports"} <= {path.parent.name for path in files}
    for path in filter(zipfile.is_zipfile, list(files)):
        with zipfile.ZipFile(path) as archive:
            files |= {path / name: archive.read(name) for name in archive.namelist()}
    assert [path for path, data in files.items() if KEY.encode() in data] == [own]
    assert KEY in str(server.requests) and "Bearer ***" in caplog.text
    assert KEY not in f"{bot.host.sent}{pages}{caplog.text}{bot.settings}"
    assert not [r for r in caplog.records if r.name != "aiosqlite" and "推开门" in r.getMessage()]


def test_the_console_plays_a_listed_endpoint_and_loads_only_its_sdk(server, tmp_path):
    endpoint = {"model": "teller", "url": server.url, "key": KEY}
    config = {"models": {"story_task": "teller", "endpoints": [endpoint]}}
    (tmp_path / "config.toml").write_text(tomlkit.dumps(config))
    program = """
import sys, support
from maibot_scene import plugin
from maibot_scene.cli.main import main
assert not {"openai", "anthropic"} & {*sys.modules}
main(["chat", "--data", sys.argv[1]])
assert "anthropic" not in sys.modules
"""
    env = {name: value for name, value in os.environ.items() if not name.startswith("OPENAI_")}
    said = subprocess.check_output(
        [sys.executable, "-c", program, tmp_path],
        input="/sc on\n推开门\n".encode(),
        cwd=ROOT / "tests",
        env=env,
    )
    assert "门开了。" in said.decode() and KEY not in (tmp_path / "config.toml").read_text()


def test_the_console_shows_the_cached_share(server, tmp_path, monkeypatch, capsys):
    usage = {"prompt_tokens": 1000, "prompt_tokens_details": {"cached_tokens": 804}}
    server.usual = streamed("门开了。", usage=usage)
    monkeypatch.setenv("OPENAI_BASE_URL", server.url)
    monkeypatch.setenv("OPENAI_MODEL", "teller")
    monkeypatch.setattr("sys.stdin", io.StringIO("/sc on\n推开门\n/sc usage\n"))
    main(["chat", "--data", str(tmp_path)])
    assert " 80%" in capsys.readouterr().out


async def test_a_key_written_into_the_settings_by_hand_reaches_no_backup(bot):
    list_endpoint(bot, {"url": f"https://relay.example/v1?key={KEY}", "key": KEY})
    await bot.say("/sc backup")
    (backup,) = (bot.data_dir / "backups").iterdir()
    assert b"relay.example" in (data := backup.read_bytes()) and KEY.encode() not in data
