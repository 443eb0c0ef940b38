"""All that the core knows of the outside. `hosts/` has the implementations."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, Literal, Protocol, get_args

from ..assembler.blocks import Message
from ..messages import Text


@dataclass(frozen=True)
class Chat:
    """A group or a private chat."""

    id: str  # "qq:group:30001" or "qq:private:10001".
    name: str = ""
    is_group: bool = False
    address: Mapping[str, str] = field(default_factory=dict, compare=False)  # The host's own.


def private_chat_id(person_id: str) -> str:
    return person_id.replace(":", ":private:", 1)


@dataclass(frozen=True)
class Sender:
    """Who sent a message, or asks for a change."""

    id: str  # "qq:10001"
    name: str
    is_operator: bool = False
    is_in_chat: bool = True  # Not so on a page or the command line: they take no seat.


@dataclass(frozen=True)
class QuotedLine:
    """An earlier message that a message quotes."""

    id: str
    text: str


@dataclass(frozen=True)
class IncomingPicture:
    """A picture as the host handed it over, not yet read. A sticker is none."""

    base64: str = field(repr=False)  # Empty if it did not arrive.
    description: str = ""  # The host's own, if it has one already.


@dataclass(frozen=True)
class IncomingMessage:
    """A message, as the sender typed it: no mention of the bot and no quoted text."""

    id: str
    chat: Chat
    sender: Sender
    text: str
    to_bot: bool = False  # It mentions or quotes the bot.
    to_other: bool = False  # It mentions or quotes somebody else.
    quoted_id: str = ""
    has_picture: bool = False
    pictures: tuple[IncomingPicture, ...] = ()
    file_name: str = ""  # Of the file that came with it, if one did.
    has_voice: bool = False  # Its words are the text, if any could be made out.
    own_quote: QuotedLine | None = None  # What it quotes, if that is the sender's own line.
    recalled_id: str = ""  # It is only a notice: this message of the sender's was recalled.
    mentioned: tuple[str, ...] = ()  # The ids of those whom it mentions, less the bot.


@dataclass(frozen=True)
class ChatFile:
    """A file on its way from a chat or to one."""

    name: str
    data: bytes


@dataclass(frozen=True)
class BotPersona:
    """The bot's own character."""

    name: str
    description: str


# Why the model stopped writing: by itself, at the reply limit, or because a filter stopped it.
Finish = Literal["stop", "length", "filter", "unknown"]


@dataclass(frozen=True)
class Completion:
    """A model's answer to one call."""

    text: str
    model: str
    prompt_tokens: int = 0  # 0 if the provider did not say.
    completion_tokens: int = 0
    cached_tokens: int = 0  # Of `prompt_tokens`.
    finish: Finish = "unknown"
    unseen: Sequence[str] = ()  # The model of each request that the host gave up before this one.
    lacks_prefill: bool = False  # The model takes none, so the text does not continue the call's.


@dataclass(frozen=True)
class Embeddings:
    """A vector for each text of one call."""

    model: str
    vectors: Sequence[Sequence[float]]


@dataclass(frozen=True)
class TokenPrice:
    """What a million tokens cost."""

    input: float
    output: float
    cached: float | None = None  # For input that the provider had cached. None is no discount.

    def cost(self, sent: int, got: int, cached: int = 0) -> float:
        """`cached` is a part of `sent`."""
        saved = 0 if self.cached is None else cached * (self.input - self.cached)
        return (sent * self.input - saved + got * self.output) / 1_000_000


@dataclass(frozen=True)
class ModelLimits:
    """What a host's own settings allow a call. 0 is unknown."""

    reply_tokens: int = 0
    seconds: float = 0  # Until its last try has ended.


@dataclass(frozen=True)
class ModelCatalog:
    """What a host knows of its models."""

    prices: Mapping[str, TokenPrice] = field(default_factory=dict)
    tasks: Mapping[str, Sequence[str]] = field(default_factory=dict)  # The models of each.
    # By task and model, which is empty for the task's own.
    limits: Mapping[tuple[str, str], ModelLimits] = field(default_factory=dict)
    # Whether a model, or a task, is an endpoint that the plugin calls by itself.
    is_direct: Callable[[str], bool] = field(default=lambda _: False, compare=False)
    visual: frozenset[str] = frozenset()  # The models that are known to take pictures.

    def sees(self, task: str, model: str) -> bool:
        """A task does if all its models do. Nothing is known of an endpoint, so it is tried."""
        models = [model] if model else self.tasks.get(task) or [""]
        return self.is_direct(model or task) or self.visual.issuperset(models)


