"""Take back, write again or change the story's last turn."""

import asyncio
import secrets
from collections.abc import Sequence

from ...db import posts, tool_uses, turns
from ...db.posts import Post
from ...errors import UserError
from ...messages import Text
from ...preset_manager.draft import store_reply
from ...scene.actions.timeline import last_turn, revise, step_to
from ...scene.answer_html import panel_sheet
from ...scene.outbox import Answer, PictureAnswer
from ...scene.reply import clean
from ...scene.story.assets import cast_of
from ...scene.story.turns import Turn
from ...scene.turn.plan import TurnJob, job_for
from ...scene.turn.render import render_turn
from ...tavern.chance import Chance
from ..access import require_on, require_part_in
from ..command import Command
from ..naming import number_in
from ..request import CommandRequest, Rank
from ..shortening import ending


async def retry(request: CommandRequest) -> Answer:
    services, scene, hint = request.services, request.scene, await request.free_text()
    require_on(request)
    services.director.require_idle(scene)
    head = await last_turn(services, scene)
    acted = set(await tool_uses.of_scene(services.db, scene.id))
    if unanswered := await _unanswered(request, head):
        await _require_no_open_round(request, unanswered)
        job = job_for(scene, unanswered, hint)
    else:
        if not (head.depth or head.cue):
            raise UserError("timeline.greeting" if head.reply else "timeline.nothing_yet")
        await require_part_in(request, head)
        acted.update(head.details.outside_tools)
        job = TurnJob(request.payer, hint=hint)
    question = f"retry {head.id}"
    if acted and request.recent.confirming != question:
        request.recent.confirming = question
        return Text("timeline.repeats_tools", tools=sorted(acted))
    services.director.start(request.chat, scene, job)
    return None


async def _require_no_open_round(request: CommandRequest, unanswered: list[Post]) -> None:
    """Whoever asks for a retry then means the last reply, not to cut the others off."""
    is_new = all(post.status == "waiting" for post in unanswered)
    if is_new and (awaited := await request.services.director.awaited(request.scene, unanswered)):
        raise UserError("timeline.round_open", names=[player.name for player in awaited])


async def swipe(request: CommandRequest) -> Answer:
    services, scene = request.services, request.scene
    head = await _own_reply(request)
    takes = await turns.takes(services.db, head.move_id)
    if len(takes) == 1 and not request.args:
        raise UserError("timeline.one_take")
    number = number_in(request.args) if request.args else (head.take or 0) % len(takes) + 1
    if number is None or not 1 <= number <= len(takes):
        raise UserError("timeline.no_take", count=len(takes))
    turn = await step_to(services, scene, takes[number - 1])
    label = Text("timeline.take", number=number, count=len(takes))
    return [label, await render_turn(services, scene, turn)]


async def undo(request: CommandRequest) -> Answer:
    services, scene = request.services, request.scene
    require_on(request)
    head = await last_turn(services, scene)
    unanswered = await _unanswered(request, head)
    if unanswered or services.director.is_writing(scene):
        return await _withdraw(request, head, unanswered)
    await require_part_in(request, head)
    previous = head.revises_id or head.parent_id
    if previous is None:
        raise UserError("timeline.at_start")
    turn = await step_to(services, scene, previous)
    key = "timeline.reverted" if head.revises_id else "timeline.undone"
    said = Text(key, ending=ending(turn.shown)) if turn.shown else Text("timeline.undone_all")
    earlier = len(turn.details.outside_tools) if head.revises_id else 0
    return [said, *_still_done(head.details.outside_tools[earlier:])]


def _still_done(tools: Sequence[str]) -> list[Text]:
    return [Text("timeline.tools_stay", tools=sorted(set(tools)))] if tools else []


async def _withdraw(request: CommandRequest, head: Turn, unanswered: list[Post]) -> Answer:
    """Take back the move that has no answer yet. In a round, the other players' posts stay."""
    services, scene = request.services, request.scene
    if not unanswered:
        if request.rank < Rank.KEEPER and await posts.unanswered(services.db, scene.id):
            raise UserError("timeline.not_yours")
        await require_part_in(request, head)
    own = [post for post in unanswered if post.player_id == request.sender.id]
    await services.director.overtake(scene, only=own or unanswered)
    services.director.stir(request.chat, scene)
    acted = await tool_uses.of_scene(services.db, scene.id)
    return [Text("timeline.withdrawn"), *_still_done(acted)]


async def edit(request: CommandRequest) -> Answer:
    services, scene, text = request.services, request.scene, await request.free_text()
    head = await _own_reply(request)
    if not text:
        raise UserError("timeline.edit_what")
    setup, chance = (await cast_of(services, scene)).setup, Chance.seeded(secrets.randbits(32))
    stored, displayed = await asyncio.to_thread(store_reply, setup, text, services.now(), chance)
    shown = (await asyncio.to_thread(clean, displayed, text)).text or text
    await revise(services, scene, head.revised(reply=stored.strip() or text, shown=shown))
    return Text("timeline.edited")


async def go_on(request: CommandRequest) -> Answer:
    await _own_reply(request)
    job = TurnJob(request.payer, hint=await request.free_text(), continues=True)
    request.services.director.start(request.chat, request.scene, job)
    return None


async def last(request: CommandRequest) -> Answer:
    head = await last_turn(request.services, request.scene)
    if not head.shown:
        raise UserError("timeline.nothing_yet")
    return await render_turn(request.services, request.scene, head)


async def more(request: CommandRequest) -> Answer:
    panels = (await last_turn(request.services, request.scene)).details.panels
    if not panels:
        raise UserError("timeline.no_panels")
    text = "\n\n".join(f"【{p.title}】\n{p.text}" if p.title else p.text for p in panels)
    if request.args or not any(panel.html for panel in panels):
        return text
    return PictureAnswer(panel_sheet(panels, request.language), text)


async def _own_reply(request: CommandRequest) -> Turn:
    require_on(request)
    head = await last_turn(request.services, request.scene)
    if not head.reply:
        raise UserError("timeline.nothing_yet")
    await require_part_in(request, head)
    return head


async def _unanswered(request: CommandRequest, head: Turn) -> list[Post]:
    """The posts that `retry` and `undo` are about, if any come before the last turn does."""
    found = await posts.unanswered(request.services.db, request.scene.id)
    current = [
        post
        for post in found
        if post.status == "waiting" or post.at >= head.at or post.player_id == request.sender.id
    ]
    is_in = any(post.player_id == request.sender.id for post in current)
    return current if is_in or request.rank >= Rank.KEEPER else []


COMMANDS = (
    Command("retry", ("重试", "重写", "重来"), Rank.PLAYER, retry, "timeline.about_retry"),
    Command("swipe", ("切换", "换"), Rank.PLAYER, swipe, "timeline.about_swipe"),
    Command("undo", ("撤回", "撤销"), Rank.PLAYER, undo, "timeline.about_undo"),
    Command("edit", ("修改", "改"), Rank.PLAYER, edit, "timeline.about_edit"),
    Command("continue", ("继续", "续写"), Rank.PLAYER, go_on, "timeline.about_continue"),
    Command("last", ("上一条", "重发"), Rank.PLAYER, last, "timeline.about_last"),
    Command("more", ("更多",), Rank.PLAYER, more, "timeline.about_more"),
)
