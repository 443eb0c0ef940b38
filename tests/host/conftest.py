"""Tests here run the plugin inside the real MaiBot. A host takes a while to start, so the tests of
one module share one, each in chats of its own. A module sets `PLUGIN_CONFIG` for its settings,
and `EMBEDDER` for an embedding model.
"""

import json

import pytest

from support import ROOT
from support.maibot_rig import Rig

PLUGIN_ID = json.loads((ROOT / "_manifest.json").read_text("utf-8"))["id"]


@pytest.fixture(scope="module")
def rig(request):
    config = getattr(request.module, "PLUGIN_CONFIG", None)
    with Rig(ROOT, config, getattr(request.module, "EMBEDDER", None)) as rig:
        yield rig


@pytest.fixture
def imports(rig):
    folder = rig.directory / "data" / "plugins" / PLUGIN_ID / "imports"
    folder.mkdir(exist_ok=True)
    return folder
