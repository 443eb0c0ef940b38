"""What only one player and the narrator know. It is in no turn's text, so no reader can show it."""

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from ...db.players import Player
from ...unicode import folded
from ..reply import Trailer, clean
from .players import plain_name

MAX_WHISPER_CHARS = 500
KEPT_EACH_WAY = 8  # For each player.


@dataclass(frozen=True)
class Whisper:
    """A secret move, or the narrator's words to one player. Stored: never rename a field."""

    depth: int
    player_id: str  # Empty if the narrator named nobody who plays.
    name: str
    text: str
    is_move: bool = False


def told_in(trailers: Iterable[Trailer], players: Sequence[Player], depth: int) -> list[Whisper]:
    """The narrator's whispers. Only a whole name counts: a guess could tell the wrong player."""
    told = []
    for written, words in (entry for trailer in trailers for entry in trailer.whispers):
        name = plain_name(written)
        named = [player for player in players if player.name == name]
        named = named or [player for player in players if folded(player.name) == folded(name)]
        if text := clean(words).text:
            told.append(Whisper(depth, named[0].id if len(named) == 1 else "", name, text))
    return told


def ages(whispers: Sequence[Whisper]) -> dict[Whisper, int]:
    """How many came after each, between the same two and in the same direction. Newest first."""
    later: Counter[tuple[str, bool]] = Counter()
    found = {}
    for whisper in reversed(dict.fromkeys(whispers)):
        found[whisper] = later[way := (whisper.player_id, whisper.is_move)]
        later[way] += 1
    return found


def latest(*whispers: Whisper) -> tuple[Whisper, ...]:
    """Those that a turn carries on. Nobody can push out another player's."""
    return tuple(each for each, age in reversed(ages(whispers).items()) if age < KEPT_EACH_WAY)
