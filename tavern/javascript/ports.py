"""What the formats need of a JavaScript engine, and what MVU needs of a card's scripts."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import Protocol

from pydantic import JsonValue

from ...errors import UserError


class ScriptError(UserError):
    """A script failed or passed a limit, or there is no engine."""


class ScriptOverrun(ScriptError):
    """A script passed the limit of time or memory, and is now among the engine's culprits."""


Ask = Callable[[str, JsonValue], JsonValue]


@dataclass(eq=False)
class ScriptSession:
    """Lets calls share their state. An engine that has lost it makes `calls` again first."""

    calls: list[tuple[str, JsonValue]] = field(default_factory=list)


class JavaScriptEngine(Protocol):
    """Runs JavaScript with no file, network or environment. A call blocks: use a thread.

    Each source is the body of a function of `host`, which a card's own code never sees:

    - `host.compile(parameters, body)` makes an async function. There is no other `eval`.
    - `host.ask(topic, value)` gives what the call's `ask` answers.
    - `host.running(key)` names what is to blame if a limit is passed from now on.
    - `await host.idle()` returns when nothing else is left to run.
    """

    culprits: set[str]  # The keys that were to blame. A caller does not run them again.

    def call(
        self,
        sources: Sequence[str],
        function: str,
        argument: JsonValue,
        *,
        ask: Ask | None = None,
        session: ScriptSession | None = None,
    ) -> JsonValue:
        """The awaited result of a function that `sources` put on `globalThis`.

        Without a session, nothing is left of any earlier call. Raises `ScriptError`.
        """

    def close(self) -> None: ...


class MvuScripts(Protocol):
    """A card's schema and event listeners. A script that fails changes nothing."""

    @property
    def has_schema(self) -> bool:
        """Whether the card was written for one, even if it cannot run."""

    def parse(self, values: dict[str, JsonValue]) -> dict[str, JsonValue] | None:
        """What the schema makes of a whole tree; None if it refuses it."""

    def listens(self, event: str) -> bool: ...

    def emit(self, event: str, arguments: list[JsonValue]) -> list[JsonValue]:
        """The arguments as the listeners left them."""
