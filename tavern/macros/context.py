"""What macros can see."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from datetime import datetime

from .inert import escape_macros

_NAME = re.compile(r"\{\{\s*+(?:(user)|char)\s*+\}\}", re.IGNORECASE)


@dataclass(frozen=True)
class MacroContext:
    """What macros can read: the names, the card, the last messages and the time."""

    user: str
    char: str
    now: datetime
    seed: str = ""  # The same for a whole story: `pick` holds to it.
    card: Mapping[str, str] = field(default_factory=dict)  # Fields, before their macros run.
    note: str = ""
    last: Mapping[str, str] = field(default_factory=dict)  # The last "user", "char", "any" message.
    messages: int = 0
    context_tokens: int = 0
    reply_tokens: int = 0
    outside: Mapping[str, str] = field(default_factory=dict)  # More macros, by lower-case name.
    tidy: bool = False  # Mend or drop malformed macros, which SillyTavern would send.
    keeps_code: bool = False  # Leave `<% %>` in, as SillyTavern does.

    def with_names(self, text: str) -> str:
        """All that happens to chat text: `{{user}}` and `{{char}}` become the names."""
        if "{{" not in text:
            return text
        return _NAME.sub(lambda name: self.user if name[1] else self.char, text)

    def inert(self, text: str) -> str:
        """Outside text, made fit to stand among macros."""
        return escape_macros(self.with_names(text))
