"""Keep, bring back, export and erase stories."""

import asyncio
from datetime import datetime

from ...db import chats, players, saves
from ...errors import UserError
from ...messages import Text
from ...scene.actions.timeline import last_turn
from ...scene.outbox import Answer
from ...scene.ports import ChatFile
from ...scene.story.assets import cast_of
from ...scene.story.logs import log_of
from ...scene.story.scenes import all_scenes
from ...scene.story.timeline import go_to
from ...tavern.chatlog import write_chatlog
from ...unicode import folded
from ..command import Command
from ..exporting import hand_over
from ..lists import listing, numbered, pick
from ..naming import ListOption
from ..request import CommandRequest, Rank
from ..shortening import ending, shortened
from .scene import switch_on

MAX_SAVE_NAME = 30
MAX_SAVES = 500


async def save(request: CommandRequest) -> Answer:
    services, scene = request.services, request.scene
    head = await last_turn(services, scene)
    name = shortened(request.args, MAX_SAVE_NAME) or services.now().strftime("%m%d-%H%M%S")
    known = {option.name: option.value for option in await _options(request)}
    if name in known and known[name].turn_id != head.id and request.rank < Rank.KEEPER:
        raise UserError("timeline.name_taken", name=name)
    if name not in known and len(known) >= MAX_SAVES:
        raise UserError("timeline.too_many_saves", limit=MAX_SAVES)
    async with services.db.transaction() as tx:
        await saves.put(tx, scene.id, name, head.id, services.now().timestamp())
    return Text("timeline.saved_over" if name in known else "timeline.saved", name=name)


async def load(request: CommandRequest) -> Answer:
    if not request.args:
        return await list_saves(request)
    options = await _options(request)
    named = [option.value for option in options if option.name == request.args]
    missing = Text("timeline.no_save", name=shortened(request.args))
    is_listed = request.recent.kind == "save" and numbered(request, "save", options, request.args)
    chosen = (
        named[0]
        if named and not is_listed
        else pick(request, "save", options, request.args, missing)
    )
    kept = await go_to(request.services, request.scene, chosen.turn_id)
    head = await switch_on(request)
    if head.details.card is not None:
        await request.choose(request.scene.choices.but(card=head.details.card or None))
    request.services.memory.catch_up(request.scene.id, request.payer)
    said = Text("timeline.loaded", name=chosen.name, ending=ending(head.shown))
    return [said, *([Text("timeline.kept", name=kept)] if kept not in ("", chosen.name) else [])]


async def list_saves(request: CommandRequest) -> Answer:
    options = await _options(request)
    if not options:
        return Text("timeline.no_saves")
    lines = listing(request, "save", options, request.words_and_page()[1], Text("timeline.saves"))
    return [*lines, Text("timeline.pick_save")]


async def _options(request: CommandRequest) -> list[ListOption[saves.Save]]:
    options, zone = [], request.services.now().tzinfo
    for found in await saves.newest_first(request.services.db, request.scene.id):
        when = datetime.fromtimestamp(found.at, zone).strftime("%m-%d %H:%M")
        line = Text("timeline.save_line", name=found.name, turns=found.depth, when=when)
        options.append(ListOption(found.name, found.name, found, line.render(request.language)))
    return options


async def export(request: CommandRequest) -> Answer:
    services, scene, form = request.services, request.scene, folded(request.args)
    for_tavern = form in ("jsonl", "tavern", "st", "酒馆")
    if not for_tavern and form not in ("", "text", "txt", "文本"):
        raise UserError("timeline.export_how")
    setup = (await cast_of(services, scene)).setup
    log = await log_of(services, scene, setup.card.name, stored=for_tavern)
    if not log:
        raise UserError("timeline.nothing_yet")
    if for_tavern:
        text = await asyncio.to_thread(
            write_chatlog, log, setup.user, setup.card.name, services.now()
        )
    else:
        text = "\n\n".join(f"【{line.name}】\n{line.content}" for line in log) + "\n"
    name = f"story{scene.id}-{services.now():%Y%m%d-%H%M%S}.{'jsonl' if for_tavern else 'txt'}"
    said = await hand_over(request, ChatFile(name, text.encode()))
    return said if for_tavern else [said, Text("timeline.also_jsonl")]


async def forget(request: CommandRequest) -> Answer:
    services, scene = request.services, request.scene
    if scene.is_shared and not scene.is_on and scene.keeper != request.sender.id:
        request.require(Rank.OPERATOR)  # While none is on, any member counts as the keeper.
    confirmed = folded(request.args) in ("确认", "confirm", "yes")
    if not confirmed or request.recent.confirming != "forget":
        request.recent.confirming = "forget"
        return Text("timeline.forget_sure")
    everything = not scene.is_group or (scene.is_shared and request.rank == Rank.OPERATOR)
    erased = await all_scenes(services.db, scene.chat_id) if everything else [scene]
    for each in erased:
        await services.director.overtake(each)
    async with services.db.transaction() as tx:
        for each in erased:
            choices = each.choices.but(note="").as_stored()
            await chats.erase_scene(tx, each.id)
            await chats.add_scene(tx, each.chat_id, each.solo, choices)
        await players.erase_unseated(tx, scene.chat_id)
    await services.db.shred()
    for each in erased:
        for path in (services.data_dir / "exports").glob(f"scene-story{each.id}-*"):
            path.unlink()
    return Text("timeline.forgotten")


COMMANDS = (
    Command("save", ("存档", "保存"), Rank.PLAYER, save, "timeline.about_save"),
    Command("load", ("读档", "读取"), Rank.KEEPER, load, "timeline.about_load"),
    Command("saves", ("存档列表",), Rank.PLAYER, list_saves, "timeline.about_saves"),
    Command("export", ("导出",), Rank.KEEPER, export, "timeline.about_export"),
    Command("forget", ("清除", "忘掉"), Rank.KEEPER, forget, "timeline.about_forget"),
)
