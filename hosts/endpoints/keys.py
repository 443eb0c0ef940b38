"""Where an endpoint's key is kept. Never in `config.toml`, which git tracks."""

import hashlib
import os
import re
import tomllib
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any

from ...db.owner_files import KEYS
from ...errors import UserError
from ...log import logger
from ...pasted_keys import models_without_keys

_VARIABLE = re.compile(r"\$\{?(\w+)\}?|%(\w+)%|([A-Z][A-Z0-9]*(?:_[A-Z0-9]+)+)")
_FILE = re.compile(r"[\w .-]+\.(?:key|txt)")


def tidy(pasted: str) -> str:
    return pasted.strip(" \t\r\n\"'“”\u3000\u200b")  # Windows' `set` keeps quotes and spaces.


def variable(name: str) -> str:
    return tidy(os.environ.get(name, ""))


class KeyFolder:
    """The folder of keys in the data folder. Backups skip it."""

    def __init__(self, data_dir: Path) -> None:
        self._folder = data_dir / KEYS

    def read(self, setting: str) -> str:
        """The key that a setting names, or is. No error repeats a name: it may be a key."""
        if named := _VARIABLE.fullmatch(setting := tidy(setting)):
            if not (setting := variable(named[named.lastindex or 0])):
                raise UserError("endpoints.no_variable")
        elif _FILE.fullmatch(setting):
            try:
                setting = tidy((self._folder / setting).read_text("utf-8-sig"))
            except (OSError, ValueError):
                raise UserError("endpoints.no_file") from None
        return setting.removeprefix("Bearer ")

    def take_from(self, models: Mapping[str, Any]) -> None:
        """Move each key in the `models` settings to a file, and leave the file's name."""
        listed = models.get("endpoints")
        for endpoint in listed if isinstance(listed, list) else ():
            key = tidy(str(endpoint.get("key", ""))) if isinstance(endpoint, dict) else ""
            if key and not (_VARIABLE.fullmatch(key) or _FILE.fullmatch(key)):
                name = f"{hashlib.sha256(key.encode()).hexdigest()[:8]}.key"
                self._folder.mkdir(0o700, parents=True, exist_ok=True)
                (self._folder / name).touch(0o600)
                (self._folder / name).write_text(key, "utf-8")
                endpoint["key"] = name

    def sweep(self, path: Path) -> None:
        """The same for a settings file that was written by hand. All else in it stays."""
        with suppress(OSError, ValueError):  # Whoever reads the settings says what is wrong.
            text = path.read_text("utf-8-sig")
            if "models" not in tomllib.loads(text):
                return
            import tomlkit

            models: Any = (document := tomlkit.parse(text))["models"]
            written = models.unwrap()
            clean = models_without_keys(written)
            if not isinstance(clean, dict):
                return
            self.take_from(clean)
            if clean != written:
                _update(models, clean)
                path.write_text(tomlkit.dumps(document), "utf-8")
                logger.warning("A key was taken out of {}: see docs/endpoints.md", path.name)


def _update(table: Any, values: Mapping[str, Any]) -> None:
    for name, value in values.items():
        if name == "endpoints" and isinstance(value, list):
            for old, new in zip(table[name], value, strict=True):
                if isinstance(new, dict):
                    _update(old, new)
        elif table.get(name) != value:
            table[name] = value
