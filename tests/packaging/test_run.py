"""`./run` on a small checkout with nothing to download."""

import json
import os
import shutil
import subprocess
import sys

import pytest

from support import ROOT

REPORT = """
import json, sys
from . import NAME
print(json.dumps({"name": NAME, "args": sys.argv[1:], "env": sys.prefix, "input": input()}))
sys.exit(3)
"""


@pytest.fixture(scope="module")
def cache(tmp_path_factory):
    return tmp_path_factory.mktemp("cache")


def checkout(folder, pins=""):
    (folder / "cli").mkdir(parents=True)
    shutil.copy(ROOT / "run", folder)
    (folder / "__init__.py").touch()
    (folder / "cli/__init__.py").write_text(f"NAME = {folder.name!r}", "utf-8")
    (folder / "cli/__main__.py").write_text(REPORT)
    (folder / "requirements.txt").write_text(pins)
    return folder


def start(folder, cache, *args):
    env = os.environ | {"XDG_CACHE_HOME": str(cache), "LOCALAPPDATA": str(cache)}
    pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
    return subprocess.Popen([sys.executable, folder / "run", *args], env=env, text=True, **pipes)


def test_two_checkouts_that_start_at_once_share_one_environment(tmp_path, cache):
    folders = [checkout(tmp_path / name) for name in ("one", "我的 插件")]
    before = set(tmp_path.rglob("*.py"))
    runs = [start(folder, cache, "chat", "a b") for folder in folders]
    reports = [json.loads(run.communicate("hello\n")[0]) for run in runs]

    (environment,) = (cache / "maibot-scene").iterdir()
    shared = {"args": ["chat", "a b"], "env": str(environment), "input": "hello"}
    assert reports == [{"name": folder.name, **shared} for folder in folders]
    assert [run.returncode for run in runs] == [3, 3]
    assert set(tmp_path.rglob("*.py")) == before
    assert start(folders[0], cache).communicate("again\n")[1] == ""


def test_a_failed_installation_says_so_and_leaves_nothing_behind(tmp_path, cache):
    before = set(cache.glob("*/*"))
    run = start(checkout(tmp_path, pins="not a requirement!"), cache, "chat")
    output, errors = run.communicate()
    assert (run.returncode, output) == (1, "")
    assert errors.splitlines()[-1].startswith("run: the installation failed")
    assert set(cache.glob("*/*")) == before
