"""Turn a model's reply into its story, side panels and trailer. Nothing here does I/O."""

from .cleaning import CleanedReply, clean
from .markers import MARKER, escape_markers
from .message_parts import split_message
from .names import kind_named
from .panels import SidePanel
from .plain import storable, without_pings
from .sections import ToolCall, Trailer
from .thinking import without_thinking
from .trailer import split_reply

__all__ = [
    "MARKER",
    "CleanedReply",
    "SidePanel",
    "ToolCall",
    "Trailer",
    "clean",
    "escape_markers",
    "kind_named",
    "split_message",
    "split_reply",
    "storable",
    "without_pings",
    "without_thinking",
]
