"""Turn a scene on and off, start a new story, and see where things stand."""

from dataclasses import replace

from ...db import chats, players, posts
from ...messages import Text
from ...preset_manager.labels import brief
from ...preset_manager.selection import styles_on
from ...scene.actions.moves import seat
from ...scene.outbox import Answer
from ...scene.story.assets import cast_of
from ...scene.story.timeline import begin, greetings_of
from ...scene.story.turns import Turn, head_of
from ...scene.turn.plan import TurnJob
from ...scene.turn.render import render_turn
from ..access import require_on
from ..command import Command
from ..request import CommandRequest, Rank
from ..shortening import ending, shortened

ABSENT_SECONDS = 12 * 3600  # A new story leaves out whoever has neither joined nor played since.


async def turn_on(request: CommandRequest) -> Answer:
    services, scene = request.services, request.scene
    how = Text("scene.how_group" if scene.is_shared else "scene.how")
    if scene.is_on:
        return Text("scene.already_on", how=how)
    request.require(Rank.KEEPER)
    head = await switch_on(request)
    if head.depth:
        return Text("scene.resumed", turns=head.depth, ending=ending(head.shown), how=how)
    greeting = await render_turn(services, request.scene, head) if head.shown else ""
    return [Text("scene.started", how=how), *(["", greeting] if greeting else [])]


async def switch_on(request: CommandRequest) -> Turn:
    """Returns the last turn of the story, which is begun if there is none."""
    services, scene = request.services, request.scene
    await seat(services, scene, request.sender, join=bool(scene.solo))
    head = await head_of(services.db, scene.id)
    if head is None:
        head, _ = await begin(services, scene, await greetings_of(services, scene))
    async with services.db.transaction() as tx:
        await chats.turn_on(tx, scene.chat_id, scene.solo, request.sender.id)
    request.scene = replace(scene, is_on=True)
    return head


async def turn_off(request: CommandRequest) -> Answer:
    services, scene = request.services, request.scene
    require_on(request)
    await services.director.overtake(scene, "failed")
    async with services.db.transaction() as tx:
        await chats.turn_off(tx, scene.id)
        await players.unjoin_all(tx, scene.id)
    return Text("group.solo_ended" if scene.solo else "scene.ended")


async def new_story(request: CommandRequest) -> Answer:
    services, scene, wish = request.services, request.scene, await request.free_text()
    await seat(services, scene, request.sender)
    async with services.db.transaction() as tx:
        await players.unseat_absent(tx, scene.id, services.now().timestamp() - ABSENT_SECONDS)
    takes = [] if wish or scene.choices.schedule else await greetings_of(services, scene)
    cue = Text("narrator.open_with", wish=wish) if wish else Text("narrator.open")
    root, kept = await begin(services, scene, takes or [Turn(cue=cue.render(request.language))])
    await switch_on(request)
    said = [Text("timeline.kept", name=kept)] if kept else []
    if takes:
        return [Text("scene.new"), *said, "", await render_turn(services, scene, root)]
    services.director.start(request.chat, scene, TurnJob(request.payer))
    return said


async def status(request: CommandRequest) -> Answer:
    services, scene = request.services, request.scene
    cast = await cast_of(services, scene)
    setup, head = cast.setup, await head_of(services.db, scene.id) or Turn()
    on = styles_on(setup.preset, setup.selection, setup.layout)
    styles = [brief(setup.preset.name_of(style)) for style in on]
    lines = [
        Text("scene.status_on" if scene.is_on else "scene.status_off", turns=head.depth),
        Text("scene.status_preset", name=shortened(cast.preset.name), layout=setup.layout),
        Text("scene.status_style", names=styles or Text("scene.none")),
        Text("scene.status_character", name=shortened(setup.card.name)),
    ]
    if cast.lorebooks:
        names = [shortened(book.name, 16) for book in cast.lorebooks[:5]]
        lines.append(Text("scene.status_lore", names=names))
    if scene.is_group and cast.players:
        lines.append(Text("scene.status_players", names=setup.user))
    if head.details.model:
        lines.append(Text("scene.status_model", name=head.details.model))
    return [*lines, await _next_step(request)]


async def _next_step(request: CommandRequest) -> Text:
    services, scene = request.services, request.scene
    if not scene.is_on:
        return Text("scene.next_on")
    if services.director.is_writing(scene):
        return Text("scene.next_writing")
    unanswered = await posts.unanswered(services.db, scene.id)
    waiting = [post for post in unanswered if post.status == "waiting"]
    if waiting and (awaited := await services.director.awaited(scene, waiting)):
        return Text("scene.next_round", names=[player.name for player in awaited])
    if unanswered:
        return Text("scene.next_retry")
    return Text("scene.how_group" if scene.is_shared else "scene.how")


COMMANDS = (
    Command("on", ("开", "开始", "开启", "start"), Rank.PLAYER, turn_on, "scene.about_on"),
    Command("off", ("关", "关闭", "结束", "stop"), Rank.KEEPER, turn_off, "scene.about_off"),
    Command("new", ("新故事", "新", "重开", "init"), Rank.KEEPER, new_story, "scene.about_new"),
    Command("status", ("状态",), Rank.PLAYER, status, "scene.about_status"),
)
