"""A request's body, as each API wants it. Pure."""

from collections.abc import Collection, Mapping, Sequence
from typing import Any

from ...assembler.blocks import Message
from ...scene.ports import DIRECT_FORMS
from .address import Endpoint

DEFAULT_REPLY_TOKENS = 4096  # Anthropic wants a limit.
OPENING = "[Start]"  # And a user's message first.
MARKED_REPLIES = (1, 3, 6)  # Counted from the end. With the system prompt, all four marks.
JPEG = "image/jpeg"

_RANGES = {
    "temperature": (0, 2),
    "top_p": (0.01, 1),
    "frequency_penalty": (-2, 2),
    "presence_penalty": (-2, 2),
}
_CLAUDE_TAKES = ("max_tokens", "temperature", "top_p", "top_k", "stop")


def options_for(
    endpoint: Endpoint, messages: Sequence[Message], params: Mapping[str, Any]
) -> dict[str, Any]:
    """All that we would like to send beside the messages, by the names that an error would use."""
    options = {n: v for n, v in params.items() if v is not None and n not in DIRECT_FORMS}
    for name, (least, most) in _RANGES.items():
        if name in options:
            options[name] = max(least, min(options[name], most))
            if name.endswith("penalty") and not options[name]:  # Gemini refuses even a zero.
                del options[name]
    is_claude = "claude" in endpoint.model.lower()
    if is_claude or endpoint.api == "anthropic":
        options = {name: options[name] for name in _CLAUDE_TAKES if name in options}
        if not params.get("no_cache_marks"):
            options["cache_control"] = True
        if "temperature" in options:
            options["temperature"] = min(options["temperature"], 1)
        if is_claude and {"temperature", "top_p"} <= options.keys():  # It takes one of the two.
            del options[
                "temperature" if options["temperature"] == 1 > options["top_p"] else "top_p"
            ]
    if endpoint.api == "openai" and params.get("completion_limit") and "max_tokens" in options:
        options["max_completion_tokens"] = options.pop("max_tokens")
    if endpoint.api == "openai" and not params.get("no_extras"):
        options["stream_options"] = {"include_usage": True}
        if endpoint.url.endswith("/beta") and prefill_of(messages):  # DeepSeek's.
            options["prefix"] = True
    return options | {"stream": True}


def prefill_of(messages: Sequence[Message]) -> str:
    return messages[-1]["content"] if messages and messages[-1]["role"] == "assistant" else ""


def openai_content(message: Mapping[str, Any]) -> Any:
    """Its text alone, or parts if it has pictures. MaiBot takes the same form."""
    if "pictures" not in message:
        return message["content"]
    urls = (f"data:{JPEG};base64,{picture}" for picture in message["pictures"])
    parts = [{"type": "image_url", "image_url": {"url": url}} for url in urls]
    return [*parts, _block(message["content"])]


def body_for(
    endpoint: Endpoint, messages: Sequence[Message], options: Mapping[str, Any]
) -> dict[str, Any]:
    body = {"model": endpoint.model, **options}
    is_marked, is_prefix = body.pop("cache_control", False), body.pop("prefix", False)
    sent: list[dict[str, Any]] = [dict(message) for message in messages]
    if endpoint.api == "anthropic" or "claude" in endpoint.model.lower():
        sent = [message for message in sent if message["content"].strip()]
        if sent and sent[-1]["role"] == "assistant":
            sent[-1]["content"] = sent[-1]["content"].rstrip()
    marks = _cache_marks([message["role"] for message in sent]) if is_marked else ()
    if endpoint.api == "anthropic":
        if stop := body.pop("stop", None):
            body["stop_sequences"] = [stop] if isinstance(stop, str) else stop
        return {"max_tokens": DEFAULT_REPLY_TOKENS} | body | _for_anthropic(sent, marks)
    for place in marks:
        sent[place]["content"] = [_block(sent[place]["content"], is_marked=True)]
    for message in (message for message in sent if "pictures" in message):  # A user's: unmarked.
        message["content"] = openai_content(message)
        del message["pictures"]
    if is_prefix:
        sent[-1]["prefix"] = True
    if "stream" not in body:
        body.pop("stream_options", None)
    return body | {"messages": sent}


def _cache_marks(roles: Sequence[str]) -> set[int]:
    """Claude caches only up to a mark, and finds an earlier call's mark within 20 blocks of one.

    The last user message is worded differently next turn, so a mark there would never be read.
    The reply before it stays, unless a preset puts notes a few messages deep: hence the older ones.
    """
    replies = [place for place, role in enumerate(roles[:-1]) if role == "assistant"]
    marks = {replies[-back] for back in MARKED_REPLIES if back <= len(replies)}
    return marks | ({system - 1} if (system := _system_count(roles)) else set())


def _system_count(roles: Sequence[str]) -> int:
    """Of the messages that open the prompt. With no others, they have to be the user's."""
    return next((place for place, role in enumerate(roles) if role != "system"), 0)


def _block(text: str, *, is_marked: bool = False) -> dict[str, Any]:
    mark = {"cache_control": {"type": "ephemeral"}} if is_marked else {}
    return {"type": "text", "text": text, **mark}


def _for_anthropic(messages: Sequence[Mapping[str, Any]], marks: Collection[int]) -> dict[str, Any]:
    """Each message stays a block of its own, so that its bytes are the same next turn."""
    blocks = [_block(m["content"], is_marked=place in marks) for place, m in enumerate(messages)]
    system = _system_count([message["role"] for message in messages])
    turns: list[dict[str, Any]] = [{"role": "user", "content": []}]
    for message, block in zip(messages[system:], blocks[system:], strict=True):
        role = "assistant" if message["role"] == "assistant" else "user"
        if role != turns[-1]["role"]:
            turns.append({"role": role, "content": []})
        for picture in message.get("pictures", ()):
            source = {"type": "base64", "media_type": JPEG, "data": picture}
            turns[-1]["content"].append({"type": "image", "source": source})
        turns[-1]["content"].append(block)
    turns[0]["content"] = turns[0]["content"] or [_block(OPENING)]
    return {"messages": turns} | ({"system": blocks[:system]} if system else {})
