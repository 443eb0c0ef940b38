import re
from string import Formatter

import pytest

from maibot_scene.messages import Text, catalog
from support import ROOT
from support.checkout import runtime_files

SUBJECTS = sorted(path.stem for path in (ROOT / "messages").glob("*.toml"))


def fields(text):
    return {field for _, field, _, _ in Formatter().parse(text) if field}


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
