"""Finds quickjs-ng, or installs it into the data folder when a card first needs it.

MaiBot installs all of a manifest's packages in one command, and takes no platform markers. Named
there, a package with no wheel for the machine would cost the plugin all its other packages.
"""

import importlib.util
import shutil
import subprocess
import sys
import tempfile
import threading
import time
import tomllib
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from ...log import logger
from ...messages import Text
from ...tavern.javascript.ports import ScriptError

VERSION = "0.17.0.2"
REQUIREMENT = f"quickjs-ng=={VERSION}"
INSTALL_SECONDS = 30  # For each index.
RETRY_SECONDS = 3600
NO_WINDOW: int = getattr(subprocess, "CREATE_NO_WINDOW", 0)


class QuickJsPackage:
    """Where the engine can be imported from. MaiBot's own environment is never changed."""

    def __init__(self, home: Path) -> None:
        self._target = home.absolute() / f"quickjs-ng-{VERSION}"  # One wheel fits every Python.
        self._lock = threading.Lock()
        self._found: Path | None = None
        self._next_try = 0.0

    def folder(self) -> Path:
        with self._lock:
            self._found = self._found or _in_environment() or self._in_data_folder()
        if self._found is None:
            raise ScriptError("javascript.missing")
        return self._found

    def _in_data_folder(self) -> Path | None:
        if not self._target.exists() and time.monotonic() >= self._next_try:
            with suppress(OSError):
                self._install()
            self._next_try = time.monotonic() + RETRY_SECONDS
            if not self._target.exists():  # A chat never reads a path of the owner's machine.
                how = Text("javascript.how_to_install", python=sys.executable, package=REQUIREMENT)
                logger.warning("{}\n{}", how.render("zh"), how.render("en"))
        return self._target if self._target.exists() else None

    def _install(self) -> None:
        """Build aside and rename, so that half a package is never found."""
        self._target.parent.mkdir(parents=True, exist_ok=True)
        for command in _commands():
            # Not mkdtemp's own folder, which on Windows keeps rights that shut other accounts out.
            with tempfile.TemporaryDirectory(dir=self._target.parent) as scratch:
                draft = Path(scratch, "package")
                with suppress(subprocess.SubprocessError):
                    subprocess.run(
                        [*command, "--only-binary=:all:", "--no-deps", f"--target={draft}"],
                        stdin=subprocess.DEVNULL,
                        capture_output=True,
                        check=True,
                        timeout=INSTALL_SECONDS,
                        creationflags=NO_WINDOW,
                    )
                    draft.rename(self._target)
                    return


def _in_environment() -> Path | None:
    spec = importlib.util.find_spec("_quickjs")
    if spec and spec.origin and any(Path(spec.origin).parent.glob("quickjs_ng-*")):
        return Path(spec.origin).parent  # The archived package `quickjs` has the same modules.
    return None


def _commands() -> Iterator[list[str]]:
    """The installer and the indexes that MaiBot uses for a plugin's packages, in its order."""
    install = [sys.executable, "-m", "pip", "install", REQUIREMENT]
    if uv := shutil.which("uv"):
        install = [uv, "pip", "install", "--no-config", "--python", sys.executable, REQUIREMENT]
    for index in _maibot_indexes():
        yield [*install, f"--index-url={index}"]
    yield install


def _maibot_indexes() -> list[str]:
    """Its mirrors matter: the default index is often out of reach in China."""
    host = getattr(sys.modules.get("src"), "__path__", ())
    for folder in map(Path, host):
        for path in (folder.parent / "pyproject.toml", *folder.glob("*/pyproject.toml")):
            with suppress(OSError, ValueError, KeyError):
                indexes = tomllib.loads(path.read_text("utf-8"))["tool"]["uv"]["index"]
                return [i["url"] for i in sorted(indexes, key=lambda i: i.get("default", False))]
    return []
