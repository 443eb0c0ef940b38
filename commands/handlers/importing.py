"""`/scene import`. Every other import command is this one, held to one kind of file."""

import asyncio
from collections.abc import Awaitable
from functools import partial
from itertools import count
from pathlib import Path
from typing import cast

from ...db import saves
from ...errors import UserError
from ...library.importing import FileKind, RecognisedFile, recognise
from ...library.importing.folders import find_file, importable, is_offered, read_file
from ...library.importing.report import report_on
from ...library.template_files import TemplateFiles
from ...messages import Text
from ...scene.outbox import Answer
from ...scene.ports import ChatFile
from ...scene.story.logs import save_log
from ...scene.story.scenes import scene_for
from ...scene.turn.preprocess import MACROS
from ...tavern.chatlog import ChatLogLine
from ...tavern.macros import unknown_macros
from ..command import Command
from ..lists import asked_page, listing, numbered, pick_strictly
from ..naming import ListOption
from ..request import CommandRequest, Rank
from ..shortening import shortened
from .presets.updates import after_import

SAVE_NAME_CHARS = 24
PATIENCE_SECONDS = 3  # A longer download goes on aside, and lets the chat's next messages by.


async def import_file(request: CommandRequest, only: FileKind | None) -> Answer:
    """Import the file that is sent, quoted or named. With none of those, list what could be."""
    fetching = asyncio.create_task(request.services.host.fetch_file(request.message, request.args))
    try:
        await asyncio.wait([fetching], timeout=PATIENCE_SECONDS)
    except asyncio.CancelledError:
        fetching.cancel()
        raise
    if fetching.done():
        return await _import(request, fetching.result(), only)
    request.answer_later(_import_when_fetched(request, fetching, only))
    return Text("qq.fetching")


async def _import_when_fetched(
    request: CommandRequest, fetching: Awaitable[ChatFile | None], only: FileKind | None
) -> Answer:
    sent, services = await fetching, request.services
    async with services.lock(request.chat.id):
        request.scene = await scene_for(services.db, request.chat, request.sender.id)
        return await _import(request, sent, only)


async def _import(request: CommandRequest, sent: ChatFile | None, only: FileKind | None) -> Answer:
    if sent is None and request.message.has_picture and not request.args:
        raise UserError("cards.no_card_in_picture")
    if (file := sent or await _named(request)) is None:
        return await _list_files(request)
    return await keep_found(request, await asyncio.to_thread(recognise, file.name, file.data, only))


async def keep_found(request: CommandRequest, found: RecognisedFile) -> Answer:
    if request.recent.kind != "file":
        request.recent.kind = ""  # Any other list may be out of date now.
    if found.kind == "template":
        return await _keep_template(request, found)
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


async def _named(request: CommandRequest) -> ChatFile | None:
    if asked_page(request):
        return None
    options, files = await _files(request)
    anywhere = request.services.host.reads_any_path
    listed = request.recent.kind == "file" and numbered(request, "file", options, request.args)
    path = await asyncio.to_thread(find_file, request.args, files, anywhere=anywhere)
    if listed or path is None:
        missing = Text("importing.not_found", name=shortened(request.args))
        path = pick_strictly(request, "file", options, request.args, missing)
    return ChatFile(path.name, await asyncio.to_thread(read_file, path))


async def _files(request: CommandRequest) -> tuple[list[ListOption[Path]], dict[str, Path]]:
    files = await asyncio.to_thread(importable, request.services.data_dir)
    return [ListOption(n, n, path) for n, path in files.items() if is_offered(n, path)], files


async def _list_files(request: CommandRequest) -> Answer:
    options, _ = await _files(request)
    how = Text("importing.how_here" if request.services.host.reads_any_path else "importing.how")
    if not options:
        return how
    lines = listing(request, "file", options, asked_page(request) or 1, Text("importing.list"))
    return [Text("importing.title"), *lines, Text("importing.pick"), how]


async def _keep_template(request: CommandRequest, found: RecognisedFile) -> Answer:
    templates = TemplateFiles(request.services.data_dir)
    template = await asyncio.to_thread(templates.put, found.raw, found.name)
    lines = [Text("pre.imported", name=template.name[request.language])]
    prompts = "\n".join((*template.system.values(), *template.user.values()))
    if unknown := await asyncio.to_thread(unknown_macros, prompts, MACROS):
        lines.append(Text("pre.unknown_macros", names=unknown[:5]))
    return lines


async def _keep_log(request: CommandRequest, found: RecognisedFile) -> Answer:
    services, scene = request.services, request.scene
    taken = {save.name for save in await saves.newest_first(services.db, scene.id)}
    stem = found.name[:SAVE_NAME_CHARS].strip()
    names = (f"{stem}-{n}" if n > 1 else stem for n in count(1))
    name = next(name for name in names if name not in taken)
    turns = await save_log(services, scene, name, cast(list[ChatLogLine], found.content))
    return Text("importing.saved", name=name, turns=turns)


def import_command(path: str, only: FileKind | None, about: str) -> Command:
    return Command(path, ("导入",), Rank.OPERATOR, partial(import_file, only=only), about)


COMMANDS = (import_command("import", None, "importing.about"),)
