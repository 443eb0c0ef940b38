"""`maibot-scene import`: files, folders of them, or all that a SillyTavern has."""

import argparse
import asyncio
import sys
from collections import Counter
from collections.abc import Iterator, Sequence
from datetime import UTC, datetime
from itertools import count
from pathlib import Path
from typing import Any

from tqdm import tqdm

from ..db.database import Database
from ..errors import UserError
from ..library.importing import FileKind, name_of, recognise
from ..library.importing.folders import read_file
from ..library.library import Library
from ..library.template_files import TemplateFiles
from ..messages import Language, Text
from .folders import add_data_option, settings_for

# In a SillyTavern user's folder. Their subfolders hold sprites, and the rest settings and secrets.
TAVERN_FOLDERS = ("OpenAI Settings", "characters", "worlds")
FOLDER_SUFFIXES = (".json", ".png", ".charx")


def add_parser(subparsers: Any) -> None:
    parser = subparsers.add_parser("import", help="import files or a SillyTavern data folder")
    parser.add_argument("paths", type=Path, nargs="+", metavar="PATH")
    add_data_option(parser)
    parser.set_defaults(run=run)


def run(args: argparse.Namespace) -> int:
    language = settings_for(args).plugin.language
    files = list(dict.fromkeys(file for path in args.paths for file in _files_at(path)))
    if not files:
        raise UserError("importing.nothing_there")
    kinds = asyncio.run(_import_all(files, args.data, language))
    failed = len(files) - kinds.total()
    counts = [Text(f"importing.count_{kind}", n=n) for kind, n in kinds.items()]
    lines = [Text("importing.all_done", counts=counts, folder=args.data)] if counts else []
    for line in [*lines, Text("importing.failed", n=failed)] if failed else lines:
        print(line.render(language))
    return 1 if failed else 0


def _files_at(path: Path) -> Iterator[Path]:
    if not path.is_dir():
        yield path
        return
    users = [
        marker.parent
        for pattern in ("", "*/", "data/*/")
        for marker in sorted(path.glob(pattern + TAVERN_FOLDERS[0]))
    ]
    files = (file for user in users for name in TAVERN_FOLDERS for file in user.glob(f"{name}/*"))
    for file in sorted(files if users else path.rglob("*")):
        if file.suffix.lower() in FOLDER_SUFFIXES and file.is_file():
            yield file


async def _import_all(files: Sequence[Path], data: Path, language: Language) -> Counter[FileKind]:
    db = await Database.open(data)
    shelf = Library(db, lambda: datetime.now(UTC))
    taken: set[tuple[FileKind, str]] = set()
    kinds: Counter[FileKind] = Counter()
    try:
        for path in tqdm(files, unit="file", disable=None):
            try:
                found = recognise(path.name, read_file(path))
                if found.kind == "chatlog":
                    raise UserError("importing.log_needs_chat")
            except UserError as error:
                tqdm.write(f"{path}: {error.text.render(language)}", file=sys.stderr)
                continue
            # SillyTavern lets many cards share a name; here the later would replace the earlier.
            name = next(n for n in _names(found.name, path) if (found.kind, n) not in taken)
            taken.add((found.kind, name))
            if found.kind == "template":
                TemplateFiles(data).put(found.raw, name)
            else:
                await shelf.put(found.kind, name, found.raw)
            kinds[found.kind] += 1
    finally:
        await db.close()
    return kinds


def _names(name: str, path: Path) -> Iterator[str]:
    yield from (name, name_of(path.name))
    yield from (f"{name} {number}" for number in count(2))
