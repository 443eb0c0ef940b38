"""The moves that were suggested to each player. None is ever written to disk."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import count

from cachetools import LRUCache

from ...messages import Text
from ..reply import escape_markers
from .picking import pick

SUGGESTED = 3
REMEMBERED_SCENES = 2000


@dataclass(frozen=True)
class MoveOffer:
    """One player's suggestions, which hold while the story ends at that turn."""

    turn_id: int
    first_number: int
    moves: Sequence[str]

    def picked(self, text: str) -> str | None:
        before = self.first_number - 1
        index = pick(text, [*[""] * before, *self.moves])
        return None if index is None or index < before else self.moves[index - before]


class MoveOffers:
    """Numbers go on from the reply's choices and from other players', so each has one meaning."""

    def __init__(self) -> None:
        self._scenes: LRUCache[int, dict[str, MoveOffer]] = LRUCache(REMEMBERED_SCENES)

    def make(
        self, scene_id: int, player_id: str, turn_id: int, choices: int, moves: Sequence[str]
    ) -> MoveOffer:
        """`choices` is how many numbers the turn uses itself."""
        self.drop(scene_id, player_id)
        offers = self._scenes.setdefault(scene_id, {})
        taken = {offer.first_number for offer in offers.values() if offer.turn_id == turn_id}
        first = next(number for number in count(choices + 1, SUGGESTED) if number not in taken)
        offers[player_id] = MoveOffer(turn_id, first, [*map(escape_markers, moves[:SUGGESTED])])
        return offers[player_id]

    def drop(self, scene_id: int, player_id: str) -> None:
        self._scenes.get(scene_id, {}).pop(player_id, None)

    def resolve(self, scene_id: int, player_id: str, turn_id: int, text: str) -> str | Text:
        """The move that `text` stands for, or why its number is not theirs to play."""
        offers = self._scenes.get(scene_id, {})
        own = offers.get(player_id)
        if own and (move := own.picked(text)):
            if own.turn_id == turn_id or move == text:
                return move
            self.drop(scene_id, player_id)
            return Text("suggest.lapsed")
        current = (offer for offer in offers.values() if offer.turn_id == turn_id)
        if any(offer.picked(text) not in (None, text) for offer in current):
            return Text("suggest.anothers")
        return text
