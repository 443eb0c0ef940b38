"""Tests here run the plugin inside the real MaiBot. A host takes a while to start, so the tests of
one module share one, each in chats of its own. A module sets `PLUGIN_CONFIG` for its settings.
"""

import json

import pytest

from support import ROOT
from support.maibot_rig import Rig

PLUGIN_ID = json.loads((ROOT / "_manifest.json").read_text("utf-8"))["id"]


@pytest.fixture(scope="module")
def rig(request):
    with Rig(ROOT, getattr(request.module, "PLUGIN_CONFIG", None)) as rig:
        yield rig


@pytest.fixture
def imports(rig):
    folder = rig.directory / "data" / "plugins" / PLUGIN_ID / "imports"
    folder.mkdir(exist_ok=True)
    return folder
