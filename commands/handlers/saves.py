"""Keep, bring back, export and erase stories."""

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
from ...scene.story.assets import AssetLoader
from ...scene.story.export import ExportForm, story_file
from ...unicode import folded
from ..command import CommandRequest, UnusableWords, command
from ..lists import ListOption, listing, numbered, pick
from ..words import ALL_WORDS, CONFIRM_WORDS, ending, shortened, unquoted
from .scene import kept_lines

# A name that starts so was meant as a command.
_VERBS = re.compile(
    r"(?:delete|del|remove|rm|rename|list|load|删|列表)\b|删除|删掉|移除|改名|重命名|读[档取]"
)
_FORMS: dict[str, ExportForm] = {
    **dict.fromkeys(("", "text", "txt", "文本"), "txt"),
    **dict.fromkeys(("html", "网页"), "html"),
    **dict.fromkeys(("jsonl", "tavern", "st", "酒馆"), "jsonl"),
}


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

    @command("save delete", "删除 删 del rm remove", Right.SAVE, "timeline.about_delete_save")
    async def delete(self, request: CommandRequest) -> Answer:
        """By its whole name, or by its number in a list that was shown: never by a guess."""
        options, word = await self._options(request), request.args
        if not word:
            raise UnusableWords
        named = next((option for option in options if option.name in (word, unquoted(word))), None)
        listed = (
            numbered(request, "save", options, word) if request.session.kind == "save" else None
        )
        if listed and named and listed != named:
            raise UserError("timeline.which_save", word=word, name=listed.name)
        if not (option := listed or named):
            raise UserError("timeline.no_save", name=shortened(word))
        await self.actions.delete(request.actor, option.value)
        return Text("timeline.save_deleted", name=option.name)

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
        return [said, *assets.problems, *(line for name in kept for line in kept_lines(name))]

    @command("saves", "存档列表", Right.LOOK, "timeline.about_saves")
    async def list_saves(self, request: CommandRequest) -> Answer:
        options, page = await self._options(request), request.number() or 1
        lines = listing(request, "save", options, page, Text("timeline.saves"))
        return [*lines, Text("timeline.pick_save" if options else "timeline.no_saves")]

    @command("export", "导出", Right.EXPORT, "timeline.about_export")
    async def export(self, request: CommandRequest) -> Answer:
        if not (form := _FORMS.get(folded(request.args))):
            raise UserError("timeline.export_how")
        scene, now = request.scene, request.actor.env.now()
        stored = form == "jsonl" and request.sender.is_operator  # It has what players never read.
        file = await story_file(self.db, scene, self.assets, form, now, stored=stored)
        said = await self.outbox.hand_over(request.chat, file)
        return [said, Text("timeline.other_forms")] if form == "txt" else said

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
