"""What the formats need of a JavaScript engine, and what MVU needs of a card's scripts."""

from collections.abc import Sequence
from typing import Protocol

from pydantic import JsonValue

from ...errors import UserError


class ScriptError(UserError):
    """A script failed or passed a limit, or there is no engine."""


class JavaScriptEngine(Protocol):
    """Runs JavaScript with no file, network or environment. A call blocks: use a thread."""

    def call(self, sources: Sequence[str], function: str, argument: JsonValue) -> JsonValue:
        """The awaited result of a global function that `sources` define. Raises `ScriptError`."""


class MvuScripts(Protocol):
    """A card's schema and event listeners. A script that fails changes nothing."""

    @property
    def has_schema(self) -> bool: ...

    def parse(self, values: dict[str, JsonValue]) -> dict[str, JsonValue] | None:
        """What the schema makes of a whole tree; None if it refuses it."""

    def listens(self, event: str) -> bool: ...

    def emit(self, event: str, arguments: list[JsonValue]) -> list[JsonValue]:
        """The arguments as the listeners left them."""
