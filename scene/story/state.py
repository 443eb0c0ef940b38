"""What a story knows at one turn: flat variables and two menus."""

import json
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Literal

from pydantic import JsonValue

StateMode = Literal["inline", "planner", "off"]
Menu = dict[str, JsonValue]  # The `body` and `actions` of an Adaptive Card; empty if there is none.


@dataclass(frozen=True)
class StoryState:
    """What the model keeps track of through its trailers: flat variables and two menus."""

    variables: Mapping[str, JsonValue] = field(default_factory=dict)
    members: tuple[str, ...] = ()  # The variables that were written inside an object.
    menu: Menu = field(default_factory=dict)  # The protocol's `global` card, which lasts.
    assist: Menu = field(default_factory=dict)  # The card of the latest reply.

    def as_macros(self) -> dict[str, str]:
        return {name: as_text(value) for name, value in self.variables.items()}


def as_text(value: JsonValue) -> str:
    return value if isinstance(value, str) else as_json(value)


def as_json(value: object) -> str:
    return json.dumps(value, ensure_ascii=False, separators=(",", ":"))
