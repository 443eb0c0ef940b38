"""Run the macros and scripts of a turn, once, for whichever layout follows."""

from .cast import expander_for
from .messages import MessageExpander
from .stage import expand, refusing_past_limits

__all__ = ["MessageExpander", "expand", "expander_for", "refusing_past_limits"]
