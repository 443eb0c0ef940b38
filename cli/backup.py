"""`maibot-scene backup` and `restore`."""

import argparse
import asyncio
from datetime import datetime
from itertools import count
from pathlib import Path
from typing import Any

from ..db import backup
from ..db.database import FILE_NAME, Database
from ..messages import Text
from ..scene.active_chats import ActiveChats
from .folders import add_data_option, settings_for


def add_parser(subparsers: Any) -> None:
    parser = subparsers.add_parser("backup", help="copy the database, even while the bot runs")
    parser.add_argument(
        "file", nargs="?", type=Path, metavar="FILE", help="default: a new file in DIR/backups"
    )
    add_data_option(parser)
    parser.set_defaults(run=back_up)

    parser = subparsers.add_parser("restore", help="go back to a backup, keeping what it replaces")
    parser.add_argument("file", type=Path, metavar="FILE")
    add_data_option(parser)
    parser.set_defaults(run=restore)


def back_up(args: argparse.Namespace) -> int:
    language = settings_for(args).plugin.language
    target = args.file or _new_file(args.data / "backups", "scene")
    if target.is_dir():
        target = _new_file(target, "scene")
    backup.back_up(args.data / FILE_NAME, target)
    print(Text("backup.done", file=target, folder=args.data).render(language))
    return 0


def restore(args: argparse.Namespace) -> int:
    language = settings_for(args).plugin.language
    kept = _new_file(args.data / "backups", "replaced")
    was_damaged = backup.restore(args.file, args.data / FILE_NAME, keep_as=kept)
    asyncio.run(_list_playing_chats(args.data))
    print(Text("backup.restored", file=args.file, folder=args.data).render(language))
    if kept.exists():
        key = "backup.kept_damaged" if was_damaged else "backup.kept"
        print(Text(key, file=kept).render(language))
    return 0


async def _list_playing_chats(data_dir: Path) -> None:
    async with Database(data_dir) as db:
        await ActiveChats(data_dir).refresh(db)


def _new_file(folder: Path, word: str) -> Path:
    paths = (folder / f"{word}-{datetime.now():%Y%m%d-%H%M}-{number}.db" for number in count(1))
    return next(path for path in paths if not path.exists())
