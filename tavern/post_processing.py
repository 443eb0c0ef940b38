"""What SillyTavern's server does to a request, by a preset's `custom_prompt_post_processing`."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import NamedTuple

from ..assembler.assemble import assemble
from ..assembler.blocks import (
    Assembly,
    AssemblyRules,
    Block,
    Message,
    PlacedBlock,
    PostProcessing,
    Role,
)

__all__ = ["PostProcessing", "assemble_request", "post_process"]

_EXAMPLE_ROLES: dict[str, Role] = {"example_user": "user", "example_assistant": "assistant"}


class _Run(NamedTuple):
    """Texts that become one message, and the indexes of the messages that they came from."""

    role: Role
    texts: list[str]
    origins: list[int]

    @property
    def message(self) -> Message:
        return Message(role=self.role, content="\n\n".join(self.texts))


def post_process(
    messages: Sequence[Message], mode: PostProcessing, names: Mapping[Role, str], filler: str
) -> list[Message]:
    """`names` are those of the user and the assistant. `filler` stands where a user must speak."""
    if mode == "none":
        return list(messages)
    return [run.message for run in _runs(messages, mode, names, filler)]


def assemble_request(blocks: Sequence[Block], rules: AssemblyRules) -> Assembly:
    """Assemble, then post-process as the rules say. Each block still knows its message."""
    assembly = assemble(blocks, rules)
    if rules.post_processing == "none":
        return assembly
    names: dict[Role, str] = {"user": rules.user_name, "assistant": rules.assistant_name}
    runs = _runs(assembly.messages, rules.post_processing, names, rules.filler)
    homes = {origin: index for index, run in enumerate(runs) for origin in run.origins}
    placed = [PlacedBlock(each.block, each.tokens, homes[each.message]) for each in assembly.placed]
    return replace(assembly, messages=[run.message for run in runs], placed=placed)


def _runs(
    messages: Sequence[Message], mode: PostProcessing, names: Mapping[Role, str], filler: str
) -> list[_Run]:
    runs = _merged(
        [
            _Run(
                "user" if mode == "single" else each["role"], [_spoken(each, mode, names)], [index]
            )
            for index, each in enumerate(messages)
        ]
    )
    if mode in ("semi", "strict"):
        runs[1:] = [run._replace(role="user") if run.role == "system" else run for run in runs[1:]]
    first = int(bool(runs) and runs[0].role == "system")
    user_opens = first < len(runs) and runs[first].role == "user"
    if not runs or (mode == "strict" and not user_opens):
        runs.insert(first, _Run("user", [filler], []))
    return _merged(runs)


def _spoken(message: Message, mode: PostProcessing, names: Mapping[Role, str]) -> str:
    """A message's name moves into its text."""
    role, text, name = message["role"], message["content"], message.get("name", "")
    if role == "system":
        name = names.get(_EXAMPLE_ROLES[name], "") if name in _EXAMPLE_ROLES else ""
    for speaker in (name, names.get(role, "") if mode == "single" else ""):
        if speaker and not text.startswith(f"{speaker}: "):
            text = f"{speaker}: {text}"
    return text


def _merged(runs: Sequence[_Run]) -> list[_Run]:
    merged: list[_Run] = []
    for run in runs:
        if merged and merged[-1].role == run.role and any(run.texts):
            merged[-1].texts.extend(run.texts)
            merged[-1].origins.extend(run.origins)
        else:
            merged.append(run)
    return merged
