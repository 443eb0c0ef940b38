"""`/scene memory`: pin facts, read and correct the summaries, and search the story."""

import re
from dataclasses import dataclass

from ...db import memory
from ...db.database import DatabaseReader
from ...db.memory import MemoryNote
from ...errors import UserError
from ...messages import Text
from ...scene.actions.corrections import CorrectionActions
from ...scene.actions.pins import delete_note, pin_fact
from ...scene.actions.rights import Right
from ...scene.memory.block import origin
from ...scene.memory.memory import StoryMemory
from ...scene.outbox import Answer, Outbox
from ..command import CommandRequest, command
from ..lists import ListOption, listing, numbered, pick
from ..rewording import edited
from ..words import number_in, shortened

LISTED_CHARS = 60
FOUND_CHARS = 140
FOUND_LINES = 5

_NUMBER_FIRST = re.compile(r"(\d*)[\s:：,，]*(.*)", re.DOTALL)


@dataclass(frozen=True)
class MemoryCommands:
    """The `memory` commands."""

    db: DatabaseReader
    story_memory: StoryMemory
    corrections: CorrectionActions
    outbox: Outbox

    @command("memory list", "列表", Right.LOOK, "memory.about_list", default=True)
    async def list_notes(self, request: CommandRequest) -> Answer:
        words, page = request.words_and_page()
        if words:  # A list would look as if the words had been pinned.
            return Text("memory.add_or_search")
        options = await self._notes(request)
        if not options:
            return Text("memory.empty")
        pins = sum(option.value.kind == "pin" for option in options)
        return [
            Text("memory.title", pins=pins, summaries=len(options) - pins),
            *listing(request, "memory", options, page, Text("memory.more")),
            Text("memory.list_next"),
        ]

    @command("memory add", "添加 记住", Right.PIN, "memory.about_add")
    async def add(self, request: CommandRequest) -> Answer:
        if not request.args:
            raise UserError("memory.add_what")
        await pin_fact(request.actor, request.args)
        self.story_memory.catch_up(request.scene.id, request.actor.payer)
        return Text("memory.added")

    @command("memory show", "查看 看", Right.LOOK, "memory.about_show")
    async def show(self, request: CommandRequest) -> Answer:
        note, number, _ = await self._numbered(request)
        return [_line(request, origin(note), note.text), Text(f"memory.mend_{note.kind}", n=number)]

    @command("memory edit", "修改 改 编辑", Right.PIN, "memory.about_edit")
    async def edit(self, request: CommandRequest) -> Answer:
        note, number, typed = await self._numbered(request)
        if not typed:
            return await self.show(request)
        text, said = edited(note.text, typed)
        await self.corrections.edit(request.actor, note, text)
        return [said, Text("memory.see_whole", n=number)]

    @command("memory rewrite", "重写", Right.PIN, "memory.about_rewrite")
    async def rewrite(self, request: CommandRequest) -> Answer:
        note, _, hint = await self._numbered(request)
        asked = await self.corrections.start_rewrite(request.actor, note, hint)

        async def rewritten() -> Answer:
            return [Text("memory.rewritten"), _line(request, origin(note), await asked)]

        self.outbox.say_later(request.chat, rewritten())
        return None

    @command("memory forget", "忘记 删除", Right.UNPIN, "memory.about_forget")
    async def forget(self, request: CommandRequest) -> Answer:
        options = await self._notes(request)
        missing = Text("memory.not_found")
        if number_in(request.args) is None:
            note = pick(request, "memory", options, request.args, missing)
        elif option := numbered(request, "memory", options, request.args):
            note = option.value
        else:  # Never read as a part of a text: "forget 3" must not delete "owes 30 crowns".
            raise UserError(missing.key)
        await delete_note(request.actor, note)
        return Text("memory.forgotten", text=shortened(note.text))

    @command("memory search", "搜索 查找", Right.LOOK, "memory.about_search")
    async def search(self, request: CommandRequest) -> Answer:
        if not request.args:
            raise UserError("memory.search_what")
        hits = await self.story_memory.search(
            request.scene, request.args, payer=request.actor.payer, strict=False
        )
        keys = {option.value.id: option.key for option in await self._notes(request)}
        options = []
        for hit in hits[:FOUND_LINES]:
            key = keys.get(hit.owner_id, "") if hit.kind in ("pin", "summary") else ""
            line = _line(request, origin(hit), shortened(hit.text, FOUND_CHARS))
            options.append(ListOption(key, hit.text, None, line))
        return listing(request, "memory", options) if options else Text("memory.no_hits")

    async def _numbered(self, request: CommandRequest) -> tuple[MemoryNote, str, str]:
        """The note that the first number means, that number, and the words after it."""
        _, number, rest, _ = _NUMBER_FIRST.split(request.args, maxsplit=1)
        if not (option := numbered(request, "memory", await self._notes(request), number)):
            raise UserError("memory.which")
        return option.value, number, rest

    async def _notes(self, request: CommandRequest) -> list[ListOption[MemoryNote]]:
        options = []
        for note in await memory.listed(self.db, request.scene.id):
            line = _line(request, origin(note), shortened(note.text, LISTED_CHARS))
            options.append(ListOption(f"note:{note.first_id}", note.text, note, line))
        return options


def _line(request: CommandRequest, source: Text, text: str) -> str:
    return f"[{source.render(request.language)}] {text}"
