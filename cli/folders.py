"""The data folder that a subcommand works in, and the settings that hold there."""

import argparse
import sys
from pathlib import Path

from ..settings import CONFIG_FILE, Settings, read_settings


def add_data_option(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--data",
        type=Path,
        metavar="DIR",
        default=Path.home() / ".maibot-scene",
        help="the folder with the database (default: .maibot-scene in your home folder)",
    )


def settings_for(args: argparse.Namespace) -> Settings:
    """From a `config.toml` in the data folder, else the plugin's own."""
    own = args.data / CONFIG_FILE.name
    settings, problems = read_settings(own if own.is_file() else CONFIG_FILE)
    settings.plugin.language = args.language = args.chosen_language or settings.plugin.language
    for problem in problems:
        print(problem.render(args.language), file=sys.stderr)
    return settings
