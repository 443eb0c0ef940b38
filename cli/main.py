"""The `maibot-scene` command: all its subcommands and their arguments."""

import argparse
import io
import logging
import sys
from collections.abc import Callable, Sequence
from datetime import UTC, datetime
from pathlib import Path
from typing import get_args

from ..assembler.blocks import PostProcessing
from ..errors import UserError
from ..log import log_to
from ..messages import Text
from ..settings import CONFIG_FILE, read_settings
from . import backup, build, bulk, chat, inspect, install, replay
from .folders import console_config, default_data

INTERRUPTED = 130


def main(argv: Sequence[str] | None = None) -> int:
    _use_utf8()
    args = _parser().parse_args(argv)
    logging.basicConfig(format="%(message)s", level=logging.WARNING)
    log = logging.getLogger("maibot_scene")
    log.setLevel(logging.INFO if args.verbose else logging.WARNING)
    log_to(log)
    args.language = args.chosen_language or "zh"
    try:
        config = CONFIG_FILE
        if "data" in args:
            args.data = args.data or default_data()
            config = console_config(args.data)
        args.language = args.chosen_language or read_settings(config)[0].plugin.language
        return int(args.run(args) or 0)
    except UserError as error:
        problem = error.text
    except OSError as error:
        problem = Text("console.file_error", path=error.filename or "", cause=error.strerror)
    except KeyboardInterrupt:
        return INTERRUPTED
    print(problem.render(args.language), file=sys.stderr)
    return 1


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        prog="maibot-scene", description="Role-play with SillyTavern presets, cards and lorebooks."
    )
    subparsers = parser.add_subparsers(required=True, metavar="COMMAND")

    def command(name: str, run: Callable[..., int | None], about: str) -> Callable[..., object]:
        """Add a command, and return its `add_argument`. `run` may return an exit status."""
        added = subparsers.add_parser(name, help=about)
        added.set_defaults(run=run)
        return added.add_argument

    command("chat", chat.run, "play in the terminal")

    add = command("build", build.run, "build the prompt for case files or presets")
    add("cases", nargs="+", type=Path, metavar="CASE")
    add("--layout", choices=("scene", "tavern"), default="scene")
    add(
        "--post-processing",
        choices=(*get_args(PostProcessing), "auto"),
        default="none",
        help="reshape the messages as SillyTavern's server does; auto is what play does",
    )
    add("--json", action="store_true", help="print one line of JSON a case")
    add("--chance", choices=("first",), help="pin every draw to its first outcome")
    add("--now", type=_moment, metavar="ISO", help="such as 2025-01-15T15:04:05Z")
    add("--repeat", type=_count, metavar="N", help="also time N following turns")

    add = command("inspect", inspect.run, "say what a file is and what it holds")
    add("file", type=Path, metavar="FILE")
    add("--json", action="store_true", help="print one JSON object")

    add = command("import", bulk.run, "import files or a SillyTavern data folder")
    add("paths", type=Path, nargs="+", metavar="PATH")

    add = command("replay", replay.run, "rebuild a past turn's prompt, or list the turns")
    add("turn", nargs="?", type=int, metavar="ID", help="an id from the list")
    add("--recorded", action="store_true", help="print it as it was stored")

    add = command("install", install.run, "copy the plugin into a MaiBot")
    add("maibot", type=Path, metavar="MAIBOT_DIR", help="MaiBot's own folder")

    add = command("backup", backup.back_up, "copy all that you made, even while the bot runs")
    add("file", nargs="?", type=Path, metavar="FILE", help="default: a new file in DIR/backups")

    add = command("restore", backup.restore, "go back to a backup, keeping what it replaces")
    add("file", type=Path, metavar="FILE")

    for name, each in subparsers.choices.items():
        add = each.add_argument
        if name in ("chat", "import", "replay", "backup", "restore"):
            where = "default: the bot's inside MaiBot's folder, else .maibot-scene in your home"
            add("--data", type=Path, metavar="DIR", help=f"the folder with the database ({where})")
        add("--language", dest="chosen_language", choices=("zh", "en"), help="of the messages")
        add("--verbose", action="store_true", help="show the log")
    return parser


def _moment(text: str) -> datetime:
    try:
        moment = datetime.fromisoformat(text)
    except ValueError:
        raise argparse.ArgumentTypeError("write the time like 2025-01-15T15:04:05Z") from None
    return moment if moment.tzinfo else moment.replace(tzinfo=UTC)


def _count(text: str) -> int:
    if not text.isdecimal() or int(text) < 1:
        raise argparse.ArgumentTypeError("give a whole number of 1 or more")
    return int(text)


def _use_utf8() -> None:
    """On Windows a pipe would otherwise be in the system's code page."""
    for stream in (sys.stdin, sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            encoding = "utf-8-sig" if stream is sys.stdin else "utf-8"
            stream.reconfigure(encoding=encoding, errors="replace")
