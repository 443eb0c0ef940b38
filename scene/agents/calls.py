"""A model call: what it is made of, and how its model counts tokens."""

from base64 import b64encode
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from math import ceil
from typing import Any

from ...assembler.blocks import Message
from ...assembler.budget import BLOCK_TOKENS
from ...assembler.contracts import AgentContract
from ...assembler.tokens import estimate
from ...db import usage
from ...db.database import DatabaseReader
from ...errors import UserError
from ...messages import Text
from ..ports import Failure, ModelError
from .spending import Payer

MIN_SAMPLE_TOKENS = 500  # In less, a provider's own framing outweighs the text.
# Outside this, a report is not a count of the whole prompt: some leave out the cached part.
PLAUSIBLE = (0.4, 3.0)
DAMPING = 0.3
STEP = 0.1
PICTURE_TOKENS = 1400  # What Claude counts for the largest that we send. Most models count fewer.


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
    pictures: Sequence[bytes] = field(default=(), repr=False)  # JPEGs.

    @property
    def is_story(self) -> bool:
        return self.contract.model.task == "story"

    @property
    def is_patient(self) -> bool:
        """A side call that a story waits behind gets the shorter timeout."""
        return self.is_story or self.background

    @property
    def failure_key(self) -> str:
        return "calls.story_failed" if self.is_story else "calls.side_failed"

    @property
    def estimated_tokens(self) -> int:
        words = sum(estimate(message["content"]) + BLOCK_TOKENS for message in self.messages)
        return words + PICTURE_TOKENS * len(self.pictures)

    @property
    def messages_with_pictures(self) -> Sequence[Message]:
        """They go with the user's last words: no API takes them from another role."""
        if not self.pictures:
            return self.messages
        messages = list(self.messages)
        own = [n for n, m in enumerate(messages) if m["role"] == "user" and m["content"].strip()]
        if not own:
            own = [len(messages) - bool(self.prefill)]
            messages.insert(own[0], Message(role="user", content="…"))
        encoded = [b64encode(picture).decode() for picture in self.pictures]
        messages[own[-1]] = {**messages[own[-1]], "pictures": encoded}
        return messages

    @property
    def prefill(self) -> str:
        return self.messages[-1]["content"] if self.messages[-1]["role"] == "assistant" else ""


class Refusal(ModelError):
    """A refusal that probes have looked into. `cause` says what they found."""

    def __init__(self, key: str) -> None:
        super().__init__("refused")
        self.cause = Text(key)


class CallFailed(UserError):
    """No model gave any text. `kind` is why the first did not."""

    def __init__(self, key: str, kind: Failure, cause: Text) -> None:
        super().__init__(key, cause=cause)
        self.kind = kind


class PicturesRefused(UserError):
    """The story's call failed, perhaps for its pictures. The turn can be told without them."""

    def __init__(self) -> None:
        super().__init__("pictures.refused")


@dataclass(frozen=True)
class TokenScale:
    """How many tokens a model counts for each that we estimate.

    `ratio` follows its reports, and `applied` is what the budget uses.
    Each change of `applied` may move the start of the history and so spoil the provider's cache.
    It therefore keeps still until the ratio is above it, or two steps below.
    """

    ratio: float = 1.0
    applied: float = 1.0

    def after(self, estimated: int, reported: int) -> "TokenScale":
        lowest, highest = PLAUSIBLE
        if estimated < MIN_SAMPLE_TOKENS or not lowest <= reported / estimated <= highest:
            return self
        ratio = self.ratio + DAMPING * (reported / estimated - self.ratio)
        if self.applied - 2 * STEP < ratio <= self.applied + STEP / 5:
            return TokenScale(ratio, self.applied)
        return TokenScale(ratio, round(ceil(ratio / STEP) * STEP, 2))


async def learnt_scale(db: DatabaseReader, route: ModelRoute) -> TokenScale:
    return TokenScale(*await usage.scale(db, route.task, route.model) or ())
