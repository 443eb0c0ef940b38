"""A story's state, and the protocol through which the model changes it."""

from .changes import with_variable
from .display import decorate, menu_text
from .forms import answer
from .model import Mode, State, as_json, as_text
from .narration import Told, narrate
from .protocol import passing_blocks, standing_blocks
from .tools import DESCRIBE

__all__ = [
    "DESCRIBE",
    "Mode",
    "State",
    "Told",
    "answer",
    "as_json",
    "as_text",
    "decorate",
    "menu_text",
    "narrate",
    "passing_blocks",
    "standing_blocks",
    "with_variable",
]
