import re
from string import Formatter

import pytest

from maibot_scene.commands.table import COMMANDS
from maibot_scene.messages import Text, catalog
from maibot_scene.settings.sections import Settings, SettingsSection, describe
from support import ROOT
from support.checkout import runtime_files

SUBJECTS = sorted(path.stem for path in (ROOT / "messages").glob("*.toml"))


def fields(text):
    return {field for _, field, _, _ in Formatter().parse(text) if field}


def sentences(language):
    """Each key, and its words without the values that are filled in."""
    for subject in SUBJECTS:
        for name, texts in catalog(subject).items():
            parts = Formatter().parse(texts[language])
            yield f"{subject}.{name}", " ".join(words for words, _, _, _ in parts)


@pytest.mark.parametrize("subject", SUBJECTS)
def test_every_sentence_has_both_languages_with_as_many_values(subject):
    for name, texts in catalog(subject).items():
        assert set(texts) == {"zh", "en"}, name
        assert len(fields(texts["zh"])) == len(fields(texts["en"])), name


def test_every_key_in_the_code_is_in_a_catalog():
    sources = [(ROOT / name).read_text("utf-8") for name in runtime_files() if name.endswith(".py")]
    used = re.findall(r'\b(?:Text|UserError)\(\s*"(\w+)\.(\w+)"', "\n".join(sources))
    assert used
    assert [key for key in used if key[1] not in catalog(key[0])] == []


@pytest.mark.parametrize(("n", "said"), [(1, "1 lore entry"), (11, "11 lore entries")])
def test_an_english_noun_agrees_with_its_number(n, said):
    assert Text("cards.entries", n=n).render("en") == said


@pytest.mark.parametrize("language", ["zh", "en"])
def test_no_sentence_holds_a_settings_key(language):
    names = {name for kind in SettingsSection.__subclasses__() for name in kind.model_fields}
    keys = [rf"\b{name}\b" for name in names if "_" in name]
    keys += [rf"\[{part}\]|\b{part}\.(?:{'|'.join(names)})\b" for part in Settings.model_fields]
    keys.append(rf"设置的? ?(?:{'|'.join(names)})\b")  # A key of one word is also plain English.
    key = re.compile("|".join(keys), re.ASCII)
    assert key.search("请调大context_tokens。")
    assert [name for name, words in sentences(language) if key.search(words)] == []


@pytest.mark.parametrize(
    ("language", "naming"),
    [("zh", "插件设置的?「(.+?)」"), ("en", 'plugin setting "(.+?)"')],
)
def test_a_setting_is_named_as_the_form_shows_it(language, naming):
    shown = (describe(key, language)[0] for key in catalog("settings") if not has_values(key))
    labels = {re.split(" ?[(（]", label)[0] for label in shown}
    paths = [path for _, words in sentences(language) for path in re.findall(naming, words)]
    assert paths
    assert {label for path in paths for label in path.split(" → ")} <= labels


def has_values(setting):
    return bool(fields(catalog("settings")[setting]["en"]))


def test_a_chinese_sentence_gives_commands_in_chinese():
    assert [key for key, words in sentences("zh") if re.search("/sc [a-z]", words)] == []


def test_an_english_summary_starts_in_lower_case():
    assert [row.path for row in COMMANDS if row.described("en")[1][0].isupper()] == []
