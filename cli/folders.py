"""Which data folder a command means, and which settings belong to it."""

from pathlib import Path

from ..settings import CONFIG_FILE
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
