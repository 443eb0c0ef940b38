"""`/scene copy`: bring a set-up that was made in private into a group."""

from ...errors import UserError
from ...messages import Text
from ...scene.outbox import Answer
from ...scene.story.scenes import Scene, all_scenes, choose
from ...scene.story.timeline import begin, greetings_of
from ...scene.story.turns import head_of
from ...scene.turn.render import render_turn
from ..command import Command
from ..lists import PAGE_LINES, listing, pick
from ..naming import ListOption
from ..request import CommandRequest, Rank
from ..shortening import shortened


async def copy(request: CommandRequest) -> Answer:
    """In a group, take the sender's private set-up. In private, give it to a group."""
    scenes = await all_scenes(request.services.db)
    if request.scene.is_group:
        platform, _, number = request.sender.id.partition(":")
        private = [s for s in scenes if s.chat_id == f"{platform}:private:{number}"]
        if not private:
            raise UserError("group.no_setup")
        return await _copy(request, private[0], request.scene)
    groups = [
        ListOption(s.chat_id.rpartition(":")[2], s.chat_name, s) for s in scenes if s.is_shared
    ]
    if not groups:
        raise UserError("group.unknown")
    if not request.args:
        return [*listing(request, "group", groups[:PAGE_LINES]), Text("group.copy_where")]
    target = pick(request, "group", groups, request.args, Text("group.unknown"))
    return await _copy(request, request.scene, target)


async def _copy(request: CommandRequest, source: Scene, target: Scene) -> Answer:
    """Another card starts another story, as with `card use`."""
    services, name = request.services, shortened(target.chat_name)
    is_recast = source.choices.card != target.choices.card
    restarts = is_recast and await head_of(services.db, target.id) is not None
    if restarts and target.is_on and not request.scene.is_group:
        raise UserError("group.copy_there", name=name)  # Its players would not be told.
    # A group keeps its own say on adult entries, and its own length.
    copied = source.choices.but(adult=target.choices.adult, length=target.choices.length)
    target = await choose(services.db, target, copied)
    lines = [Text("group.copied", name=name)]
    if restarts:
        root, kept = await begin(services, target, await greetings_of(services, target))
        lines += [Text("group.recast", name=kept)] if kept else []
        if target.is_on and root.shown:
            return [*lines, "", await render_turn(services, target, root)]
    return [*lines, Text("group.then_play" if target.is_on else "group.then_on")]


COMMANDS = (Command("copy", ("复制", "套用"), Rank.OPERATOR, copy, "group.about_copy"),)
