"""/scene import, which every other import command is too, and /scene regex."""

import asyncio
from functools import partial
from itertools import count
from pathlib import Path
from typing import cast

from ..db import saves
from ..errors import UserError
from ..library.importing import FileKind, Found, recognise
from ..library.importing_folders import find_file, importable, is_offered, read_file
from ..library.importing_report import report_on
from ..messages import Text
from ..scene.ports import File
from ..scene.timeline.logs import save_log
from ..tavern.chatlog import LogLine
from .command import Answer, Command, Rank
from .naming import Option, folded
from .pre import keep_template
from .presets_import import after_import
from .request import Request, shortened
from .shelves import asked_page, delete_item, list_items, pick

SAVE_NAME_CHARS = 24


async def import_file(request: Request, only: FileKind | None = None) -> Answer:
    """Import the file that is sent, quoted or named. With none of those, list what could be."""
    file = await _sent(request) or await _named(request)
    if file is None:
        return await _list_files(request)
    return await keep_found(request, await asyncio.to_thread(recognise, file.name, file.data, only))


async def keep_found(request: Request, found: Found) -> Answer:
    if request.recent.kind != "file":
        request.recent.kind = ""  # Any other list may be out of date now.
    if found.kind == "template":
        return await keep_template(request, found.raw, found.name)
    if found.kind == "chatlog":
        return await _keep_log(request, found)
    shelf = request.services.shelf
    previous = next((i for i in await shelf.items(found.kind) if i.name == found.name), None)
    item = await shelf.put(found.kind, found.name, found.raw)
    if found.kind == "preset":
        return await after_import(request, item, previous)
    report = await asyncio.to_thread(report_on, found)
    key = "importing.replaced" if previous else "importing.imported"
    kind = Text(f"importing.{found.kind}")
    return [
        Text(key, kind=kind, name=shortened(item.name), summary=report.summary),
        *report.warnings,
        Text(f"importing.then_{found.kind}", name=item.name),
    ]


async def _sent(request: Request) -> File | None:
    message = request.message
    if request.args and not message.has_file:
        return None
    file = await request.services.host.fetch_file(message)
    if file is None and message.has_picture:
        raise UserError("cards.no_card_in_picture")
    return file


async def _named(request: Request) -> File | None:
    if asked_page(request):
        return None
    options, files = await _files(request)
    anywhere = request.services.host.reads_any_path
    listed = request.recent.kind == "file" and request.numbered("file", options, request.args)
    path = await asyncio.to_thread(find_file, request.args, files, anywhere=anywhere)
    if listed or path is None:
        missing = Text("importing.not_found", name=shortened(request.args))
        path = pick(request, "file", options, request.args, missing)
    return File(path.name, await asyncio.to_thread(read_file, path))


async def _files(request: Request) -> tuple[list[Option[Path]], dict[str, Path]]:
    files = await asyncio.to_thread(importable, request.services.data_dir)
    return [Option(n, n, path) for n, path in files.items() if is_offered(n, path)], files


async def _list_files(request: Request) -> Answer:
    options, _ = await _files(request)
    how = Text("importing.how_here" if request.services.host.reads_any_path else "importing.how")
    if not options:
        return how
    lines = request.listing("file", options, asked_page(request) or 1, Text("importing.list"))
    return [Text("importing.title"), *lines, Text("importing.pick"), how]


async def _keep_log(request: Request, found: Found) -> Answer:
    services, scene = request.services, request.scene
    taken = {save.name for save in await saves.newest_first(services.db, scene.id)}
    stem = found.name[:SAVE_NAME_CHARS].strip()
    names = (f"{stem}-{n}" if n > 1 else stem for n in count(1))
    name = next(name for name in names if name not in taken)
    turns = await save_log(services, scene, name, cast(list[LogLine], found.content))
    return Text("importing.saved", name=name, turns=turns)


async def regex_sets(request: Request) -> Answer:
    verb, *name = request.args.split(maxsplit=1) or [""]
    if folded(verb) in ("delete", "删除"):
        return await delete_item(request, "regex", "".join(name))
    return await list_items(request, "regex", ())


COMMANDS = (
    Command("import", ("导入",), Rank.OPERATOR, import_file, "importing.about"),
    Command("regex", ("正则",), Rank.OPERATOR, regex_sets, "regex.about"),
    Command(
        "pre import",
        ("导入",),
        Rank.OPERATOR,
        partial(import_file, only="template"),
        "pre.about_import",
    ),
)
