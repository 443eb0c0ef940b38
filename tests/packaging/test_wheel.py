"""The package as users install it: in a new environment, and run outside the checkout."""

import json
import os
import shutil
import subprocess
import sys
import zipfile

import pytest

from support import ROOT
from support.checkout import copy_checkout, runtime_files

PRESET = {
    "prompts": [
        {"identifier": "main", "name": "主提示", "content": "讲一个故事。"},
        {"identifier": "a", "name": "文风·冷峻", "content": "句子像冰碴。"},
        {"identifier": "b", "name": "文风·绵软", "content": "句子像棉花。"},
    ],
    "prompt_order": [
        {
            "character_id": 100001,
            "order": [{"identifier": key, "enabled": key != "b"} for key in ("main", "a", "b")],
        }
    ],
}
MAIN_JOB = "/scene preset import 晚风.json\n/sc 列表\n/sc 用 绵软\n/sc 开\n推开门\n"
NEW_PACKAGE = ("new/__init__.py", "new/inner/__init__.py", "new/inner/module.py")
LEFT_LYING = ("build/old/module.py", "venv/lib/other.py", ".venv/lib/other.py", "data/config.toml")


def run(*command, **options):
    env = {k: v for k, v in os.environ.items() if not k.startswith(("OPENAI_", "PYTHONPATH"))}
    done = subprocess.run(command, env=env, capture_output=True, encoding="utf-8", **options)
    assert done.returncode == 0, done.stderr
    return done.stdout


@pytest.fixture(scope="module")
def repository(tmp_path_factory):
    folder = copy_checkout(tmp_path_factory.mktemp("repository"))
    for name in NEW_PACKAGE + LEFT_LYING:
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).touch()
    run("git", "init", cwd=folder)
    run("git", "add", ".", cwd=folder)
    who = ["-c", "user.name=test", "-c", "user.email=test@example.invalid"]
    run("git", *who, "commit", "-m", "All", cwd=folder)
    return folder


@pytest.fixture(scope="module")
def wheel(repository, tmp_path_factory):
    folder = tmp_path_factory.mktemp("wheel")
    run(sys.executable, "-m", "pip", "wheel", "--no-deps", "-w", folder, repository)
    return next(folder.iterdir())


@pytest.fixture(scope="module")
def scripts(tmp_path_factory):
    """Those of a new environment, on the oldest supported Python where there is one."""
    oldest = shutil.which("python3.11")
    works = oldest and subprocess.run([oldest, "-V"], capture_output=True).returncode == 0
    folder = tmp_path_factory.mktemp("environment")
    run(oldest if works else sys.executable, "-m", "venv", folder)
    return folder / ("Scripts" if os.name == "nt" else "bin")


def test_the_wheel_holds_every_runtime_file_and_no_other(wheel):
    with zipfile.ZipFile(wheel) as archive:
        names = {name for name in archive.namelist() if ".dist-info/" not in name}
    assert names == {f"maibot_scene/{name}" for name in (*runtime_files(), *NEW_PACKAGE)}


@pytest.mark.parametrize("way", ["wheel", "git"])
def test_the_main_job_and_install(way, wheel, repository, scripts, tmp_path):
    source = wheel if way == "wheel" else f"git+{repository.as_uri()}"
    run(scripts / "pip", "uninstall", "-y", "maibot-scene")
    run(scripts / "pip", "install", "--no-compile", "-c", ROOT / "requirements.txt", source)
    (tmp_path / "晚风.json").write_text(json.dumps(PRESET))

    said = run(scripts / "maibot-scene", "chat", "--data", "data", input=MAIN_JOB, cwd=tmp_path)
    places = [said.index(text) for text in ("冷峻", "讲一个故事。", "句子像棉花。", "推开门")]
    assert places == sorted(places)
    assert "句子像冰碴。" not in said

    (tmp_path / "bot/config").mkdir(parents=True)
    (tmp_path / "bot/config/bot_config.toml").touch()
    run(scripts / "maibot-scene", "install", "bot", cwd=tmp_path)
    plugin = tmp_path / "bot/plugins/maibot-scene"
    assert [name for name in runtime_files() if not (plugin / name).is_file()] == []
