"""`maibot-scene backup` and `restore`."""

import argparse
import asyncio
import os
import sys
from datetime import datetime
from pathlib import Path

from ..db import backup
from ..db.database import FILE_NAME, Database
from ..hosts.maibot.settings_guard import SettingsGuard
from ..messages import Text
from ..scene.active_chats import ActiveChats
from ..settings import CONFIG_FILE, read_settings
from .folders import config_of


def back_up(args: argparse.Namespace) -> None:
    is_read_only = args.data.is_dir() and not os.access(args.data, os.W_OK)
    folder = Path.cwd() if is_read_only else args.data / backup.FOLDER
    target = args.file or backup.new_file(folder, "scene", datetime.now())
    if target.is_dir():
        target = backup.new_file(target, "scene", datetime.now())
    config = config_of(args.data)
    config = config if config.exists() else CONFIG_FILE
    settings, problems = read_settings(config, SettingsGuard(config, args.data).earlier())
    for problem in problems:
        print(problem.render(args.language), file=sys.stderr)
    backup.back_up(args.data / FILE_NAME, target, settings)
    print(Text("backup.done", file=target, folder=args.data).render(args.language))


def restore(args: argparse.Namespace) -> None:
    kept = backup.new_file(args.data / backup.FOLDER, "replaced", datetime.now())
    config = config_of(args.data)
    restored = backup.restore(args.file, args.data / FILE_NAME, kept, config)
    asyncio.run(_list_playing_chats(args.data))
    print(Text("backup.restored", file=args.file, folder=args.data).render(args.language))
    if restored.has_settings and config.exists():
        print(Text("backup.settings", file=config).render(args.language))
    if (files := kept.with_suffix("")).exists():
        print(Text("backup.kept_files", folder=files).render(args.language))
    if kept.exists():
        key = "backup.kept_damaged" if restored.was_damaged else "backup.kept"
        print(Text(key, file=kept).render(args.language))


async def _list_playing_chats(data_dir: Path) -> None:
    async with Database(data_dir) as db:
        await ActiveChats(data_dir).refresh(db)
