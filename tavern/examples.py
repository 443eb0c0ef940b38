"""A card's example dialogue."""

import re
from dataclasses import dataclass
from typing import Literal

Speaker = Literal["example_user", "example_assistant"]

_START = "<START>"


@dataclass(frozen=True)
class ExampleTurn:
    """What one speaker says in a card's example dialogue."""

    name: Speaker
    text: str


def example_blocks(text: str) -> list[str]:
    if text in ("", _START):
        return []
    return [block.strip() for block in re.split(_START, text.removeprefix(_START), flags=re.I)]


def example_turns(block: str, user: str, char: str) -> list[ExampleTurn]:
    """Lines before the first speaker join the first turn. With no speaker there is no turn."""
    labels: dict[Speaker, str] = {"example_user": f"{user}:", "example_assistant": f"{char}:"}
    turns: list[tuple[Speaker, list[str]]] = []
    lines: list[str] = []
    for line in block.split("\n"):
        speaker = next((name for name, label in labels.items() if line.startswith(label)), None)
        if speaker and not (turns and turns[-1][0] == speaker):
            lines = [] if turns else lines
            turns.append((speaker, lines))
        lines.append(line)
    return [
        ExampleTurn(name, "\n".join(said).replace(labels[name], "", 1).strip())
        for name, said in turns
    ]
