"""`/scene import`. Every other import command is this one, held to one kind of file."""

import asyncio
from dataclasses import dataclass, replace
from pathlib import Path
from typing import cast

from ...errors import UserError
from ...library.importing import FileKind, RecognisedFile, recognise
from ...library.importing.folders import find_file, importable, is_offered, read_file
from ...library.importing.report import report_on
from ...library.templates import PreprocessTemplate
from ...messages import Text
from ...scene.actions.actor import SceneAccess
from ...scene.actions.library import LibraryActions
from ...scene.actions.rights import Right
from ...scene.actions.saves import SaveActions
from ...scene.outbox import Answer, Outbox
from ...scene.ports import ChatFile, ChatPort, Sender
from ...scene.story.scenes import Scene
from ...scene.turn.preprocess import MACROS
from ...tavern.chatlog import ChatLogLine
from ...tavern.macros import unknown_macros
from ..command import CommandRequest, SenderSession, command
from ..lists import ListOption, asked_page, listing, numbered, pick_strictly
from ..words import shortened
from .presets.updates import PresetUpdateCommands

PATIENCE_SECONDS = 3  # A longer download goes on aside, and lets the chat's next messages by.


@dataclass(frozen=True)
class ImportCommands:
    """The `import` commands."""

    data_dir: Path
    chat_port: ChatPort
    access: SceneAccess
    outbox: Outbox
    stock: LibraryActions
    saves: SaveActions
    updates: PresetUpdateCommands

    @command("preset import", "导入", Right.STOCK, "presets.about_import")
    async def import_preset(self, request: CommandRequest) -> Answer:
        return await self.import_file(request, "preset")

    @command("card import", "导入", Right.STOCK, "cards.about_import")
    async def import_card(self, request: CommandRequest) -> Answer:
        return await self.import_file(request, "card")

    @command("lore import", "导入", Right.STOCK, "lore.about_import")
    async def import_lorebook(self, request: CommandRequest) -> Answer:
        return await self.import_file(request, "lorebook")

    @command("pre import", "导入", Right.STOCK, "pre.about_import")
    async def import_template(self, request: CommandRequest) -> Answer:
        return await self.import_file(request, "template")

    @command("import", "导入", Right.STOCK, "importing.about")
    async def import_file(self, request: CommandRequest, only: FileKind | None = None) -> Answer:
        """Import the file that is sent, quoted or named. With none of those, list what could be."""
        fetching = asyncio.create_task(self.chat_port.fetch_file(request.message, request.args))
        try:
            await asyncio.wait([fetching], timeout=PATIENCE_SECONDS)
        except asyncio.CancelledError:
            fetching.cancel()
            raise
        if fetching.done():
            return await self._import(request, fetching.result(), only)

        async def import_when_fetched() -> Answer:
            sent = await fetching
            async with self.access.enter(request.chat, request.sender) as actor:
                return await self._import(replace(request, actor=actor), sent, only)

        self.outbox.say_later(request.chat, import_when_fetched())
        return Text("qq.fetching")

    async def keep(
        self, sender: Sender, scene: Scene, session: SenderSession, found: RecognisedFile
    ) -> list[Text]:
        """Put a file into the library, and say what became of it."""
        kept = await self.stock.keep(sender, found)
        if session.kind != "file":
            session.kind = ""  # Any other list may be out of date now.
        if isinstance(kept, PreprocessTemplate):
            prompts = "\n".join((*kept.system.values(), *kept.user.values()))
            unknown = await asyncio.to_thread(unknown_macros, prompts, MACROS)
            said = Text("pre.imported", name=kept.name[self.access.env.language])
            return [said, *([Text("pre.unknown_macros", names=unknown[:5])] if unknown else [])]
        if found.kind == "preset":
            heading, *lines = await self.updates.after_import(scene, session, kept)
        else:
            report, name = await asyncio.to_thread(report_on, found), kept.item.name
            key = "importing.replaced" if kept.previous else "importing.imported"
            kind = Text(f"importing.{found.kind}")
            heading = Text(key, kind=kind, name=shortened(name), summary=report.summary)
            lines = [*report.warnings, Text(f"importing.then_{found.kind}", name=name)]
        return [heading, *kept.remarks, *lines]

    async def _import(
        self, request: CommandRequest, sent: ChatFile | None, only: FileKind | None
    ) -> Answer:
        if sent is None and request.message.has_picture and not request.args:
            raise UserError("cards.no_card_in_picture")
        if sent is None and (page := asked_page(request)):
            return await self._list_files(request, page)
        file = sent or await self._named(request)
        found = await asyncio.to_thread(recognise, file.name, file.data, only)
        if found.kind != "chatlog":
            return await self.keep(request.sender, request.scene, request.session, found)
        save = await self.saves.import_log(
            request.actor, found.name, cast(list[ChatLogLine], found.content)
        )
        return Text("importing.saved", name=save.name, turns=save.depth)

    async def _named(self, request: CommandRequest) -> ChatFile:
        options, files = await self._files()
        anywhere = self.chat_port.reads_any_path
        listed = request.session.kind == "file" and numbered(request, "file", options, request.args)
        path = await asyncio.to_thread(find_file, request.args, files, anywhere=anywhere)
        if listed or path is None:
            missing = Text("importing.not_found", name=shortened(request.args))
            path = pick_strictly(request, "file", options, request.args, missing)
        return ChatFile(path.name, await asyncio.to_thread(read_file, path))

    async def _files(self) -> tuple[list[ListOption[Path]], dict[str, Path]]:
        files = await asyncio.to_thread(importable, self.data_dir)
        return [ListOption(n, n, path) for n, path in files.items() if is_offered(n, path)], files

    async def _list_files(self, request: CommandRequest, page: int) -> Answer:
        options, _ = await self._files()
        how = Text("importing.how_here" if self.chat_port.reads_any_path else "importing.how")
        lines = listing(request, "file", options, page, Text("importing.list"))
        return [Text("importing.title"), *lines, Text("importing.pick"), how] if options else how
