"""From what a model wrote to what a player reads. Pure."""

from .cleaning import Cleaned, clean
from .markers import MARKER, defuse
from .panels import Panel
from .pieces import split_message
from .plain import storable, without_pings
from .sections import ToolCall, Trailer
from .thinking import without_thinking
from .trailer import Split, split_reply

__all__ = [
    "MARKER",
    "Cleaned",
    "Panel",
    "Split",
    "ToolCall",
    "Trailer",
    "clean",
    "defuse",
    "split_message",
    "split_reply",
    "storable",
    "without_pings",
    "without_thinking",
]
