"""What one turn's macros may cost."""

from ...errors import UserError

MAX_DEPTH = 32  # Macros inside macros.
MAX_STEPS = 100_000  # Macros run, and dice thrown.
MAX_OUTPUT = 16_000_000  # Characters that macros print or store.
MAX_VARIABLES = 5_000
MAX_VARIABLE_TEXT = 2_000_000  # Characters in all variables that are kept for the next turn.


class MacroLimitError(UserError):
    """Macros went past a limit on their depth, number or output."""


def check_depth(depth: int) -> None:
    if depth > MAX_DEPTH:
        raise MacroLimitError("macros.too_deep", limit=MAX_DEPTH)


class MacroMeter:
    """Counts the macros run and the characters produced, and raises past the limits."""

    def __init__(self) -> None:
        self._steps = 0
        self._output = 0

    def spend(self, steps: int = 0, characters: int = 0) -> None:
        self._steps += steps
        self._output += characters
        if self._steps > MAX_STEPS:
            raise MacroLimitError("macros.too_many", limit=MAX_STEPS)
        if self._output > MAX_OUTPUT:
            raise MacroLimitError("macros.too_long", limit=MAX_OUTPUT)
