"""The assembler's inputs and results. All of them can be written as JSON."""

from dataclasses import dataclass
from typing import Literal, NotRequired

from typing_extensions import TypedDict  # Pydantic refuses the standard one before Python 3.12.

from ..messages import Text, catalog

Role = Literal["system", "user", "assistant"]
Position = Literal["relative", "history", "depth"]
Trim = Literal["never", "end", "start"]
Merge = Literal["none", "system", "same_role"]
# "merge" joins neighbours of one role. "semi" also leaves no system message but the first, "strict"
# also has the user speak first, and "single" makes one user message of all.
PostProcessing = Literal["none", "merge", "semi", "strict", "single"]
Form = Literal["summary", "key_points", "trimmed", "dropped"]
Reason = Literal["budget", "group", "step", "share"]  # The last is a source's own limit.

HISTORY_STEP = 0.5


class Message(TypedDict):
    """One message of a chat-completion request."""

    role: Role
    content: str
    name: NotRequired[str]
    pictures: NotRequired[list[str]]  # JPEGs in base64. Added as it is sent, so no trace has them.


@dataclass(slots=True)
class Block:
    """A piece of a prompt. Treat it as a value and use `dataclasses.replace`.

    It is not frozen only because a build makes hundreds, and frozen ones cost five times as much.
    """

    id: str
    source: str  # Such as "preset", "card", "lore", "history", "input", "state" or "memory".
    role: Role
    content: str
    name: str = ""
    # "relative" and "history" blocks keep their place in the list. "history" marks a message of
    # the conversation, the new input included. A "depth" block moves before the last `depth` ones.
    position: Position = "relative"
    depth: int = 0
    order: int = 100  # At one depth, lower stands first; ties keep their place in the list.
    priority: int = 50  # Higher is served first. The history is served after its equals.
    required: bool = False  # Never cut.
    group: str = ""  # Blocks of one group are kept or dropped together.
    never_merge: bool = False  # Stays a message of its own; if empty, it still parts neighbours.
    summary: str = ""  # Sent if the content does not fit.
    key_points: str = ""  # Sent if the summary does not fit either.
    trim: Trim = "never"  # Which side may be cut off if nothing else fits.
    time: str = ""  # When the source last changed, in ISO form.
    version: str = ""
    label: str = ""  # A name for people; `id` serves if there is none.


def name_for(block_id: str) -> Text | None:
    """What people call a block that has no label, if the catalog knows its id."""
    return Text(f"trace.block_{block_id}") if f"block_{block_id}" in catalog("trace") else None


@dataclass(frozen=True)
class AssemblyRules:
    """How much room a prompt has, and how its blocks are cut and merged."""

    context_tokens: int
    reply_tokens: int
    merge: Merge = "none"  # Which neighbours become one message.
    separator: str = "\n\n"
    # The share of its room that an overflowing history gives up at once, so that the following
    # requests start alike: 0, or `HISTORY_STEP`.
    history_step: float = 0.0
    # So many of the history's newest optional messages get room before any other optional block.
    kept_messages: int = 0
    token_scale: float = 1.0  # Reported tokens over estimated ones, for the model in use.
    # Within a priority, the first block that does not fit ends the filling, and optional "depth"
    # blocks take their turn among the history's messages.
    stop_at_overflow: bool = False
    keep_blank: bool = False  # Send blocks that are only white space. Empty ones are never sent.
    # For the step after assembly, `tavern/post_processing.py`. Here, so that a trace has them.
    post_processing: PostProcessing = "none"
    user_name: str = ""
    assistant_name: str = ""
    filler: str = ""  # Stands where a user must speak and none does.


@dataclass(slots=True)
class PlacedBlock:
    """A block that is sent, with its cost and the message that holds it."""

    block: Block  # As sent: a degraded block holds its shorter text.
    tokens: int
    message: int  # The index of the message that holds it.


@dataclass(slots=True)
class CutBlock:
    """A block that was shortened or dropped, and why."""

    block: Block  # As given.
    form: Form  # What became of it.
    reason: Reason
    tokens: int  # How many the cut saved.


@dataclass(frozen=True)
class Assembly:
    """An assembled prompt: the messages, and what became of each block."""

    messages: list[Message]
    tokens: int  # Estimated, times `AssemblyRules.token_scale`, like every count here.
    cuts: list[CutBlock]
    history_dropped: int  # How many of the oldest "history" blocks are not sent: cut, or empty.
    placed: list[PlacedBlock]
