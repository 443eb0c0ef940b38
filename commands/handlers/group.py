"""Play together in a group, or alone in one."""

from ...db import chats, players, posts
from ...errors import UserError
from ...messages import Text
from ...scene.actions.moves import seat
from ...scene.outbox import Answer
from ...scene.story.scenes import all_scenes
from ...scene.turn.plan import job_for
from ...scene.turn.render import render_turn
from ..access import may_start, require_on
from ..command import Command
from ..request import CommandRequest, Rank
from ..shortening import ending
from .scene import switch_on, turn_off


def _require_group(request: CommandRequest) -> None:
    if not request.scene.is_group:
        raise UserError("group.only")


async def join(request: CommandRequest) -> Answer:
    _require_group(request)
    require_on(request)
    if request.scene.solo:
        raise UserError("group.in_solo")
    player = await seat(request.services, request.scene, request.sender, join=True)
    seconds = round(request.services.settings.play.round_seconds)
    return Text("group.joined", name=player.name, seconds=seconds)


async def leave(request: CommandRequest) -> Answer:
    services, scene = request.services, request.scene
    _require_group(request)
    if scene.solo:
        return await turn_off(request)
    async with services.db.transaction() as tx:
        await players.leave(tx, scene.id, request.sender.id)
    services.director.stir(request.chat, scene)
    return Text("group.left")


async def go(request: CommandRequest) -> Answer:
    services, scene = request.services, request.scene
    require_on(request)
    waiting = await posts.waiting(services.db, scene.id)
    if not waiting:
        raise UserError("group.nobody_posted")
    seats = await players.seats(services.db, scene.id)
    if request.rank < Rank.KEEPER and all(s.player.id != request.sender.id for s in seats):
        raise UserError("group.onlooker")
    services.director.start(request.chat, scene, job_for(scene, waiting))
    return None


async def solo(request: CommandRequest) -> Answer:
    services, shared, player_id = request.services, request.scene, request.sender.id
    _require_group(request)
    wanted = request.switch()
    if shared.solo:
        return Text("group.solo_on") if wanted else await turn_off(request)
    if wanted is False:
        return Text("group.solo_ended")
    if not await may_start(services, shared, request.message):
        raise UserError("command.needs_admin")
    async with services.db.transaction() as tx:
        choices = shared.choices.but(adult=False).as_stored()
        await chats.add_scene(tx, shared.chat_id, player_id, choices)
        await players.leave(tx, shared.id, player_id)
    services.director.stir(request.chat, shared)
    scenes = await all_scenes(services.db, shared.chat_id)
    request.scene = next(scene for scene in scenes if scene.solo == player_id)
    head = await switch_on(request)
    if head.depth:
        return [Text("group.solo_on"), Text("group.solo_resumed", ending=ending(head.shown))]
    greeting = ["", await render_turn(services, request.scene, head)] if head.shown else []
    return [Text("group.solo_on"), *greeting]


async def admin(request: CommandRequest) -> Answer:
    _require_group(request)
    wanted = request.switch()
    if wanted is not None:
        if not await request.services.host.is_group_admin(request.chat, request.sender):
            request.require(Rank.OPERATOR)
        async with request.services.db.transaction() as tx:
            await chats.set_admins_only(tx, request.chat.id, wanted)
    limited = request.scene.admins_only if wanted is None else wanted
    return Text("group.admins_only" if limited else "group.anyone")


COMMANDS = (
    Command("join", ("加入",), Rank.PLAYER, join, "group.about_join"),
    Command("leave", ("离开", "退出"), Rank.PLAYER, leave, "group.about_leave"),
    Command("go", ("走", "推进"), Rank.PLAYER, go, "group.about_go"),
    Command("solo", ("单人", "单独"), Rank.PLAYER, solo, "group.about_solo"),
    Command("admin", ("管理",), Rank.PLAYER, admin, "group.about_admin"),
)
