import json

import pytest

from maibot_scene.cli.install import mark_of
from maibot_scene.settings import CONFIG_FILE, Settings, read_settings
from maibot_scene.settings.defaults import FORMER_DEFAULTS
from support import ROOT
from support.generated import GENERATED, default_history


@pytest.mark.parametrize("name", GENERATED)
def test_a_generated_file_agrees_with_the_code(name, request):
    if request.config.getoption("--rewrite"):
        (ROOT / name).write_text(GENERATED[name](), "utf-8")
    assert (ROOT / name).read_text("utf-8") == GENERATED[name](), "run: ./run test --rewrite"


def test_the_committed_config_never_changes():
    """A change would stop the branch update of every owner who has saved a setting."""
    assert mark_of("config.toml", CONFIG_FILE.read_bytes()) == "bfc1def81d76767d config.toml"
    assert read_settings(CONFIG_FILE) == (Settings(), [])


def test_a_changed_default_is_listed_so_that_it_reaches_owners():
    for name, had in json.loads(default_history()).items():
        listed = [value for section, key, value in FORMER_DEFAULTS if f"{section}.{key}" == name]
        assert listed == had[:-1], f"add the old default of {name} to FORMER_DEFAULTS"
