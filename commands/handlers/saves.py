"""Keep, bring back, export and erase stories."""

import asyncio
import re
from dataclasses import dataclass
from datetime import datetime

from ...db import saves
from ...db.database import DatabaseReader
from ...db.saves import Save
from ...db.upkeep import BACKUP_DAYS
from ...errors import UserError
from ...messages import Text
from ...preset_manager.phrases import some_of
from ...scene.actions.rights import Right
from ...scene.actions.saves import SaveActions
from ...scene.outbox import Answer, Outbox
from ...scene.ports import ChatFile
from ...scene.story.assets import AssetLoader
from ...scene.story.logs import log_of
from ...tavern.chatlog import write_chatlog
from ...unicode import folded
from ..command import CommandRequest, UnusableWords, command
from ..lists import ListOption, listing, numbered, pick
from ..words import ALL_WORDS, CONFIRM_WORDS, ending, shortened
from .scene import kept_lines

# A name that starts so was meant as a command.
_VERBS = re.compile(
    r"(?:delete|del|remove|rm|rename|list|load|删|列表)\b|删除|删掉|移除|改名|重命名|读[档取]"
)


@dataclass(frozen=True)
class SaveCommands:
    """`save`, `load`, `saves`, `export` and `forget`."""

    db: DatabaseReader
    assets: AssetLoader
    actions: SaveActions
    outbox: Outbox

    @command("save", "存档 保存", Right.SAVE, "timeline.about_save")
    async def save(self, request: CommandRequest) -> Answer:
        if _VERBS.match(folded(request.args)):
            raise UserError("timeline.name_is_verb", name=shortened(request.args))
        name = " ".join(request.args.split()) or f"{request.actor.env.now():%m%d-%H%M%S}"
        replaced, kept = await self.actions.save(request.actor, name)
        said = Text("timeline.saved_over" if replaced else "timeline.saved", name=name)
        return [said, *([Text("timeline.old_save_kept", name=kept)] if kept else [])]

    @command("load", "读档 读取", Right.SET_UP, "timeline.about_load", admits=True)
    async def load(self, request: CommandRequest) -> Answer:
        if not (word := request.args):
            return await self.list_saves(request)
        options = await self._options(request)
        save = next((option.value for option in options if option.name == word), None)
        is_listed = request.session.kind == "save" and numbered(request, "save", options, word)
        if is_listed or save is None:
            missing = Text("timeline.no_save", name=shortened(word))
            save = pick(request, "save", options, word, missing)
        head, kept = await self.actions.load(request.actor, save)
        assets = await self.assets.load(request.scene)
        said = Text("timeline.loaded", name=save.name, ending=ending(head.shown))
        return [said, *assets.problems, *kept_lines("" if kept == save.name else kept)]

    @command("saves", "存档列表", Right.LOOK, "timeline.about_saves")
    async def list_saves(self, request: CommandRequest) -> Answer:
        options, page = await self._options(request), request.number() or 1
        lines = listing(request, "save", options, page, Text("timeline.saves"))
        return [*lines, Text("timeline.pick_save" if options else "timeline.no_saves")]

    @command("export", "导出", Right.EXPORT, "timeline.about_export")
    async def export(self, request: CommandRequest) -> Answer:
        scene, form, now = request.scene, folded(request.args), request.actor.env.now()
        for_tavern = form in ("jsonl", "tavern", "st", "酒馆")
        if not for_tavern and form not in ("", "text", "txt", "文本"):
            raise UserError("timeline.export_how")
        setup = (await self.assets.load(scene)).setup
        stored = for_tavern and request.sender.is_operator  # It has what players never read.
        log = await log_of(self.db, scene, setup, now.tzinfo, stored=stored)
        if not log:
            raise UserError("timeline.nothing_yet")
        if for_tavern:
            text = await asyncio.to_thread(write_chatlog, log, setup.user, setup.card.name, now)
        else:
            text = "\n\n".join(f"【{line.name}】\n{line.content}" for line in log) + "\n"
        name = f"story{scene.id}-{now:%Y%m%d-%H%M%S}.{'jsonl' if for_tavern else 'txt'}"
        said = await self.outbox.hand_over(request.chat, ChatFile(name, text.encode()))
        return said if for_tavern else [said, Text("timeline.also_jsonl")]

    @command("forget", "清除 忘掉", Right.ERASE, "timeline.about_forget")
    async def forget(self, request: CommandRequest) -> Answer:
        words = set(folded(request.args).split())
        if words - {*CONFIRM_WORDS, *ALL_WORDS}:
            raise UnusableWords
        solo_too = not words.isdisjoint(ALL_WORDS)
        found = await self.actions.to_erase(request.actor, solo_too=solo_too)
        question = ("forget", [scene.id for scene in found.scenes])
        if not words.isdisjoint(CONFIRM_WORDS) and request.asked == question:
            await self.actions.erase(request.actor, solo_too=solo_too)
            return [Text("timeline.forgotten"), Text("timeline.what_remains", days=BACKUP_DAYS)]
        request.session.question = question
        solo = sum(bool(scene.solo) for scene in found.scenes) if solo_too else 0
        lines = [Text("timeline.forget_sure"), Text("timeline.erases_stories", n=found.stories)]
        lines += [Text("timeline.erases_solo", n=solo)] if solo else []
        lines += [Text("timeline.erases_pins", n=found.pins)] if found.pins else []
        for key, names in (("saves", found.saves), ("players", found.players)):
            lines += [Text(f"timeline.erases_{key}", names=some_of(names, 3))] if names else []
        return [*lines, Text("timeline.forget_all_how" if solo_too else "timeline.forget_how")]

    async def _options(self, request: CommandRequest) -> list[ListOption[Save]]:
        options, zone = [], request.actor.env.now().tzinfo
        for found in await saves.newest_first(self.db, request.scene.id):
            when = datetime.fromtimestamp(found.at, zone).strftime("%m-%d %H:%M")
            line = Text("timeline.save_line", name=found.name, turns=found.depth, when=when)
            options.append(ListOption(found.name, found.name, found, line.render(request.language)))
        return options
