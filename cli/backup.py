"""`maibot-scene backup` and `restore`."""

import argparse
import asyncio
from datetime import datetime
from itertools import count
from pathlib import Path

from ..db import backup
from ..db.database import FILE_NAME, Database
from ..messages import Text
from ..scene.active_chats import ActiveChats


def back_up(args: argparse.Namespace) -> None:
    target = args.file or _new_file(args.data / "backups", "scene")
    if target.is_dir():
        target = _new_file(target, "scene")
    backup.back_up(args.data / FILE_NAME, target)
    print(Text("backup.done", file=target, folder=args.data).render(args.language))


def restore(args: argparse.Namespace) -> None:
    kept = _new_file(args.data / "backups", "replaced")
    was_damaged = backup.restore(args.file, args.data / FILE_NAME, keep_as=kept)
    asyncio.run(_list_playing_chats(args.data))
    print(Text("backup.restored", file=args.file, folder=args.data).render(args.language))
    if kept.exists():
        key = "backup.kept_damaged" if was_damaged else "backup.kept"
        print(Text(key, file=kept).render(args.language))


async def _list_playing_chats(data_dir: Path) -> None:
    async with Database(data_dir) as db:
        await ActiveChats(data_dir).refresh(db)


def _new_file(folder: Path, word: str) -> Path:
    paths = (folder / f"{word}-{datetime.now():%Y%m%d-%H%M}-{number}.db" for number in count(1))
    return next(path for path in paths if not path.exists())
