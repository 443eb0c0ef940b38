import pytest

from maibot_scene.errors import UserError
from maibot_scene.settings import Settings, is_listed, read_settings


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
    ("data", "cause"), [(b"[play]\nprefix = >", "line 2"), ("# 设置".encode("gbk"), "UTF-8")]
)
def test_an_unreadable_file_names_the_cause(tmp_path, data, cause):
    with pytest.raises(UserError, match=cause):
        read(tmp_path, data)
