"""A turn, and how one is read and added."""

from collections.abc import Sequence
from typing import Any, Self

from pydantic import BaseModel, ConfigDict, model_validator

from ...db import tool_uses, turns
from ...db.database import DatabaseReader, Transaction
from ...preset_manager.inputs import HistoryLine
from ..reply import SidePanel
from .state import StoryState

NO_CARD = 0


class TurnSnapshot(BaseModel):
    """All else that hangs on a turn. Stored as JSON: add fields with defaults, never rename one."""

    model_config = ConfigDict(frozen=True)

    state: StoryState = StoryState()
    variables: dict[str, str] = {}
    global_variables: dict[str, str] = {}
    digest: str = ""  # Of the choices under which the variables were set.
    timers: dict[str, Any] = {}
    versions: Sequence[str] = ()
    seed: str = ""  # The story's, by which `{{pick}}` keeps its choice.
    card: int | None = None  # The item that it was played with; None if that is not known.
    panels: Sequence[SidePanel] = ()
    rolls: Sequence[str] = ()
    outside_tools: Sequence[str] = ()
    model: str = ""


class Turn(BaseModel):
    """A move and one answer to it. The ids are 0 until they are stored."""

    model_config = ConfigDict(frozen=True)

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
    details: TurnSnapshot = TurnSnapshot()
    at: float = 0

    @model_validator(mode="before")
    @classmethod
    def _shown_as_stored(cls, row: dict[str, Any]) -> dict[str, Any]:
        return {**row, "shown": row.get("reply", "")} if row.get("shown") is None else row

    @property
    def state(self) -> StoryState:
        return self.details.state

    def but(self, **changes: object) -> Self:
        return self.model_copy(update=changes)

    def revised(self, **changes: object) -> Self:
        return self.but(id=0, revises_id=self.id, **changes)


async def head_of(db: DatabaseReader, scene_id: int) -> Turn | None:
    """The story's last turn; None before the scene was first turned on."""
    row = await turns.head(db, scene_id)
    return Turn.model_validate(row) if row else None


async def turn_by_id(db: DatabaseReader, turn_id: int) -> Turn:
    return Turn.model_validate(await turns.turn(db, turn_id))


async def parent_of(db: DatabaseReader, turn: Turn) -> Turn:
    """The turn before; before the first, an empty one."""
    return await turn_by_id(db, turn.parent_id) if turn.parent_id else Turn(depth=-1)


async def history_of(
    db: DatabaseReader, scene_id: int, first: int, last: int
) -> list[tuple[int, HistoryLine]]:
    """The story's messages in a range of depths, each with its depth."""
    history = []
    for depth, words, reply in await turns.exchanges(db, scene_id, first, last):
        if words:
            history.append((depth, HistoryLine("user", words)))
        if reply:
            history.append((depth, HistoryLine("assistant", reply)))
    return history


async def add(tx: Transaction, scene_id: int, turn: Turn) -> Turn:
    """Store a turn, and its move if that is new. The story does not move."""
    if not turn.move_id:
        turn = turn.but(move_id=await turns.add_move(tx, scene_id, dict(turn)))
    details = turn.details.model_dump_json(exclude_defaults=True).encode()
    return turn.but(id=await turns.add_turn(tx, scene_id, dict(turn), details))


async def append(tx: Transaction, scene_id: int, turn: Turn) -> Turn:
    """Store a turn and make the story end with it."""
    turn = await add(tx, scene_id, turn)
    await turns.point_at(tx, scene_id, turn.id)
    if turn.revises_id is None:
        await tool_uses.clear(tx, scene_id)
    return turn
