"""Neutral stand-ins for a request: its form or its size, with nobody's words in them. Pure."""

from collections.abc import Sequence
from dataclasses import replace

from ...assembler.blocks import Message, Role
from ...assembler.tokens import estimate
from .calls import ModelCall

_WORDS: dict[Role, str] = {
    "system": "Keep answers short.",
    "user": "Reply with OK.",
    "assistant": "My reply:",
}
_ENDS = 3  # So many messages at each end are always kept.
# Prose, since providers count a repeated letter as far fewer tokens than a story.
_NARROW = "At 7:45 the ferry left Pier 3; gulls wheeled over crates of pears, rope and tea.\n"
_WIDE = "清晨薄雾未散，渡船缓缓驶离码头；舱里堆着梨、麻绳与茶砖，几只海鸥绕桅盘旋。"


def twin_of(call: ModelCall) -> ModelCall:
    """A tiny call with the same parameters, ends, and kinds of neighbouring messages."""
    messages = _without_repeats([_neutral(m) for m in call.messages])
    return replace(call, messages=messages, pictures=())


def padded(call: ModelCall, tokens: int) -> ModelCall:
    """Its twin at this size. Alphabets are counted differently, so it has them in equal shares."""
    twin, text = twin_of(call), "".join(message["content"] for message in call.messages)
    narrow = len(text.encode("ascii", "ignore"))
    share = max(0, tokens - twin.estimated_tokens) / max(1, estimate(text))
    filler = _repeated(_NARROW, narrow * share) + _repeated(_WIDE, (len(text) - narrow) * share)
    messages = list(twin.messages)
    at = next((n for n, message in enumerate(messages) if message["content"].strip()), 0)
    messages[at] = {**messages[at], "content": filler + messages[at]["content"]}
    return replace(twin, messages=messages)


def _repeated(text: str, length: float) -> str:
    return (text * (int(length) // len(text) + 1))[: int(length)]


def _neutral(message: Message) -> Message:
    role, text = message["role"], message["content"]
    words = _WORDS[role] if text.strip() else ""
    space = " " if text[-1:].isspace() and (role == "assistant" or not words) else ""
    neutral = Message(role=role, content=words + space)
    if name := message.get("name"):  # Some take a name, but only in Latin letters.
        neutral["name"] = "Ann" if name.isascii() and name.isidentifier() else "小 安"
    return neutral


def _without_repeats(messages: Sequence[Message]) -> list[Message]:
    """Leaves out each run that returns to where it began by steps that were all seen before."""
    kept: list[Message] = []
    run: list[Message] = []
    seen: set[str] = set()
    for index, message in enumerate(messages):
        step = repr(messages[max(0, index - 1) : index + 1])
        run.append(message)
        if step not in seen or not _ENDS <= index < len(messages) - _ENDS:
            seen.add(step)
            kept += run
            run = []
        elif message == kept[-1]:
            run = []
        elif message in run[:-1]:
            del run[run.index(message) + 1 :]
    return kept
