"""A program written against a release's user docs must pass on every later version.

Never edit such a program. It reads those docs with `git show`, so it needs a full clone.
"""

import subprocess
import sys
from pathlib import Path

from support import ROOT


def test_the_program_written_against_7455f01_passes():
    program = Path(__file__).with_name("program_7455f01.py")
    done = subprocess.run([sys.executable, program, ROOT], capture_output=True, encoding="utf-8")
    assert done.returncode == 0, done.stderr
    assert "passes" in done.stdout
