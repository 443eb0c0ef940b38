"""Keep a wrong setting from coming into force, whether from MaiBot's form or from the file."""

import json
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from ...db.owner_files import without_keys
from ...errors import UserError
from ...log import logger
from ...messages import Text
from ...settings import Settings
from ...settings.file import read_written
from ...settings.problems import usable

LAST_SETTINGS = "last_settings.json"


@dataclass(frozen=True)
class SettingsGuard:
    """Remembers the settings in force, so that they outlast a wrong edit and a restart."""

    config_file: Path
    data_dir: Path

    def checked(self, written: Mapping[str, Any]) -> dict[str, Any]:
        """The settings to put in force. Raises `ValueError` to refuse what the form would save.

        The host asks the same for both. It shows the form an error, but unloads the plugin over
        one in the file. So only a wrong value that the file does not hold is refused.
        """
        earlier = self.earlier()
        values, problems = usable(written, earlier)
        if not (wrong := [problem for problem in problems if problem.written]):
            return values
        try:
            in_file = usable(read_written(self.config_file), earlier)[1]
        except (OSError, UserError):
            in_file = []
        old = {(problem.key, problem.written) for problem in in_file}
        if causes := [p.cause for p in wrong if (p.key, p.written) not in old]:
            lines = (Text("settings.not_saved"), *causes)
            refusal = " ".join(line.render(earlier.plugin.language) for line in lines)
            logger.warning("{}", refusal)
            raise ValueError(refusal)
        return values

    def remember(self, settings: Settings) -> None:
        draft = self.data_dir / f".{LAST_SETTINGS}.new"
        with suppress(OSError):  # A full disk is reported by what needs the disk.
            self.data_dir.mkdir(parents=True, exist_ok=True)
            draft.write_text(json.dumps(without_keys(settings)), "utf-8")
            draft.replace(self.data_dir / LAST_SETTINGS)

    def earlier(self) -> Settings:
        """What was last in force, less its secrets."""
        try:
            return Settings.model_validate_json((self.data_dir / LAST_SETTINGS).read_bytes())
        except (OSError, ValueError):
            return Settings()
