"""Run the macros and scripts of a turn, once, for whichever layout follows."""

from .chat import Chat
from .results import Expanded, Lore, Prompt
from .stage import expand, refusing_past_limits

__all__ = ["Chat", "Expanded", "Lore", "Prompt", "expand", "refusing_past_limits"]
