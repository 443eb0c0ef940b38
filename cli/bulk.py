"""`maibot-scene import`: files, zips, folders of them, or all that a SillyTavern has."""

import argparse
import asyncio
import sys
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from pathlib import Path

from tqdm import tqdm

from ..db.database import Database
from ..errors import UserError
from ..library.importing import FileKind, RecognisedFile, recognise
from ..library.importing.archives import files_in
from ..library.importing.folders import read_file
from ..library.importing.names import readable
from ..library.keeping import KeptFile
from ..library.library import Library
from ..library.template_files import TemplateFiles
from ..messages import Text
from ..scene.actions.library import LibraryActions
from ..scene.ports import Sender
from ..settings import Environment
from .folders import checked_settings, console_config

# In a SillyTavern user's folder. Their subfolders hold sprites, and the rest settings and secrets.
TAVERN_FOLDERS = ("OpenAI Settings", "characters", "worlds")
FOLDER_SUFFIXES = (".json", ".png", ".webp", ".charx", ".lorebook", ".zip")
OWNER = Sender("console:owner", "", is_operator=True, is_in_chat=False)


def run(args: argparse.Namespace) -> int:
    files = list(dict.fromkeys(file for path in args.paths for file in _files_at(path)))
    if not files:
        raise UserError("importing.nothing_there")
    settings = checked_settings(console_config(args.data), args.language)
    kinds, failed = asyncio.run(_import_all(files, args.data, Environment(lambda: settings)))
    counts = [Text(f"importing.count_{kind}", n=n) for kind, n in kinds.items()]
    if counts:
        print(Text("importing.all_done", counts=counts, folder=args.data).render(args.language))
    if kinds["card"] or kinds["lorebook"]:
        print(Text("sharing.imported_many").render(args.language))
    if failed:
        print(Text("importing.failed", n=failed).render(args.language))
    return 1 if failed or not kinds else 0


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


async def _import_all(
    files: Sequence[Path], data: Path, env: Environment
) -> tuple[Counter[FileKind], int]:
    """How many of each kind were imported, and how many files failed."""
    kinds: Counter[FileKind] = Counter()
    failed = 0

    def remark(where: str, text: Text) -> None:
        tqdm.write(f"{where}: {text.render(env.language)}", file=sys.stderr)

    async with Database(data) as db:
        stock = LibraryActions(db, Library(db), TemplateFiles(data), env)
        for path in tqdm(files, unit="file", disable=None):
            try:
                readers = _readers(path)
            except UserError as error:
                readers, failed = [], failed + 1
                remark(readable(path), error.text)
            for where, read in tqdm(readers, unit="file", disable=None, leave=False, delay=1):
                try:
                    if not (found := read()):
                        remark(where, Text("importing.skipped"))
                        continue
                    kept = await stock.keep(OWNER, found)
                    kinds[found.kind] += 1
                    for text in kept.remarks if isinstance(kept, KeptFile) else []:
                        remark(where, text)
                except UserError as error:
                    failed += 1
                    remark(where, error.text)
    return kinds, failed


def _readers(path: Path) -> list[tuple[str, Callable[[], RecognisedFile | None]]]:
    """For the file, or for each that it holds if it is a zip: where it is, and how to read it."""
    name, data = readable(path.name), read_file(path)
    if files := files_in(name, data):
        return [(f"{readable(path)}/{file.path}", file.recognise) for file in files]
    return [(readable(path), partial(recognise, name, data))]
