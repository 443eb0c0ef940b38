"""The checkout's files as git knows them."""

import shutil
import subprocess

from . import ROOT

FOR_DEVELOPERS = (".", "benchmarks/", "docs/", "tests/", "README", "requirements", "pyproject")


def tracked_files():
    names = subprocess.check_output(["git", "ls-files", "-z"], cwd=ROOT).decode().split("\0")
    return [name for name in names if (ROOT / name).is_file()]


def runtime_files():
    """What a wheel and an installed plugin must hold."""
    names = [name for name in tracked_files() if not name.startswith(FOR_DEVELOPERS)]
    return [name for name in names if name != "run" and ("/" in name or not name.endswith(".md"))]


def copy_checkout(folder):
    """Like a clone, but with the changes that are not committed yet."""
    for name in tracked_files():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        shutil.copy(ROOT / name, folder / name)
    return folder
