"""What tests share. Importing it makes the checkout importable as `maibot_scene`.

The checkout is not installed: an absolute import would then work in the real-host tests and fail
for users, whose MaiBot loads the folder under another name.
"""

import importlib.util
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parents[2]
SHARED = ROOT.parent / "shared"

needs_shared = pytest.mark.skipif(
    not SHARED.is_dir(), reason="the corpus of community files is not beside this checkout"
)

if "maibot_scene" not in sys.modules:
    _spec = importlib.util.spec_from_file_location("maibot_scene", ROOT / "__init__.py")
    sys.modules["maibot_scene"] = importlib.util.module_from_spec(_spec)
    _spec.loader.exec_module(sys.modules["maibot_scene"])
