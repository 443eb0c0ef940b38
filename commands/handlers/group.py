"""Play together in a group, or alone in one."""

from dataclasses import dataclass

from ...db import players
from ...db.database import DatabaseReader
from ...errors import UserError
from ...messages import Text
from ...scene.actions.actor import Actor, SceneAccess
from ...scene.actions.moves import MoveActions
from ...scene.actions.rights import Right
from ...scene.actions.seats import SeatActions
from ...scene.actions.stories import StoryActions
from ...scene.outbox import Answer, Outbox
from ...scene.ports import private_chat_id
from ...scene.story.choices import SceneChoices
from ...scene.story.merging import copied, lost_texts
from ...scene.story.saved_presets import saved_presets
from ...scene.story.scenes import Scene, all_scenes
from ...unicode import folded
from ..command import CommandRequest, UnusableWords, command
from ..lists import PAGE_LINES, ListOption, listing, pick
from ..words import CONFIRM_WORDS, ending, shortened
from .items import less_confirmation
from .scene import opening_lines

RULES_IN_SIGHT_SECONDS = 600  # A table that is at play need not be told them again.


@dataclass(frozen=True)
class GroupCommands:
    """`join`, `leave`, `go`, `solo`, `admin` and `copy`."""

    db: DatabaseReader
    access: SceneAccess
    moves: MoveActions
    seats: SeatActions
    stories: StoryActions
    outbox: Outbox

    @command("join", "加入", Right.PLAY, "group.about_join", admits=True)
    async def join(self, request: CommandRequest) -> Answer:
        player = await self.seats.join(_in_group(request))
        since = request.actor.env.now().timestamp() - RULES_IN_SIGHT_SECONDS
        others = [s for s in await players.seats(self.db, request.scene.id) if s.player != player]
        if any(seat.joined and seat.active_at > since for seat in others):
            return Text("group.joined_too", name=player.name)
        seconds = round(request.settings.play.round_seconds)
        return Text("group.joined", name=player.name, seconds=seconds)

    @command("leave", "离开 退出", Right.PLAY, "group.about_leave")
    async def leave(self, request: CommandRequest) -> Answer:
        is_solo, keeper = bool(request.scene.solo), request.scene.keeper
        await (self.stories.turn_off if is_solo else self.seats.leave)(_in_group(request))
        if not is_solo and request.scene.keeper not in (keeper, ""):
            return None  # The news of the next keeper says it all.
        return Text("group.solo_ended" if is_solo else "group.left")

    @command("go", "走 推进", Right.PLAY, "group.about_go")
    async def go(self, request: CommandRequest) -> None:
        await self.moves.start_round(request.actor)

    @command("solo", "单人 单独", Right.PLAY, "group.about_solo", admits=True)
    async def solo(self, request: CommandRequest) -> Answer:
        actor, wanted = _in_group(request), request.switch()
        if actor.scene.solo:
            return Text("group.solo_on") if wanted else await self.leave(request)
        if wanted is False:
            return Text("group.solo_ended")
        if (head := await self.seats.go_solo(actor)).depth:
            return [Text("group.solo_on"), Text("group.solo_resumed", ending=ending(head.shown))]
        return [Text("group.solo_on"), *await opening_lines(self.db, actor, head)]

    @command("admin", "管理", Right.LOOK, "group.about_admin")
    async def admin(self, request: CommandRequest) -> Answer:
        actor = _in_group(request)
        if (wanted := request.switch()) is not None:
            await self.seats.limit_starts(actor, wanted)
        return Text("group.admins_only" if actor.scene.admins_only else "group.anyone")

    @command("copy", "复制 套用", Right.CONFIGURE, "group.about_copy")
    async def copy(self, request: CommandRequest) -> Answer:
        """In a group, take the sender's private set-up. In private, give it to a group."""
        if request.chat.is_group:
            if request.args and folded(request.args) not in CONFIRM_WORDS:
                raise UnusableWords
            private_id = private_chat_id(request.sender.id)
            if not (private := await all_scenes(self.db, private_id)):
                raise UserError("group.no_setup")
            setup = private[0].choices
            question = None if request.args else await self._question(request.scene, setup, "")
            return question or await self._copy(request.actor, setup, is_seen=True)
        request, confirmed = less_confirmation(request)
        shared = [scene for scene in await all_scenes(self.db) if scene.is_shared]
        groups = [ListOption(s.chat.id.rpartition(":")[2], s.chat.name, s) for s in shared]
        if not groups:
            raise UserError("group.unknown")
        if not request.args:
            return [*listing(request, "group", groups[:PAGE_LINES]), Text("group.copy_where")]
        target = pick(request, "group", groups, request.args, Text("group.unknown"))
        how = f"{request.args} "
        if not confirmed and (question := await self._question(target, request.scene.choices, how)):
            return question

        async def copy_there() -> Answer:  # Later, so that nobody holds two chats' locks.
            async with self.access.enter(target, request.sender) as actor:
                return await self._copy(actor, request.scene.choices, is_seen=False)

        self.outbox.say_later(request.chat, copy_there())
        return None

    async def _question(self, group: Scene, setup: SceneChoices, how: str) -> Text | None:
        """Asked if copying would drop texts that only the group has."""
        saved = [each.choices for each in await saved_presets(self.db)]
        lost = lost_texts(group.choices, copied(setup, group.choices), *saved)
        name = shortened(group.chat.name)
        return Text("saved.copy_sure", name=name, n=lost, how=how) if lost else None

    async def _copy(self, actor: Actor, setup: SceneChoices, *, is_seen: bool) -> Answer:
        story = await self.stories.copy_setup(actor, setup, is_seen=is_seen)
        lines = [Text("group.copied", name=shortened(actor.scene.chat.name))]
        lines += (await self.stories.assets.load(actor.scene)).problems
        lines += [Text("group.note_stays")] if setup.note else []
        lines += [Text("group.recast", name=story.kept)] if story and story.kept else []
        if not actor.scene.is_on:
            return [*lines, Text("group.then_on")]
        greeting = await opening_lines(self.db, actor, story.first) if story else []
        return [*lines, *(greeting or [Text("group.then_play")])]


def _in_group(request: CommandRequest) -> Actor:
    if not request.chat.is_group:
        raise UserError("group.only")
    return request.actor
