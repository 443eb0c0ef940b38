"""The `maibot-scene` command."""

import argparse
import io
import logging
import sys
from collections.abc import Sequence

from ..errors import UserError
from ..log import log_to
from ..messages import Text
from ..settings import CONFIG_FILE, read_settings
from . import backup, build, bulk, chat, inspect, install, replay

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
        args.language = args.chosen_language or read_settings(CONFIG_FILE)[0].plugin.language
        return int(args.run(args))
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
    for module in (chat, build, inspect, bulk, replay, install, backup):
        module.add_parser(subparsers)
    for command in subparsers.choices.values():
        command.add_argument(
            "--language", dest="chosen_language", choices=("zh", "en"), help="of the messages"
        )
        command.add_argument("--verbose", action="store_true", help="show the log")
    return parser


def _use_utf8() -> None:
    """On Windows a pipe would otherwise be in the system's code page."""
    for stream in (sys.stdin, sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(
                encoding="utf-8-sig" if stream is sys.stdin else "utf-8", errors="replace"
            )
