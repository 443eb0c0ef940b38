"""The one table of rights. Every action checks it, and docs/rights.md is made from it."""

from enum import Enum, IntEnum, auto

from ...errors import UserError
from ..ports import Sender


class Rank(IntEnum):
    """How much somebody may do in a scene. Each rank holds those below it."""

    PLAYER = 1
    KEEPER = 2
    OPERATOR = 3


class Right(Enum):
    """Something that one may be allowed to do. `messages/rights.toml` describes each."""

    LOOK = auto(), Rank.PLAYER
    PLAY = auto(), Rank.PLAYER
    REDO = auto(), Rank.PLAYER
    SAVE = auto(), Rank.PLAYER
    BRING = auto(), Rank.PLAYER  # An operator's alone, unless the settings allow players' files.
    REWRITE = auto(), Rank.KEEPER
    PIN = auto(), Rank.KEEPER
    UNPIN = auto(), Rank.KEEPER
    OVERRULE = auto(), Rank.KEEPER
    MANAGE = auto(), Rank.KEEPER
    RUN = auto(), Rank.KEEPER
    SET_UP = auto(), Rank.KEEPER
    EXPORT = auto(), Rank.KEEPER
    ERASE = auto(), Rank.KEEPER
    ERASE_OTHERS = auto(), Rank.OPERATOR
    LIMIT_STARTS = auto(), Rank.OPERATOR
    WRITE_PRESET = auto(), Rank.OPERATOR  # An edit runs as the preset's own text, macros and all.
    CONFIGURE = auto(), Rank.OPERATOR
    STOCK = auto(), Rank.OPERATOR
    INSPECT = auto(), Rank.OPERATOR

    @property
    def rank(self) -> Rank:
        return self.value[1]

    def require_of(self, sender: Sender) -> None:
        """Outside a scene, whoever is no operator is a player."""
        if not sender.is_operator and self.rank > Rank.PLAYER:
            raise UserError("command.needs_operator", id=sender.id.partition(":")[2])


# A group's keeper can open these to its players.
EDITING = frozenset({Right.REWRITE, Right.PIN, Right.UNPIN})
# Turning a group's scene on does not give these over a story that another kept.
OVER_THE_STORY = EDITING | {Right.OVERRULE, Right.ERASE}
