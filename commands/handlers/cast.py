"""Who the player is in the story, and the author's note."""

from ...db import players
from ...db.players import Player
from ...errors import UserError
from ...messages import Text
from ...scene.outbox import Answer
from ...scene.story.assets import cast_of
from ...scene.story.players import MAX_NAME, MAX_PERSONA, plain_name, unlabelled
from ...scene.story.timeline import greet_again
from ..command import Command
from ..request import CommandRequest, Rank
from ..shortening import shortened


async def me(request: CommandRequest) -> Answer:
    db, chat_id, player_id = request.services.db, request.chat.id, request.sender.id
    known = await players.player(db, chat_id, player_id)
    if not request.args:
        if known is None:
            return Text("cast.nobody")
        persona = shortened(known.persona, 100) or Text("scene.none")
        return Text("cast.you_are", name=known.name, persona=persona)
    word, *description = (await request.free_text()).split(maxsplit=1)
    name, persona = plain_name(word), unlabelled("".join(description))
    if not name or len(word) > MAX_NAME:
        raise UserError("cast.bad_name", limit=MAX_NAME)
    if len(persona) > MAX_PERSONA:
        raise UserError("scene.too_long", limit=MAX_PERSONA)
    character = (await cast_of(request.services, request.scene)).setup.card.name
    if name in {character, *await players.names_of_others(db, chat_id, player_id)}:
        raise UserError("cast.name_taken", name=name)
    async with db.transaction() as tx:
        await players.put(tx, chat_id, Player(player_id, name, persona))
    if known is None or known.name != name:
        await greet_again(request.services, request.scene)
    return Text("cast.renamed", name=name)


async def note(request: CommandRequest) -> Answer:
    choices = request.scene.choices
    if not request.args:
        return (
            Text("cast.note_is", note=shortened(choices.note, 200))
            if choices.note
            else Text("cast.no_note")
        )
    text = "" if request.means_none() else await request.free_text()
    await request.choose(choices.but(note=text))
    return Text("cast.noted" if text else "cast.no_note")


COMMANDS = (
    Command("me", ("我是", "我", "人设"), Rank.PLAYER, me, "cast.about_me"),
    Command("note", ("注释", "作者注释", "备注"), Rank.KEEPER, note, "cast.about_note"),
)
