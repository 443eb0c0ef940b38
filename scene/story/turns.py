"""A turn, and how one is read and added."""

import asyncio
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import Any, Self

from pydantic import ConfigDict, TypeAdapter, with_config

from ...db import stories, turns
from ...db.database import DatabaseReader, Transaction
from ...errors import UserError
from ...preset_manager.inputs import CardVariables, HistoryLine
from ..reply import SidePanel
from .state import StoryState
from .whispers import Whisper


@dataclass(frozen=True)
class CutReply:
    """A reply that ended at the limit, and its turn without it. `continue` reads it anew."""

    text: str  # As the model wrote it, with any unfinished trailer.
    reply: str = ""
    shown: str = ""
    panels: tuple[SidePanel, ...] = ()
    variables: Mapping[str, str | None] = field(default_factory=dict)  # Those that it changed.
    card_variables: CardVariables = field(default_factory=CardVariables)


@with_config(ConfigDict(extra="forbid"))
@dataclass(frozen=True)
class TurnSnapshot:
    """All that a turn left behind besides its text. Stored as JSON: never rename a field."""

    state: StoryState = field(default_factory=StoryState)
    variables: Mapping[str, str] = field(default_factory=dict)
    global_variables: Mapping[str, str] = field(default_factory=dict)
    card_variables: CardVariables = field(default_factory=CardVariables)
    digest: str = ""  # Of the choices under which the variables were set.
    # These two name a macro variable as `.local` or `$global`.
    story_variables: tuple[str, ...] = ()  # Set by the story's text, so they outlast a preset.
    overwritten: Mapping[str, str | None] = field(default_factory=dict)  # By this turn's text.
    timers: Mapping[str, Any] = field(default_factory=dict)
    seed: str = ""  # The story's, by which `{{pick}}` keeps its choice.
    cards: tuple[int, ...] | None = None  # The items that it was played with; None if not known.
    panels: tuple[SidePanel, ...] = ()
    rolls: tuple[str, ...] = ()
    last_roll: int = 0  # The id of the last player's roll that it was told of.
    outside_tools: tuple[str, ...] = ()
    model: str = ""
    style: str = ""  # The name of the one that the model wrote it in.
    continues_id: int | None = None  # The turn whose text `continue` made longer into this one's.
    cut: CutReply | None = None
    whispers: tuple[Whisper, ...] = ()  # The story's latest, up to this turn. Never for a group.


@dataclass(frozen=True)
class Turn:
    """A move and one answer to it. The ids are 0 until they are stored."""

    move_id: int = 0
    parent_id: int | None = None
    depth: int = 0
    input: str = ""
    cue: str = ""
    preprocessed: str | None = None

    id: int = 0
    take: int | None = None
    revises_id: int | None = None
    lines: int = 0
    reply: str = ""
    shown: str = ""
    window_start: int = 0
    snapshot: TurnSnapshot = field(default_factory=TurnSnapshot)
    at: float = 0
    speaker: str = ""  # Of the reply, in an imported log that has several.
    is_hidden: bool = False  # An imported log hid it from the prompt.

    @property
    def state(self) -> StoryState:
        return self.snapshot.state

    @property
    def has_progress(self) -> bool:
        return bool(self.depth or self.snapshot.model or self.revises_id)

    def revised(self) -> Self:
        """A copy to change and store in its place. `undo` brings this one back."""
        return replace(self, id=0, revises_id=self.id)


_SNAPSHOT_JSON = TypeAdapter(TurnSnapshot)


def _turn(row: Mapping[str, Any]) -> Turn:
    snapshot = row["snapshot"]
    # Turns are never rewritten, so those of format 4 still have these.
    snapshot.pop("versions", None)
    if "card" in snapshot:
        snapshot["cards"] = [card] if (card := snapshot.pop("card")) else []
    return Turn(**{**row, "snapshot": _SNAPSHOT_JSON.validate_python(snapshot)})


async def cards_at(db: DatabaseReader, scene_id: int, depths: range) -> dict[int, tuple[int, ...]]:
    """What each of these turns was played with, where that is known."""
    rows = await turns.snapshots(db, scene_id, depths)

    def read() -> dict[int, tuple[int, ...]]:
        found = ((depth, turns.unpacked(*parts).get("cards")) for depth, *parts in rows)
        return {depth: tuple(cards) for depth, cards in found if cards is not None}

    return await asyncio.to_thread(read)


async def head_of(db: DatabaseReader, scene_id: int) -> Turn | None:
    """The story's last turn; None before the scene was first turned on."""
    turn_id = await turns.head_id(db, scene_id)
    return await turn_by_id(db, turn_id) if turn_id else None


async def last_turn(db: DatabaseReader, scene_id: int) -> Turn:
    if head := await head_of(db, scene_id):
        return head
    raise UserError("scene.is_off")


async def turn_by_id(db: DatabaseReader, turn_id: int) -> Turn:
    return _turn(await turns.turn(db, turn_id))


async def parent_of(db: DatabaseReader, turn: Turn) -> Turn:
    """The turn before; before the first, an empty one."""
    if turn.cue and not turn.parent_id:  # An opening by the model starts from the card's values.
        blank = await turn_by_id(db, await turns.first_of(db, turn.move_id))
        return Turn(depth=-1, snapshot=blank.snapshot)
    return await turn_by_id(db, turn.parent_id) if turn.parent_id else Turn(depth=-1)


async def history_of(
    db: DatabaseReader, scene_id: int, first: int, last: int | Turn
) -> list[tuple[int, HistoryLine]]:
    """The story's messages, each with its depth, up to a depth or to a turn on or off the path."""
    own = []
    if isinstance(last, Turn) and not last.is_hidden:
        own = [(last.depth, last.input, last.reply, last.speaker)]
    end = last.depth - 1 if isinstance(last, Turn) else last
    history = []
    for depth, words, reply, speaker in (*await turns.history(db, scene_id, first, end), *own):
        if words and depth >= first:
            history.append((depth, HistoryLine("user", words)))
        if reply and depth >= first:
            history.append((depth, HistoryLine("assistant", with_speaker(speaker, reply))))
    return history


def with_speaker(name: str, text: str) -> str:
    return f"{name}: {text}" if name else text


def stored_snapshot(turn: Turn) -> bytes:
    return _SNAPSHOT_JSON.dump_json(turn.snapshot, exclude_defaults=True)


async def add_turn(tx: Transaction, scene_id: int, turn: Turn) -> Turn:
    """Store a turn, and its move and story if those are new. The scene does not move to it."""
    if not turn.move_id:
        story_id = None if turn.parent_id else await stories.add(tx, scene_id)
        turn = replace(turn, move_id=await turns.add_move(tx, scene_id, story_id, vars(turn)))
    return replace(turn, id=await turns.add_turn(tx, scene_id, vars(turn), stored_snapshot(turn)))


async def end_story_at(tx: Transaction, scene_id: int, turn: Turn) -> None:
    await turns.point_at(tx, scene_id, turn.id)
    await stories.set_head(tx, turn.id, turn.snapshot.cards or (), turn.at)


async def append_turn(tx: Transaction, scene_id: int, turn: Turn) -> Turn:
    """Store a turn and make the story end with it."""
    turn = await add_turn(tx, scene_id, turn)
    await end_story_at(tx, scene_id, turn)
    return turn
