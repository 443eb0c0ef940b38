import tomllib
from typing import Literal, get_args, get_origin

import pytest
import tomlkit

from maibot_scene.errors import UserError
from maibot_scene.hosts.maibot.settings_guard import SettingsGuard
from maibot_scene.plugin import ScenePlugin
from maibot_scene.scene.ports import ModelCatalog
from maibot_scene.settings import (
    CONFIG_FILE,
    Settings,
    defaults,
    is_listed,
    problems_in,
    read_settings,
)
from maibot_scene.settings.file import mend_encoding


def read(tmp_path, data):
    (tmp_path / "config.toml").write_bytes(data)
    settings, problems = read_settings(tmp_path / "config.toml")
    return settings, [problem.render("en") for problem in problems]


def test_a_wrong_value_with_none_before_it_is_named(tmp_path):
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
        monkeypatch.setattr(defaults, "FORMER_DEFAULTS", defaults.FORMER_DEFAULTS + mended)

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
    by_hand = tomllib.loads(CONFIG_FILE.read_text("utf-8") + "[play]\nround_seconds = 90")
    for written in (through_form(before, round_seconds=90), by_hand):
        assert through_form(written)["play"]["round_seconds"] == 90


@pytest.mark.parametrize(
    ("key", "written", "meant"),
    [
        *(("play.utc_offset", z, "+08:00") for z in ("+8", 8, "utc+8", "GMT +0800", "＋８：００")),
        ("play.utc_offset", "-3:30", "-03:30"),
        *(
            ("access.operators", [row], ["30002", "30003"])
            for row in ("30002, 30003", "30002，30003", "30002、30003", "３０００２ 30003；")
        ),
        *(("prompt.context_tokens", n, 32_000) for n in ("32k", "32,000", "3.2万", 32000.0)),
        ("prompt.temperature_cap", "1.5", 1.5),
        ("prompt.layout", " Tavern", "tavern"),
        ("play.pictures", "关", False),
        ("models.choices", ["a b, c"], ["a b", "c"]),
    ],
)
def test_a_value_is_read_as_meant(tmp_path, key, written, meant):
    section, name = key.split(".")
    settings, problems = read(tmp_path, tomlkit.dumps({section: {name: written}}).encode())
    assert (settings.model_dump()[section][name], problems) == (meant, [])


def cases(model, path=()):
    """For every setting: its place, a sound value that is not its default, and wrong ones."""
    for name, field in model.model_fields.items():
        kind, place = field.annotation, (*path, name)
        if not path:
            yield from cases(kind, place)
        elif name in ("config_version", "defaults_seen") or not field.repr:
            continue  # The plugin's own, and secrets, which are not remembered.
        elif kind is bool:
            yield place, not field.default, ["maybe", 2]
        elif kind in (int, float):
            yield place, field.default + 1, [-1, "many", "", True, float("nan"), "1,5"]
        elif get_origin(kind) is Literal:
            yield place, get_args(kind)[-1], ["pub", 1]
        elif name == "utc_offset":
            yield place, "+09:00", ["+25", "Beijing", 5.5]
        elif kind is str and len(path) == 1:
            yield place, "x", [["x"], True]
        elif kind == list[str] and path != ("access",):
            yield place, ["x"], [{"a": 1}, [["x"]]]
        elif get_origin(kind) is list and (row := get_args(kind)[0]) is not str:
            yield place, [row(**{next(iter(row.model_fields)): "x"}).model_dump()], ["x", ["x"]]
            yield from cases(row, (*place, next(iter(row.model_fields))))


def written_at(place, value):
    if len(place) == 4:  # In a row, which the third names.
        value = [{place[2]: "x", place[3]: value}]
    return {place[0]: {place[1]: value}}


@pytest.mark.parametrize(
    ("place", "sound", "wrong"), [pytest.param(*c, id=".".join(c[0])) for c in cases(Settings)]
)
def test_the_earlier_value_stays_and_the_owner_is_told(tmp_path, place, sound, wrong):
    guard = SettingsGuard(path := tmp_path / "config.toml", tmp_path)
    guard.remember(earlier := Settings.model_validate(written_at(place, sound)))
    assert earlier != Settings()
    for value in wrong:
        path.write_text("")
        with pytest.raises(ValueError, match=place[-1]):  # From the form.
            guard.checked(written := written_at(place, value))
        path.write_text(tomlkit.dumps(written), "utf-8")  # By hand.
        assert Settings.model_validate(guard.checked(written)) == earlier
        (told,) = problems_in(path, earlier)
        assert place[-1] in told.render("zh") and place[-1] in told.render("en")


@pytest.mark.parametrize("name", ["operators", "chats", "players"])
def test_a_name_among_numbers_is_told_and_opens_nothing(tmp_path, name):
    settings, problems = read(tmp_path, f'[access]\n{name} = ["我的群"]'.encode())
    assert getattr(settings.access, name) and "not names" in problems[0]


def test_a_new_price_that_is_wrong_does_not_make_a_model_free(tmp_path):
    for line in (b"input = -1", b"inptu = 3"):
        settings, problems = read(tmp_path, b'[[models.prices]]\nmodel = "m"\n' + line)
        assert settings.models.prices == [] and len(problems) == 1


def test_no_secret_is_remembered(tmp_path):
    settings = Settings(tools={"servers": [{"name": "shop", "headers": ["Key: hush"]}]})
    SettingsGuard(tmp_path / "config.toml", tmp_path).remember(settings)
    (text,) = (path.read_text() for path in tmp_path.iterdir())
    assert "shop" in text and "hush" not in text


async def test_a_price_for_a_mistyped_model_gets_a_hint(bot):
    bot.host.models = ModelCatalog(tasks={"replyer": ["deepseek-v3"]})
    await bot.say("/sc on")
    await bot.say("早")
    for name, is_hinted in (("deepsek-v3", True), ("DeepSeek-V3", False)):
        bot.settings.models.prices = [{"model": name, "input": 2}]
        for line in ("/sc usage", "/sc doctor"):
            assert ("是不是「deepseek-v3」" in await bot.say(line)) == is_hinted
