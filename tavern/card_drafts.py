"""Make a card of what a model wrote. A card's text runs as macros, so the model's is disarmed."""

import re
from typing import Any

from ..errors import UserError
from .card_editing import as_specified
from .macros.inert import GUARD, NAME_QUOTE

MAX_NAME_CHARS = 30
MAX_TEXT_CHARS = 4000

_FIELDS = {
    "description": "description",
    "personality": "personality",
    "scenario": "scenario",
    "greeting": "first_mes",
}
_NAMES = re.compile(r"(\{\{(?:char|user)\}\})", re.IGNORECASE)
# An export must be as harmless in SillyTavern, so the signs themselves go.
_WIDE = str.maketrans("{}<>", "｛｝＜＞", GUARD + NAME_QUOTE)


def drafted_card(reply: str) -> dict[str, Any]:
    fields = {field: _inert(_tagged(reply, tag)) for tag, field in _FIELDS.items()}
    name = " ".join(_tagged(reply, "name").translate(_WIDE).split())[:MAX_NAME_CHARS].strip()
    if not (name and fields["description"] and fields["first_mes"]):
        raise UserError("card_editing.no_draft")
    return as_specified({"data": {"name": name, **fields}})


def _tagged(reply: str, tag: str) -> str:
    """The last, as a model may first repeat the form that it was given."""
    before, end, _ = reply.rpartition(f"</{tag}>")
    _, start, text = before.rpartition(f"<{tag}>")
    return text.strip()[:MAX_TEXT_CHARS] if start and end else ""


def _inert(text: str) -> str:
    parts = _NAMES.split(text)
    return "".join(part if n % 2 else part.translate(_WIDE) for n, part in enumerate(parts))
