import pytest

from maibot_scene.settings import CONFIG_FILE, Settings, read_settings
from support import ROOT
from support.generated import GENERATED


@pytest.mark.parametrize("name", GENERATED)
def test_a_generated_file_agrees_with_the_code(name, request):
    if request.config.getoption("--rewrite"):
        (ROOT / name).write_text(GENERATED[name](), "utf-8")
    assert (ROOT / name).read_text("utf-8") == GENERATED[name](), "run: ./run test --rewrite"


def test_the_committed_config_holds_the_defaults():
    assert read_settings(CONFIG_FILE) == (Settings(), [])
