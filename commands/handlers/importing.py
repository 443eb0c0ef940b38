"""`/scene import`. Every other import command is this one, held to one kind of file."""

import asyncio
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

from ...db.database import DatabaseReader
from ...db.faults import StorageError
from ...db.library import PRIVATE_KINDS
from ...errors import UserError
from ...library.importing import FileKind, RecognisedFile, recognise
from ...library.importing.archives import ArchivedFile, ArchiveOutcome, files_in, holds_one
from ...library.importing.folders import find_file, importable, is_offered, read_file
from ...library.importing.names import readable
from ...library.importing.report import report_on, report_on_log
from ...library.library import PRESETS
from ...library.lineage import newer_version, predecessor
from ...library.templates import PreprocessTemplate
from ...messages import Text
from ...preset_manager.labels import brief
from ...preset_manager.report import report
from ...scene.actions.actor import Actor, SceneAccess
from ...scene.actions.library import LibraryActions, StockedFile
from ...scene.actions.rights import Right
from ...scene.actions.saves import SaveActions
from ...scene.outbox import Answer, Outbox
from ...scene.ports import ChatFile, ChatPort, Sender
from ...scene.story.assets import AssetLoader
from ...scene.story.greetings import count_openings
from ...scene.story.preset_view import PresetView
from ...scene.story.scenes import Scene
from ...scene.story.sharing import visibility_in
from ...scene.turn.preprocess import MACROS
from ...settings import Environment
from ...tavern.chatlog import ChatLog
from ...tavern.macros import unknown_macros
from ..command import CommandRequest, SenderSession, command
from ..lists import ListOption, asked_page, listing, numbered, pick_strictly
from ..progress import ProgressNotices
from ..words import shortened
from .presets.updates import outcome_lines

PATIENCE_SECONDS = 3  # A longer download goes on aside, and lets the chat's next messages by.
LONG_LOG_MESSAGES = 2000
LONG_ZIP_FILES = 30
STYLES_SHOWN = 4
STYLE_COLUMNS = 16


