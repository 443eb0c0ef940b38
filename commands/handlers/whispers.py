"""Secrets between one player and a group's narrator."""

from dataclasses import dataclass

from ...db import players
from ...db.database import DatabaseReader
from ...errors import UserError
from ...messages import Text
from ...scene.actions.actor import SceneAccess
from ...scene.actions.rights import Right
from ...scene.actions.whispers import WhisperActions
from ...scene.outbox import Answer, Outbox, written
from ...scene.story.scenes import Scene, scenes_knowing
from ...scene.story.turns import Turn, head_of
from ...scene.turn.whispering import as_read
from ..command import CommandRequest, command
from ..lists import ListOption, listing, numbered
from ..words import number_in, shortened


@dataclass(frozen=True)
class _WhichGroup:
    """A secret move that waits for its player to name the group."""

    words: str


@dataclass(frozen=True)
class WhisperCommands:
    """`whisper`."""

    db: DatabaseReader
    access: SceneAccess
    whispers: WhisperActions
    outbox: Outbox

    @command("whisper", "悄悄 悄悄话 密语", Right.PLAY, "whisper.about")
    async def whisper(self, request: CommandRequest) -> Answer:
        if request.chat.is_group:
            raise UserError("whisper.not_here" if request.args else "whisper.in_private")
        shared = [s for s in await scenes_knowing(self.db, request.sender.id) if s.is_shared]
        if not request.args:
            return await self._told(request, shared)
        tables = [
            ListOption(scene.chat.id, scene.chat.name, scene)
            for scene in shared
            if await self.whispers.is_at_table(request.actor, scene)
        ]
        if not tables:
            raise UserError("whisper.no_group")
        if request.message.has_picture:
            raise UserError("whisper.no_pictures")
        if number_in(request.args) is None:
            words, table = request.args, tables[0] if len(tables) == 1 else None
        elif isinstance(request.asked, _WhichGroup):
            words, table = request.asked.words, numbered(request, "table", tables, request.args)
        else:
            raise UserError("whisper.only_a_number")
        if table is None:
            request.session.question = _WhichGroup(words)
            return [*listing(request, "table", tables), Text("whisper.which")]
        # Later, so that nobody holds two chats' locks.
        self.outbox.say_later(request.chat, self._play(request, table.value, words))
        return None

    async def _play(self, request: CommandRequest, scene: Scene, words: str) -> Answer:
        async with self.access.enter(scene, request.sender) as actor:
            said = await self.whispers.whisper(actor, request.message.id, words)
        return [Text("whisper.taken", group=shortened(scene.chat.name)), *filter(None, [said])]

    async def _told(self, request: CommandRequest, scenes: list[Scene]) -> Answer:
        """What the narrator has told the sender, in each group's story as it stands."""
        lines, own = [], request.sender.id
        for scene in scenes:
            if await players.player(self.db, scene.chat.id, own):
                whispers = (await head_of(self.db, scene.id) or Turn()).snapshot.whispers
                told = [each for each in whispers if each.player_id == own and not each.is_move]
                lines += as_read(scene, told)
        return written(lines, request.language) or Text("whisper.none")
