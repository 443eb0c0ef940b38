"""`maibot-scene import`: files, folders of them, or all that a SillyTavern has."""

import argparse
import asyncio
import sys
from collections import Counter
from collections.abc import Iterator, Sequence
from pathlib import Path

from tqdm import tqdm

from ..db.database import Database
from ..errors import UserError
from ..library.importing import FileKind, recognise
from ..library.importing.folders import read_file
from ..library.keeping import KeptFile
from ..library.library import Library
from ..library.template_files import TemplateFiles
from ..messages import Text
from ..scene.actions.library import LibraryActions
from ..scene.ports import Sender
from ..settings import Environment

# In a SillyTavern user's folder. Their subfolders hold sprites, and the rest settings and secrets.
TAVERN_FOLDERS = ("OpenAI Settings", "characters", "worlds")
FOLDER_SUFFIXES = (".json", ".png", ".charx")
OWNER = Sender("console:owner", "", is_operator=True, is_in_chat=False)


def run(args: argparse.Namespace) -> int:
    files = list(dict.fromkeys(file for path in args.paths for file in _files_at(path)))
    if not files:
        raise UserError("importing.nothing_there")
    kinds = asyncio.run(_import_all(files, args.data, Environment(lambda: args.settings)))
    failed = len(files) - kinds.total()
    counts = [Text(f"importing.count_{kind}", n=n) for kind, n in kinds.items()]
    if counts:
        print(Text("importing.all_done", counts=counts, folder=args.data).render(args.language))
    if kinds["card"] or kinds["lorebook"]:
        print(Text("sharing.imported_many").render(args.language))
    if failed:
        print(Text("importing.failed", n=failed).render(args.language))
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


async def _import_all(files: Sequence[Path], data: Path, env: Environment) -> Counter[FileKind]:
    kinds: Counter[FileKind] = Counter()
    async with Database(data) as db:
        stock = LibraryActions(db, Library(db), TemplateFiles(data), env)
        for path in tqdm(files, unit="file", disable=None):
            try:
                found = recognise(path.name, read_file(path))
                kept = await stock.keep(OWNER, found)
                remarks = kept.remarks if isinstance(kept, KeptFile) else []
                kinds[found.kind] += 1
            except UserError as error:
                remarks = [error.text]
            for remark in remarks:
                tqdm.write(f"{path}: {remark.render(env.language)}", file=sys.stderr)
    return kinds