@dataclass(frozen=True)
class ImportCommands:
    """The `import` commands."""

    data_dir: Path
    db: DatabaseReader
    assets: AssetLoader
    chat_port: ChatPort
    access: SceneAccess
    outbox: Outbox
    stock: LibraryActions
    saves: SaveActions
    env: Environment

    @command("preset import", "导入", Right.BRING, "presets.about_import")
    async def import_preset(self, request: CommandRequest) -> Answer:
        return await self.import_file(request, "preset")

    @command("card import", "导入", Right.BRING, "cards.about_import")
    async def import_card(self, request: CommandRequest) -> Answer:
        return await self.import_file(request, "card")

    @command("lore import", "导入", Right.BRING, "lore.about_import")
    async def import_lorebook(self, request: CommandRequest) -> Answer:
        return await self.import_file(request, "lorebook")

    @command("pre import", "导入", Right.STOCK, "pre.about_import")
    async def import_template(self, request: CommandRequest) -> Answer:
        return await self.import_file(request, "template")

    @command("import", "导入", Right.BRING, "importing.about")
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

    async def take(
        self,
        sender: Sender,
        scene: Scene,
        session: SenderSession,
        file: ChatFile,
        progress: Callable[[int, int], None],
        only: FileKind | None = None,
        actor: Actor | None = None,
    ) -> list[Text]:
        """Import a file, or all in a zip. A chat log needs the `actor` whose save it becomes."""
        if files := await asyncio.to_thread(files_in, file.name, file.data):
            return await self._take_all(sender, scene, session, files, progress, only, actor)
        found = await asyncio.to_thread(recognise, file.name, file.data, only)
        if actor and isinstance(found.content, ChatLog):
            return await self._save_log(actor, found.name, found.content)
        return await self.keep(sender, scene, session, found)

    async def keep(
        self, sender: Sender, scene: Scene, session: SenderSession, found: RecognisedFile
    ) -> list[Text]:
        """Put a file into the library, and say what became of it."""
        # The page always has some chat selected, which is no reason to show that chat the file.
        kept = await self.stock.keep(sender, found, scene.chat.id if sender.is_in_chat else "")
        if session.kind != "file":
            session.kind = ""  # Any other list may be out of date now.
        if isinstance(kept, PreprocessTemplate):
            prompts = "\n".join((*kept.system.values(), *kept.user.values()))
            unknown = await asyncio.to_thread(unknown_macros, prompts, MACROS)
            said = Text("pre.imported", name=kept.name[self.env.language])
            return [said, *([Text("pre.unknown_macros", names=unknown[:5])] if unknown else [])]
        if found.kind == "preset":
            heading, *lines = await self._preset_report(scene, kept)
            session.kind, session.preset = "", kept.item.id
        else:
            context, name = self.env.settings.prompt.context_tokens, kept.item.name
            read = await asyncio.to_thread(report_on, found, context, count_openings)
            key = "importing.replaced" if kept.previous else "importing.imported"
            kind = Text(f"importing.{found.kind}")
            heading = Text(key, kind=kind, name=name, summary=read.summary)
            lines = [*read.notes, *read.warnings, Text(f"importing.then_{found.kind}", name=name)]
            if kept.item.is_adult and scene.hides_adult:
                lines[-1] = Text("sharing.adult_refused")
            if kept.item.owner and found.kind == "regex":
                lines[-1] = Text("friends.then_regex", name=name)
            if found.kind in PRIVATE_KINDS and not (kept.item.is_shared or kept.item.owner):
                lines.insert(-1, Text(f"sharing.imported_{found.kind}", name=name))
        if kept.namesake and sender.is_in_chat:
            visible = await visibility_in(self.db, scene)
            kept = kept if visible.shows(kept.namesake, sender) else replace(kept, namesake=None)
        if kept.item.owner:  # Only an operator can take an update back.
            remarks = [] if kept.previous else kept.remarks
            return [heading, *remarks, Text("friends.yours"), *lines]
        return [heading, *kept.remarks, *lines]

    async def _import(
        self, request: CommandRequest, sent: ChatFile | None, only: FileKind | None
    ) -> Answer:
        if sent is None and request.message.has_picture and not request.args:
            raise UserError("cards.no_card_in_picture")
        if sent is None and not request.actor.may(Right.STOCK):  # The folder is the owner's.
            raise UserError("friends.send_it")
        if sent is None and (page := asked_page(request)):
            return await self._list_files(request, page)
        file = sent or await self._named(request)
        say = partial(self.outbox.say, request.chat)
        progress = ProgressNotices(say, "importing.zip_progress", LONG_ZIP_FILES)
        return await self.take(
            request.sender, request.scene, request.session, file, progress, only, request.actor
        )

    async def _save_log(self, actor: Actor, name: str, log: ChatLog) -> list[Text]:
        read = report_on_log(log)
        if log.broken and not log.lines:
            raise UserError("files.cut_short", line=log.broken[0])
        say = partial(self.outbox.say, actor.scene.chat)
        progress = ProgressNotices(say, "importing.log_progress", LONG_LOG_MESSAGES)
        save = await self.saves.import_log(actor, name, log.lines, progress)
        saved = Text("importing.saved", name=save.name, turns=save.depth)
        return [*read.warnings, saved, *read.notes]

    async def _take_all(
        self,
        sender: Sender,
        scene: Scene,
        session: SenderSession,
        files: list[ArchivedFile],
        progress: Callable[[int, int], None],
        only: FileKind | None,
        actor: Actor | None,
    ) -> list[Text]:
        """Failures come first. A zip of one file and its read-me gets that file's own answer."""
        outcome, whole = ArchiveOutcome(), []
        is_single = await asyncio.to_thread(holds_one, files)
        session.kind = ""
        for done, file in enumerate(files):
            progress(done, len(files))
            try:
                if not (found := await asyncio.to_thread(file.recognise, only)):
                    outcome.skipped.append(file.path.name)
                elif actor and isinstance(log := found.content, ChatLog):
                    whole = await self._save_log(actor, found.name, log)
                    outcome.kept["chatlog"].append(found.name)
                    outcome.damaged += [found.name] if log.broken else []
                elif is_single:
                    whole = await self.keep(sender, scene, session, found)
                else:
                    # Regex sets for different presets must not all start to run.
                    is_for_chat = sender.is_in_chat and found.kind != "regex"
                    kept = await self.stock.keep(
                        sender, found, scene.chat.id if is_for_chat else ""
                    )
                    outcome.add(found, kept)
            except StorageError:
                raise  # The rest would fail alike.
            except UserError as error:
                outcome.failed.append((file.path.name, error.text))
        said = whole if is_single and whole else outcome.summary(may_share=sender.is_operator)
        return [*outcome.failures(), *said, *outcome.remarks()]

    async def _named(self, request: CommandRequest) -> ChatFile:
        options, files = await self._files(request)
        anywhere = self.chat_port.reads_any_path
        listed = request.session.kind == "file" and numbered(request, "file", options, request.args)
        path = await asyncio.to_thread(find_file, request.args, files, anywhere=anywhere)
        if listed or path is None:
            missing = Text("importing.not_found", name=shortened(request.args))
            path = pick_strictly(request, "file", options, request.args, missing)
        return ChatFile(readable(path.name), await asyncio.to_thread(read_file, path))

    async def _files(
        self, request: CommandRequest
    ) -> tuple[list[ListOption[Path]], dict[str, Path]]:
        """The files to list, and all files. A group is not shown the names of the owner's own."""
        files = await asyncio.to_thread(importable, self.data_dir)
        options = [ListOption(n, n, path) for n, path in files.items() if is_offered(n, path)]
        if request.chat.is_group:
            options = [option for option in options if option.value.is_relative_to(PRESETS)]
        return options, files

    async def _list_files(self, request: CommandRequest, page: int) -> Answer:
        options, _ = await self._files(request)
        how = Text("importing.how_here" if self.chat_port.reads_any_path else "importing.how")
        lines = listing(request, "file", options, page, Text("importing.list"))
        hints = [how, Text("sharing.group_files")] if request.chat.is_group else [how]
        listed = [Text("importing.title"), *lines, Text("importing.pick")] if options else []
        return [*listed, *hints]

    async def _preset_report(self, scene: Scene, kept: StockedFile) -> list[Text]:
        view = await self.assets.view(scene, kept.item)
        context = self.env.settings.prompt.context_tokens
        found = await asyncio.to_thread(
            report, view.compiled, in_group=scene.hides_adult, context_tokens=context
        )
        lines = [*found.notes, *found.warnings]
        key = "presets.reimported" if kept.previous else "presets.imported"
        heading = Text(key, name=view.name, summary=found.summary)
        if kept.outcome:
            lines = [*await outcome_lines(kept.outcome, scene), *found.warnings]
            if view.is_active:  # There is nothing to pick, and a phone has little room.
                return [heading, *lines]
        elif not (kept.previous or kept.item.owner):
            lines += await self._kin_notes(scene, view)
        return [heading, *lines, *_next_step(view)]

    async def _kin_notes(self, scene: Scene, view: PresetView) -> list[Text]:
        """It is called newer or older only where something shows that."""
        if newer := await newer_version(self.db, view.item):
            return [Text("updates.older_import", newer=brief(newer.name))]
        if old := await predecessor(self.db, view.item, scene.choices.preset):
            key = "presets.update_offer" if old.is_older else "updates.kin_offer"
            return [Text(key, old=brief(old.item.name))]
        return []


def _next_step(view: PresetView) -> list[Text]:
    """The first styles are right there, which saves a message before the first turn."""
    if not view.styles:
        return [Text("presets.then_use", name=view.item.name)]
    shown = enumerate(view.styles[:STYLES_SHOWN], 1)
    names = [f"{n} {brief(view.compiled.name_of(style), STYLE_COLUMNS)}" for n, style in shown]
    return [Text("presets.first_styles", names=names), Text("presets.then_pick", n=view.suggestion)]
