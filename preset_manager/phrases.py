"""Word token counts and lists of names for the answers about a preset."""

from collections.abc import Sequence

from ..messages import Text
from .labels import brief

NAMES_SHOWN = 2
NAME_COLUMNS = 40  # Room for nearly any real name, whole.


def amount(tokens: int) -> Text:
    """A count of tokens, no more exact than the estimate is."""
    if tokens < 950:
        return Text("preset.hundreds", n=max(round(tokens, -2), 100))
    thousands = round(tokens / 1000)
    if thousands < 10:
        return Text("preset.thousands", n=thousands)
    return Text("preset.myriads", n=thousands, myriads=f"{thousands / 10:g}")


def some_of(names: Sequence[str], shown: int = NAMES_SHOWN) -> Text:
    quoted = [Text("preset.quoted", name=brief(name, NAME_COLUMNS)) for name in names[:shown]]
    key = "preset.names_and_more" if len(names) > shown else "preset.names"
    return Text(key, names=quoted, count=len(names), rest=len(names) - shown)
