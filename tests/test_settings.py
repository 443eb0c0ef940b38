import tomllib

import pytest
import tomlkit

from maibot_scene import settings as module
from maibot_scene.errors import UserError
from maibot_scene.plugin import ScenePlugin
from maibot_scene.settings import Settings, is_listed, mend_encoding, read_settings


def read(tmp_path, data):
    (tmp_path / "config.toml").write_bytes(data)
    settings, problems = read_settings(tmp_path / "config.toml")
    return settings, [problem.render("en") for problem in problems]


def test_a_wrong_value_takes_its_default_and_is_named(tmp_path):
    settings, problems = read(tmp_path, b'[prompt]\nlayout = "pub"\nreply_cap = "4096"')
    assert (settings.prompt.layout, settings.prompt.reply_cap) == ("scene", 4096)
    assert len(problems) == 1 and "layout" in problems[0]


def test_a_misspelt_key_is_named(tmp_path):
    _, problems = read(tmp_path, b"[access]\noperator = [1]\n[acess]\nchats = [2]")
    assert [problem.split()[0] for problem in problems] == ["operator", "acess"]


@pytest.mark.parametrize("written", [30001, "30001", [30001], ["qq:30001"], [" QQ:30001 "]])
def test_an_allow_list_is_never_lost_to_its_spelling(written):
    chats = Settings.model_validate({"access": {"chats": written}}).access.chats
    assert is_listed("qq:group:30001", chats)
    assert not is_listed("qq:group:30002", chats)


def test_notepads_mark_and_line_ends_change_nothing(tmp_path):
    settings, problems = read(tmp_path, b'\xef\xbb\xbf[plugin]\r\nlanguage = "en"\r\n')
    assert (settings.plugin.language, problems) == ("en", [])


@pytest.mark.parametrize(
    ("data", "cause"), [(b"[play]\nprefix = >", "line 2"), (b"# \xff\xff", "UTF-8")]
)
def test_an_unreadable_file_names_the_cause(tmp_path, data, cause):
    with pytest.raises(UserError, match=cause):
        read(tmp_path, data)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "gbk", "utf-16"])
def test_a_file_is_read_and_mended_in_any_of_notepads_encodings(tmp_path, encoding):
    text = '[play]\r\nprefix = "演"\r\n'
    assert read(tmp_path, text.encode(encoding))[0].play.prefix == "演"
    mend_encoding(tmp_path / "config.toml")
    assert [path.read_bytes() for path in tmp_path.iterdir()] == [text.encode()]


def test_a_half_saved_file_is_left_alone(tmp_path):
    (path := tmp_path / "config.toml").write_bytes(half := "[play]\nprefix =".encode("utf-8-sig"))
    mend_encoding(path)
    assert path.read_bytes() == half


def through_form(written, **play):
    """As MaiBot saves: what the form was shown, with the owner's changes, checked again."""
    shown = ScenePlugin().normalize_plugin_config(written)[0]
    shown["play"] |= play
    return ScenePlugin().normalize_plugin_config(shown)[0]


@pytest.fixture
def mend(monkeypatch):
    """Makes this a later release, before which `round_seconds` had other defaults than 60."""

    def release(*former):
        mended = [("play", "round_seconds", value) for value in former]
        monkeypatch.setattr(module, "FORMER_DEFAULTS", module.FORMER_DEFAULTS + mended)

    return release


@pytest.mark.parametrize("is_first_release", [True, False])
@pytest.mark.parametrize(("saved", "in_force"), [(90, 60), (45, 45), (75, 75)])
def test_only_a_value_never_changed_follows(tmp_path, mend, is_first_release, saved, in_force):
    written = through_form({}, round_seconds=saved)
    if is_first_release:
        del written["plugin"]["defaults_seen"]
    mend(90, 75)
    assert through_form(written)["play"]["round_seconds"] == in_force
    settings, problems = read(tmp_path, tomlkit.dumps(written).encode())
    assert (settings.play.round_seconds, problems) == (in_force, [])


def test_a_former_default_holds_when_chosen_in_the_form_or_by_hand(mend):
    before = through_form({}, round_seconds=90)
    mend(90)
    by_hand = tomllib.loads(module.CONFIG_FILE.read_text("utf-8") + "[play]\nround_seconds = 90")
    for written in (through_form(before, round_seconds=90), by_hand):
        assert through_form(written)["play"]["round_seconds"] == 90
