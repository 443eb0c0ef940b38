"""What the model is asked, and what is kept, when a reply ends at the limit."""

from ...messages import Text
from ..reply import without_thinking

ENDING_CHARS = 200


def request_to_finish(written: str) -> Text:
    """It asks for the last words again: only they show whether the cut was inside a word."""
    return Text("judging.finish", ending=written[-ENDING_CHARS:])


def unfinished(written: str, prefill: str) -> str:
    """Less its thinking, unless it was cut off in that. White space at the cut is kept."""
    said = without_thinking(f"{written}\0", prefill)
    return said[:-1] if said.endswith("\0") else f"{said}\n<think>"
