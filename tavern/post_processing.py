"""What SillyTavern's server does to a request, by a preset's `custom_prompt_post_processing`."""

from collections.abc import Mapping, Sequence
from typing import Literal

from ..assembler.blocks import Message, Role

# "merge" joins neighbours of one role. "semi" also leaves no system message but the first, "strict"
# also has the user speak first, and "single" makes one user message of all.
PostProcessing = Literal["none", "merge", "semi", "strict", "single"]

_EXAMPLE_ROLES: dict[str, Role] = {"example_user": "user", "example_assistant": "assistant"}


def post_process(
    messages: Sequence[Message], mode: PostProcessing, names: Mapping[Role, str], filler: str
) -> list[Message]:
    """`names` are those of the user and the assistant. `filler` stands where a user must speak."""
    if mode == "none":
        return list(messages)
    merged = _merged([_with_speaker(message, mode, names) for message in messages])
    if mode in ("semi", "strict"):
        merged[1:] = [_as_user(m) if m["role"] == "system" else m for m in merged[1:]]
    first = int(bool(merged) and merged[0]["role"] == "system")
    if not merged or (mode == "strict" and [m["role"] for m in merged[first:][:1]] != ["user"]):
        merged.insert(first, Message(role="user", content=filler))
    return _merged(merged)


def _with_speaker(message: Message, mode: PostProcessing, names: Mapping[Role, str]) -> Message:
    """A message's name moves into its text."""
    role, text, name = message["role"], message["content"], message.get("name", "")
    if role == "system":
        name = names.get(_EXAMPLE_ROLES[name], "") if name in _EXAMPLE_ROLES else ""
    for speaker in (name, names.get(role, "") if mode == "single" else ""):
        if speaker and not text.startswith(f"{speaker}: "):
            text = f"{speaker}: {text}"
    return Message(role="user" if mode == "single" else role, content=text)


def _as_user(message: Message) -> Message:
    return Message(role="user", content=message["content"])


def _merged(messages: Sequence[Message]) -> list[Message]:
    runs: list[tuple[Role, list[str]]] = []
    for message in messages:
        if runs and runs[-1][0] == message["role"] and message["content"]:
            runs[-1][1].append(message["content"])
        else:
            runs.append((message["role"], [message["content"]]))
    return [Message(role=role, content="\n\n".join(texts)) for role, texts in runs]
