"""`/scene memory`: pin facts, read the summaries, and search the story."""

from ...db import memory
from ...db.memory import MemoryNote
from ...errors import UserError
from ...messages import Text
from ...scene.memory import origin
from ...scene.outbox import Answer
from ..command import Command
from ..lists import listing, numbered, pick
from ..naming import ListOption, number_in
from ..request import CommandRequest, Rank
from ..shortening import shortened

LISTED_CHARS = 60
FOUND_CHARS = 140
FOUND_LINES = 5


async def list_notes(request: CommandRequest) -> Answer:
    if request.words_and_page()[0]:  # A list would look as if the words had been pinned.
        return Text("memory.add_or_search")
    options = await _notes(request)
    if not options:
        return Text("memory.empty")
    pins = sum(option.value.kind == "pin" for option in options)
    return [
        Text("memory.title", pins=pins, summaries=len(options) - pins),
        *listing(request, "memory", options, request.words_and_page()[1], Text("memory.more")),
        Text("memory.list_next"),
    ]


async def add(request: CommandRequest) -> Answer:
    if not request.args:
        raise UserError("memory.add_what")
    await request.services.memory.pin(request.scene.id, await request.free_text())
    request.services.memory.catch_up(request.scene.id, request.payer)
    return Text("memory.added")


async def forget(request: CommandRequest) -> Answer:
    options = await _notes(request)
    missing = Text("memory.not_found")
    if number_in(request.args) is None:
        note = pick(request, "memory", options, request.args, missing)
    elif option := numbered(request, "memory", options, request.args):
        note = option.value
    else:  # Never read as a part of a text: "forget 3" must not delete "owes 30 crowns".
        raise UserError(missing.key)
    await request.services.memory.forget(request.scene.id, note)
    return Text("memory.forgotten", text=shortened(note.text))


async def search(request: CommandRequest) -> Answer:
    if not request.args:
        raise UserError("memory.search_what")
    hits = await request.services.memory.search(request.scene, request.args, strict=False)
    options = [
        ListOption(
            _key(hit.owner_id) if hit.kind in ("pin", "summary") else "",
            hit.text,
            None,
            _line(request, origin(hit), shortened(hit.text, FOUND_CHARS)),
        )
        for hit in hits[:FOUND_LINES]
    ]
    return listing(request, "memory", options) if options else Text("memory.no_hits")


async def _notes(request: CommandRequest) -> list[ListOption[MemoryNote]]:
    db, scene_id = request.services.db, request.scene.id
    pins = await memory.notes(db, scene_id, "pin")
    options = []
    for note in (*reversed(pins), *await memory.notes(db, scene_id, "summary")):
        line = _line(request, origin(note), shortened(note.text, LISTED_CHARS))
        options.append(ListOption(_key(note.id), note.text, note, line))
    return options


def _key(note_id: int) -> str:
    return f"note:{note_id}"


def _line(request: CommandRequest, source: Text, text: str) -> str:
    return f"[{source.render(request.language)}] {text}"


COMMANDS = (
    Command("memory list", ("列表",), Rank.PLAYER, list_notes, "memory.about_list", default=True),
    Command("memory add", ("添加", "记住"), Rank.PLAYER, add, "memory.about_add"),
    Command("memory forget", ("忘记", "删除"), Rank.KEEPER, forget, "memory.about_forget"),
    Command("memory search", ("搜索", "查找"), Rank.PLAYER, search, "memory.about_search"),
)
