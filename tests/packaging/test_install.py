import shutil

import pytest

from maibot_scene.cli import install
from maibot_scene.cli.main import main
from support.checkout import copy_checkout, runtime_files


@pytest.fixture
def source(tmp_path, monkeypatch):
    """A checkout of our own, which a test can turn into the next version."""
    monkeypatch.setattr(install, "SOURCE", copy_checkout(tmp_path / "checkout"))
    return install.SOURCE


@pytest.fixture
def maibot(tmp_path):
    (tmp_path / "麦麦 bot/config").mkdir(parents=True)
    (tmp_path / "麦麦 bot/config/bot_config.toml").touch()
    return tmp_path / "麦麦 bot"


@pytest.fixture
def plugin(source, maibot):
    assert main(["install", str(maibot)]) == 0
    return maibot / "plugins/maibot-scene"


def files(folder):
    return {p.relative_to(folder).as_posix(): p for p in folder.rglob("*") if p.is_file()}


def test_it_copies_the_runtime_files_and_no_others(source, maibot):
    (source / "db/__pycache__").mkdir()
    (source / "db/__pycache__/chats.pyc").touch()
    assert main(["install", str(maibot)]) == 0
    assert files(maibot / "plugins/maibot-scene").keys() == {*runtime_files(), install.RECORD}


def test_an_update_keeps_what_is_the_owners_and_drops_what_was_ours(source, maibot, plugin, capsys):
    own = {"config.toml": "# mine", "presets/晚风.json": "{}", "presets/default.en.json": "[]"}
    for name, text in own.items():
        (plugin / name).write_text(text)
    for name in ("config.toml", "log.py", "presets/default.zh.json", "presets/default.en.json"):
        (source / name).write_text("next version")
    shutil.rmtree(source / "db/migrations")

    for _ in range(2):
        assert main(["install", str(maibot)]) == 0
        assert "：presets/default.en.json。" in capsys.readouterr().out
        assert {name: (plugin / name).read_text() for name in own} == own
    assert (plugin / "log.py").read_text() == "next version"
    assert (plugin / "presets/default.zh.json").read_text() == "next version"
    assert not (plugin / "db/migrations").exists()


@pytest.mark.parametrize("line_end", [b"\n", b"\r\n"])
def test_a_copy_made_by_hand_follows_an_update_too(source, maibot, plugin, line_end):
    (plugin / install.RECORD).unlink()
    untouched, edited = "presets/contracts/narrator.yaml", "presets/default.en.json"
    dropped = "presets/templates/query.json"
    (plugin / untouched).write_bytes((source / untouched).read_bytes().replace(b"\n", line_end))
    (plugin / edited).write_text("mine")
    (source / untouched).write_text("next version")
    (source / dropped).unlink()
    assert main(["install", str(maibot)]) == 0
    assert [(plugin / name).read_text() for name in (untouched, edited)] == ["next version", "mine"]
    assert not (plugin / dropped).exists()


def test_installing_the_same_version_touches_nothing_that_maibot_watches(maibot, plugin):
    def stamps():
        return {path: path.stat().st_mtime_ns for path in plugin.rglob("*.py")}

    before = stamps()
    assert main(["install", str(maibot)]) == 0
    assert stamps() == before


def test_a_copy_under_another_name_is_updated_in_place(source, maibot, plugin):
    renamed = plugin.rename(plugin.with_name("场景"))
    (source / "log.py").write_text("next version")
    assert main(["install", str(maibot)]) == 0
    assert list(plugin.parent.iterdir()) == [renamed]
    assert (renamed / "log.py").read_text() == "next version"


@pytest.mark.parametrize(
    ("there", "folder", "cause"),
    [
        pytest.param("", "config", "not a MaiBot folder", id="a-level-too-deep"),
        pytest.param("", "nowhere", "not a MaiBot folder", id="missing"),
        pytest.param("plugins/maibot-scene/notes.txt", "", "something else", id="taken"),
    ],
)
def test_a_wrong_folder_is_refused_untouched(maibot, capsys, there, folder, cause):
    if there:
        (maibot / there).parent.mkdir(parents=True)
        (maibot / there).touch()
    before = set(maibot.rglob("*"))
    assert main(["install", str(maibot / folder), "--language", "en"]) == 1
    assert cause in capsys.readouterr().err
    assert set(maibot.rglob("*")) == before


def test_a_git_clone_is_left_to_git(source, maibot, plugin, capsys):
    (plugin / ".git").mkdir()
    (source / "log.py").write_text("next version")
    assert main(["install", str(maibot)]) == 1
    assert "git pull" in capsys.readouterr().err
    assert (plugin / "log.py").read_text("utf-8") != "next version"
