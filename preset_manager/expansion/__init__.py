"""Run the macros and scripts of a turn, once, for whichever layout follows."""

from .messages import MessageExpander
from .results import ExpandedEntry, ExpandedLore, ExpandedTurn
from .stage import expand, refusing_past_limits

__all__ = [
    "ExpandedEntry",
    "ExpandedLore",
    "ExpandedTurn",
    "MessageExpander",
    "expand",
    "refusing_past_limits",
]
