"""Who the player is in the story, and the author's note."""

from dataclasses import dataclass

from ...db import players
from ...db.database import DatabaseReader
from ...messages import Text
from ...scene.actions.options import set_note
from ...scene.actions.rights import Right
from ...scene.actions.seats import SeatActions
from ...scene.outbox import Answer
from ..command import CommandRequest, command
from ..words import shortened


@dataclass(frozen=True)
class PersonaCommands:
    """`me` and `note`."""

    db: DatabaseReader
    seats: SeatActions

    @command("me", "我是 我 人设", Right.PLAY, "cast.about_me")
    async def me(self, request: CommandRequest) -> Answer:
        if request.args:
            name, *description = request.args.split(maxsplit=1)
            player = await self.seats.rename(request.actor, name, "".join(description))
            return Text("cast.renamed", name=player.name)
        if not (known := await players.player(self.db, request.chat.id, request.sender.id)):
            return Text("cast.nobody")
        persona = shortened(known.persona, 100) or Text("scene.none")
        return Text("cast.you_are", name=known.name, persona=persona)

    @command("note", "注释 作者注释 备注", Right.SET_UP, "cast.about_note")
    async def note(self, request: CommandRequest) -> Answer:
        if request.args:
            await set_note(request.actor, "" if request.means_none() else request.args)
        if not (note := request.scene.choices.note):
            return Text("cast.no_note")
        return Text("cast.noted" if request.args else "cast.note_is", note=shortened(note, 200))