# What an endpoint adds to a request can be changed, by a parameter of this name that is true.
DirectForm = Literal["completion_limit", "no_cache_marks", "no_extras"]
DIRECT_FORMS: frozenset[DirectForm] = frozenset(get_args(DirectForm))


EMBEDDING = "embedding"  # The task, and the agent that its usage is booked to.
VISION = "vlm"  # MaiBot's task for describing pictures.

# "refused" is a status such as 400, whatever its cause. "filtered" is known to be about the words.
Failure = Literal[
    "refused", "filtered", "key", "rate", "server", "network", "empty", "task", "timeout"
]


class ModelError(Exception):
    """A call gave no text. After a `timeout` the provider may still be writing, and billing."""

    def __init__(
        self,
        kind: Failure,
        detail: str = "",
        *,
        requests: Sequence[str] = (),
        advice: Text | None = None,
    ) -> None:
        super().__init__(kind)
        self.kind = kind
        self.detail = detail  # The provider's own words, where a host gives them. No key is in it.
        self.requests = requests  # The model of each request made, where a host knows them.
        self.advice = advice  # An operator's next step, where it lies in the host's settings.


class ModelPort(Protocol):
    """The models that write and embed."""

    async def generate(
        self,
        messages: Sequence[Message],
        *,
        task: str,
        model: str,
        params: Mapping[str, Any],
        timeout: float,
    ) -> Completion:
        """Call `model`, or if that is empty the task's own. Raises `ModelError`.

        `params` has the OpenAI API's names; a host passes on those that it can.
        """

    async def embed(self, texts: Sequence[str]) -> Embeddings | None:
        """None if there is no embedding model or it failed."""

    def catalog(self) -> ModelCatalog: ...


class ChatPort(Protocol):
    """The chat platform, and the bot that we speak as."""

    @property
    def persona(self) -> BotPersona: ...

    @property
    def reads_any_path(self) -> bool:
        """Whether the sender sits at this machine, and so may import from anywhere on it."""

    def serves(self, chat: Chat) -> bool:
        """The bot and the console can share a data folder, and each leaves the other's chats."""

    async def send_text(self, chat: Chat, text: str) -> bool | None:
        """True if sent, False if surely not, None if it may have arrived. So too a forward."""

    async def send_forward(self, chat: Chat, parts: Sequence[str]) -> bool | None: ...

    async def send_picture(self, chat: Chat, html: str) -> bool: ...

    async def send_image(self, chat: Chat, image: bytes) -> bool: ...

    async def send_file(self, chat: Chat, file: ChatFile) -> bool: ...

    async def fetch_file(self, message: IncomingMessage, name: str) -> ChatFile | None:
        """The file sent with a message, quoted by it or sent just before it, if any.

        With a `name`, only the first of those or one so called. Raises `UserError` if out of reach.
        """

    async def react(self, chat: Chat, message_id: str) -> bool:
        """Put an emoji on a message, which notifies nobody. False if not done; it never raises."""

    async def is_group_admin(self, chat: Chat, sender: Sender) -> bool: ...

    async def banned_spans(self, text: str) -> list[tuple[int, int]]:
        """Where the host's banned words are in the text."""

    async def check(self) -> list[tuple[bool, Text]]:
        """For `doctor`: what is sound in the host, and how to mend what is not."""


@dataclass(frozen=True)
class Tool:
    """An outside tool, as the model is told of it."""

    name: str  # "mcp_<server>_<tool>"
    description: str = ""
    parameters: Mapping[str, Any] = field(default_factory=dict)  # A JSON schema.


class ToolPort(Protocol):
    """The outside tools that the owner lists."""

    async def available(self) -> Sequence[Tool]: ...

    async def call(self, name: str, parameters: Mapping[str, Any]) -> str:
        """The tool's result, or a sentence for the model on why there is none."""

    async def check(self) -> list[tuple[bool, Text]]:
        """For `doctor`: whether each server starts and has its tools."""

    async def close(self) -> None: ...
