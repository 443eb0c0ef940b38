"""Which data folder a command means, and which settings belong to it."""

import sys
from pathlib import Path

from ..errors import UserError
from ..messages import Language
from ..settings import CONFIG_FILE, Settings
from ..settings.file import read_written
from ..settings.problems import usable
from .install import MAIBOT_SIGNS, installed_copy

HOME_FOLDER = ".maibot-scene"
BOTS_FOLDER = Path("data/plugins/maibot-scene.scene")


def default_data() -> Path:
    """The bot's, anywhere inside a MaiBot's folder."""
    for folder in (Path.cwd(), *Path.cwd().parents):
        if any((folder / sign).exists() for sign in MAIBOT_SIGNS):
            return folder / BOTS_FOLDER
    return Path.home() / HOME_FOLDER


def config_of(data_dir: Path) -> Path:
    """A bot's settings are in its copy of the plugin. Any other folder holds its own."""
    data_dir = data_dir.absolute()
    if data_dir.match(str(BOTS_FOLDER)) and (plugin := installed_copy(data_dir.parents[2])):
        return plugin / CONFIG_FILE.name
    return data_dir / CONFIG_FILE.name


def console_config(data_dir: Path) -> Path:
    """A `config.toml` in the data folder, else the plugin's own."""
    own = data_dir / CONFIG_FILE.name
    return own if own.is_file() else CONFIG_FILE


def checked_settings(config: Path, language: Language) -> Settings:
    """A wrong value is refused: its default might lift a limit, or call another model."""
    values, problems = usable(read_written(config), Settings())
    if causes := [problem.cause for problem in problems if problem.written]:
        lines = "\n".join(cause.render(language) for cause in causes)
        raise UserError("console.wrong_settings", causes=lines, file=config)
    for problem in problems:
        print(problem.text.render(language), file=sys.stderr)
    settings = Settings.model_validate(values)
    settings.plugin.language = language
    return settings
