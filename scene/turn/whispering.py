"""Whispers in a turn: what the model is told of them, and how the narrator's reach a player."""

from collections.abc import Sequence
from dataclasses import replace

from ...db.database import DatabaseReader
from ...messages import Text
from ..outbox import Outbox, written
from ..ports import Chat, private_chat_id
from ..reply import escape_markers
from ..story.players import unlabelled
from ..story.scenes import Scene, scene_for
from ..story.state import StateMode
from ..story.turns import Turn, turn_by_id
from ..story.whispers import MAX_WHISPER_CHARS, Whisper, ages

REMEMBERED_CHARS = 2000  # Of earlier whispers, in each prompt.


def whisper_rule(scene: Scene, players: int, mode: StateMode) -> list[Text]:
    """Tells the narrator how to whisper, in a group where its own trailer is read."""
    can_whisper = scene.is_shared and players > 1 and mode in ("inline", "own")
    return [Text("whisper.rule")] if can_whisper else []


def whisper_notes(turn: Turn) -> list[Text]:
    """This turn's whispers, and as many earlier ones as fit, each player's newest first."""
    whispers, room = turn.snapshot.whispers, REMEMBERED_CHARS
    chosen = {whisper for whisper in whispers if whisper.depth == turn.depth}
    for whisper, _ in sorted(ages(whispers).items(), key=lambda aged: aged[1]):
        if whisper not in chosen and (size := len(whisper.text[:MAX_WHISPER_CHARS])) <= room:
            chosen.add(whisper)
            room -= size
    lines = [_note(whisper, turn.depth) for whisper in whispers if whisper in chosen]
    return [Text("whisper.known"), *lines] if lines else []


def _note(whisper: Whisper, depth: int) -> Text:
    if whisper.is_move:
        key = "whisper.does" if whisper.depth == depth else "whisper.did"
    else:
        key = "whisper.was_told" if whisper.player_id else "whisper.went_nowhere"
    text = escape_markers(unlabelled(whisper.text[:MAX_WHISPER_CHARS]))
    return Text(key, name=whisper.name, text=text)


async def newly_told(db: DatabaseReader, turn: Turn) -> list[Whisper]:
    """The narrator's whispers in this turn, less those of the reply that it continues."""
    told = [
        whisper
        for whisper in turn.snapshot.whispers
        if whisper.depth == turn.depth and whisper.player_id and not whisper.is_move
    ]
    sent = (await turn_by_id(db, turn.revises_id)) if told and turn.revises_id else Turn()
    return [whisper for whisper in told if whisper not in sent.snapshot.whispers]


def as_read(scene: Scene, whispers: Sequence[Whisper]) -> list[Text]:
    group = scene.chat.name
    return [Text("whisper.told", group=group, turn=each.depth, text=each.text) for each in whispers]


async def send_whispers(
    db: DatabaseReader, outbox: Outbox, scene: Scene, whispers: Sequence[Whisper]
) -> None:
    """Send each in private. If that fails, the group learns only who has one to fetch."""
    missed = []
    for player_id, name in {each.player_id: each.name for each in whispers}.items():
        chat = Chat(private_chat_id(player_id))
        if known := await scene_for(db, chat, player_id):
            chat = replace(chat, address=known.chat.address)
        own = as_read(scene, [each for each in whispers if each.player_id == player_id])
        if await outbox.deliver(chat, written(own, outbox.env.language)):
            missed.append(name)
    if missed:
        outbox.say(scene.chat, Text("whisper.waits", names=missed))
