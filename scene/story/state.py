"""What a story knows at one turn: flat variables and two cards."""

import json
from typing import Literal

from pydantic import BaseModel, ConfigDict, JsonValue

StateMode = Literal["inline", "planner", "off"]
Menu = dict[str, JsonValue]  # The `body` and `actions` of an Adaptive Card; empty if there is none.


class StoryState(BaseModel):
    model_config = ConfigDict(frozen=True)

    variables: dict[str, JsonValue] = {}
    menu: Menu = {}  # The protocol's `global` card, which lasts.
    assist: Menu = {}  # The card of the latest reply.

    def as_macros(self) -> dict[str, str]:
        return {name: as_text(value) for name, value in self.variables.items()}


def as_text(value: JsonValue) -> str:
    return value if isinstance(value, str) else as_json(value)


def as_json(value: object) -> str:
    return json.dumps(value, ensure_ascii=False, separators=(",", ":"))
