"""What a model call is made of, and the notice if it fails."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from ...assembler.blocks import Message
from ...assembler.contracts import AgentContract
from ...errors import UserError
from ...messages import Text
from ..ports import Failure
from .spending import Payer


@dataclass(frozen=True)
class ModelRoute:
    """Which of the host's models a call goes to."""

    task: str
    model: str  # Empty for the task's own.


@dataclass(frozen=True)
class ModelCall:
    """A request for a model, and who pays for it."""

    contract: AgentContract
    messages: Sequence[Message]
    params: Mapping[str, Any]
    payer: Payer
    background: bool

    @property
    def is_story(self) -> bool:
        return self.contract.model.task == "story"

    @property
    def is_patient(self) -> bool:
        """A side call that a story waits behind gets the shorter timeout."""
        return self.is_story or self.background

    @property
    def prefill(self) -> str:
        return self.messages[-1]["content"] if self.messages[-1]["role"] == "assistant" else ""


class CallFailed(UserError):
    """No model gave any text. `kind` is why the first did not."""

    def __init__(self, key: str, kind: Failure, cause: Text) -> None:
        super().__init__(key, cause=cause)
        self.kind = kind


def failure_notice(call: ModelCall, route: ModelRoute, failures: Sequence[Failure]) -> UserError:
    """The host hides the provider's own words, so this names the likely settings."""
    suspects = [Text("calls.suspect_context"), Text("calls.suspect_reply")]
    if call.messages[-1]["role"] != "user":  # With prefill off, a request always ends so.
        suspects.insert(0, Text("calls.suspect_prefill"))
    if (call.params.get("temperature") or 0) > 1:
        suspects.append(Text("calls.suspect_temperature"))
    cause = Text(
        f"calls.{failures[0]}",
        suspects=suspects,
        name=route.model or route.task,
        timeout="timeout_seconds" if call.is_patient else "side_timeout_seconds",
    )
    if len(failures) > 1:
        cause = Text("calls.fallback_too", cause=cause)
    key = "calls.story_failed" if call.is_story else "calls.side_failed"
    return CallFailed(key, failures[0], cause)
