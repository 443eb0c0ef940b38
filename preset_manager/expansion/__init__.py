"""Run the macros and scripts of a turn, once, for whichever layout follows."""

from .messages import MessageExpander
from .stage import expand, refusing_past_limits

__all__ = ["MessageExpander", "expand", "refusing_past_limits"]
