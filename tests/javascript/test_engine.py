"""The engine's limits, its isolation, and how it is found."""

import os
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from types import SimpleNamespace

import pytest

from maibot_scene.hosts.javascript import installing
from maibot_scene.tavern.javascript.ports import ScriptError
from maibot_scene.tavern.javascript.templates import render_templates
from maibot_scene.tavern.macros.inert import unescape_macros
from support.engine import quick_engine, said, scope

ECHO = ["globalThis.echo = (value) => value; globalThis.ask = () => host.ask('a', 1)"]


def printed(engine, code):
    rendered = render_templates(engine, [f"<% {code} %>"], scope())
    assert said(rendered.problems) == []
    return unescape_macros(rendered.texts[0])


@pytest.fixture
def started(monkeypatch):
    processes, start = [], subprocess.Popen

    def record(*args, **options):
        processes.append(start(*args, **options))
        return processes[-1]

    monkeypatch.setattr(subprocess, "Popen", record)
    return processes


@pytest.mark.parametrize(
    "code",
    [
        "for (;;) try { for (;;); } catch {}",
        "for (;;) await 0",
        "const all = []; for (;;) all.push(new Uint8Array(1e6))",
        "const all = []; for (;;) all.push({all})",
        "/^(a+)+$/.test('a'.repeat(60) + 'b')",
        "Array(2 ** 31).join('')",
        "for (let n = 0; ; n++) await getwi('' + n)",
    ],
)
def test_a_runaway_is_stopped_and_never_run_again(tmp_path, started, code):
    with quick_engine(tmp_path) as engine:
        for _ in range(3):
            rendered = render_templates(
                engine, [f"前<% {code} %>", "<% if (1) { %>后<% } %>"], scope()
            )
            assert rendered.texts == ["前", "后"]
            assert "too much time or memory" in said(rendered.problems)[0]
    assert [process.poll() is None for process in started] == [False, False]


def test_many_runaways_cost_few_waits(tmp_path, started):
    sources = [f"前<% for (;;) {n} %>" for n in range(20)]
    with quick_engine(tmp_path) as engine:
        for _ in range(2):
            assert render_templates(engine, sources, scope()).texts == ["前"] * 20
    assert len(started) == 3


def test_a_call_goes_on_while_another_is_held(engine):
    held, done = threading.Event(), threading.Event()
    with ThreadPoolExecutor() as pool:
        slow = pool.submit(engine.call, ECHO, "ask", 0, ask=lambda *_: held.set() or done.wait(15))
        assert held.wait(15)
        assert engine.call(ECHO, "echo", "旅人😀") == "旅人😀"
        done.set()
        assert slow.result() is True


@pytest.mark.parametrize(
    "place",
    [
        "globalThis",
        "_",
        "_.prototype",
        "Math",
        "Math.__proto__",
        "toastr.__proto__",
        "({}).__proto__",
        "Object.prototype",
        "[].map",
        "({}).toString",
        "Object.getPrototypeOf([].values())",
        "Object.getPrototypeOf(function* () {}).prototype",
        "Object.getPrototypeOf(Int8Array)",
        "Object.getPrototypeOf([].values().map(String))",
    ],
)
@pytest.mark.parametrize("change", ["o.mark = 7", "Reflect.defineProperty(o, 'mark', {value: 7})"])
def test_nothing_reaches_the_next_call(engine, place, change):
    printed(engine, f"const o = {place}; {change}")
    assert printed(engine, f"print({place}.mark === 7)") == "false"


def test_a_replaced_global_comes_back(engine):
    printed(engine, "globalThis.parseInt = null; delete globalThis.isNaN")
    assert printed(engine, "print(parseInt('4'), isNaN(1))") == "4false"


def test_there_is_no_way_out(engine):
    names = ["std", "os", "require", "process", "fetch", "host", "ask", "scriptArgs"]
    assert printed(engine, ";".join(f"print(typeof {n})" for n in names)) == "undefined" * len(
        names
    )
    assert printed(engine, "await import('qjs:os').catch(() => print('refused'))") == "refused"


def test_it_starts_at_first_use_and_ends_with_its_parents_pipe(tmp_path, started):
    with quick_engine(tmp_path) as engine:
        assert started == []
        engine.call(ECHO, "echo", 1)
        started[0].stdin.close()
        assert started[0].wait(15) == 0
        assert engine.call(ECHO, "echo", 2) == 2
    with pytest.raises(ScriptError, match="shutting down"):
        engine.call(ECHO, "echo", 3)


@pytest.fixture
def wheels(tmp_path, monkeypatch):
    """No engine in the environment, and an installer that sees only this folder."""
    (folder := tmp_path / "wheels").mkdir()
    environment = dict(os.environ)
    monkeypatch.setattr(installing, "_in_environment", lambda: None)
    monkeypatch.setattr(installing, "_maibot_indexes", list)
    monkeypatch.setattr(installing.shutil, "which", lambda _: None)
    monkeypatch.setenv("PIP_NO_INDEX", "1")
    monkeypatch.setenv("PIP_FIND_LINKS", str(folder))
    return folder, environment


@pytest.mark.slow
def test_a_missing_engine_is_installed_into_the_data_folder(tmp_path, wheels):
    folder, environment = wheels
    download = [sys.executable, "-m", "pip", "download", "-q", "--no-deps", f"--dest={folder}"]
    subprocess.run([*download, installing.REQUIREMENT], check=True, env=environment)
    with quick_engine(tmp_path / "data") as engine:
        assert engine.call(ECHO, "echo", 1) == 1
    assert len(list((tmp_path / "data/javascript").iterdir())) == 1


def test_with_no_wheel_the_owner_gets_the_next_step_and_it_is_tried_once(
    tmp_path, wheels, started, monkeypatch
):
    warnings = []
    log = SimpleNamespace(warning=lambda text, *values: warnings.append(text.format(*values)))
    monkeypatch.setattr(installing, "logger", log)
    with quick_engine(tmp_path / "data") as engine:
        for _ in range(2):
            rendered = render_templates(engine, ["前<% if (1) { %>甲<% } %>"], scope())
            assert rendered.texts == ["前"]
            (notice,) = said(rendered.problems)
            assert "log" in notice and "pip" not in notice and sys.executable not in notice
    (warning,) = warnings
    assert "pip install quickjs-ng" in warning
    assert len(started) == 1


def test_the_indexes_are_maibots_own(tmp_path, monkeypatch):
    (tmp_path / "pyproject.toml").write_text(
        '[tool.uv]\nindex = [{url = "last", default = true}, {url = "first"}]'
    )
    host = type(sys)("src")
    host.__path__ = [str(tmp_path / "src")]
    monkeypatch.setitem(sys.modules, "src", host)
    assert installing._maibot_indexes() == ["first", "last"]
