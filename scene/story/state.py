"""What a story knows at one turn, how a trailer or `set` changes that, and its size limits."""

import json
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import reduce
from typing import Literal

from pydantic import JsonValue, TypeAdapter

from ...errors import UserError
from ..reply import Trailer
from .secrets import is_secret, without_secrets

StateMode = Literal["inline", "planner", "off", "own"]  # "own": the card's or the preset's way.
Menu = dict[str, JsonValue]  # The `body` and `actions` of an Adaptive Card; empty if there is none.

MAX_VARIABLES = 200
MAX_NAME_CHARS = 64
MAX_VALUE_CHARS = 1_000
MAX_STATE_CHARS = 12_000  # Names and values together.
MAX_CARD_CHARS = 4_000  # As compact JSON.
MENU = "adaptive_card"
SECRET = "_"  # Stands for the name of any secret.

_JSON: TypeAdapter[JsonValue] = TypeAdapter(JsonValue)


@dataclass(frozen=True)
class StoryState:
    """What the model keeps track of through its trailers: flat variables and two menus."""

    variables: Mapping[str, JsonValue] = field(default_factory=dict)
    members: tuple[str, ...] = ()  # The variables that were written inside an object.
    menu: Menu = field(default_factory=dict)  # The protocol's `global` card, which lasts.
    assist: Menu = field(default_factory=dict)  # The card of the latest reply.
    refused: tuple[str, ...] = ()  # What passed a limit in that reply: a variable or a menu.
    by_players: tuple[str, ...] = ()  # The variables whose value is one that a player set.

    @property
    def public(self) -> "PublicState":
        return PublicState(
            without_secrets(self.variables),
            without_secrets(self.menu),
            without_secrets(self.assist),
            tuple(dict.fromkeys(SECRET if is_secret(name) else name for name in self.refused)),
        )

    @property
    def secrets(self) -> dict[str, JsonValue]:
        """The variables that `public` leaves out, whole or in part."""
        public = self.public.variables
        return {name: value for name, value in self.variables.items() if public.get(name) != value}


@dataclass(frozen=True)
class PublicState:
    """The state less its secrets. All but the narrator, the planner and the pages read this."""

    variables: Mapping[str, JsonValue]
    menu: Menu
    assist: Menu
    refused: tuple[str, ...]

    def as_macros(self) -> dict[str, str]:
        """A macro may copy what it reads to a variable that a display script prints."""
        return {name: as_text(value) for name, value in self.variables.items()}


def as_text(value: JsonValue) -> str:
    return value if isinstance(value, str) else as_json(value)


def as_json(value: object) -> str:
    return json.dumps(value, ensure_ascii=False, separators=(",", ":"))


def state_after(state: StoryState, trailers: Sequence[Trailer]) -> StoryState:
    """After a new reply, which ends the menu of the one before."""
    return reduce(applied, trailers, replace(state, assist={}, refused=()))


def applied(state: StoryState, trailer: Trailer) -> StoryState:
    """Its variables change together or not at all: gold is never spent on an item that is lost."""
    changes = {name.strip(): value for name, value in trailer.variables.items() if name.strip()}
    # What was flattened out of an object goes when that object is deleted or becomes a value.
    gone = tuple(
        f"{n}_" for n, value in changes.items() if value is None or n not in state.variables
    )
    members = {name: None for name in state.members if name.startswith(gone)}
    variables: dict[str, JsonValue] = {
        n: v for n, v in {**state.variables, **members, **changes}.items() if v is not None
    }
    refused = list(state.refused)
    if culprit := _past_a_limit(variables, changes):
        variables = dict(state.variables)
        refused.append(culprit[0][:MAX_NAME_CHARS])
    menus = {"global": state.menu, "assist": state.assist}
    for name, menu in trailer.cards.items():
        if len(as_json(menu)) > MAX_CARD_CHARS:
            refused.append(MENU)
        else:
            menus[name] = {part: items for part, items in menu.items() if items}
    return StoryState(
        variables=variables,
        members=tuple(n for n in variables if n in state.members or n in trailer.members),
        menu=menus["global"],
        assist=menus["assist"],
        refused=tuple(dict.fromkeys(refused)),
        by_players=tuple(n for n in state.by_players if variables.get(n) == state.variables.get(n)),
    )


def with_variable(state: StoryState, name: str, typed: str) -> StoryState:
    """As a player corrects it: `7` is a number, `true` a switch, and no value deletes."""
    value: JsonValue = typed or None
    with suppress(ValueError):
        parsed = _JSON.validate_json(typed)
        exact = json.dumps(parsed, allow_nan=False) == typed  # Not so of version 1.10.
        if isinstance(parsed, list | str) or (exact and not isinstance(parsed, dict)):
            value = parsed
    variables = {n: v for n, v in {**state.variables, name: value}.items() if v is not None}
    if culprit := _past_a_limit(variables, {name: value}):
        raise culprit[1]
    by_players = tuple(n for n in variables if n == name or n in state.by_players)
    return replace(state, variables=variables, by_players=by_players)


def _past_a_limit(
    variables: Mapping[str, JsonValue], changes: Mapping[str, JsonValue]
) -> tuple[str, UserError] | None:
    """The change that is most to blame, and why."""
    sizes = {name: len(as_text(value)) for name, value in changes.items() if value is not None}
    if not sizes:
        return None
    if not 0 < len(longest := max(sizes, key=len)) <= MAX_NAME_CHARS:
        return longest, UserError("state.long_name", limit=MAX_NAME_CHARS)
    if sizes[largest := max(sizes, key=sizes.__getitem__)] > MAX_VALUE_CHARS:
        return largest, UserError("state.long_value", limit=MAX_VALUE_CHARS)
    if len(variables) > MAX_VARIABLES:
        return [*variables][-1], UserError("state.too_many", limit=MAX_VARIABLES)
    if sum(len(name) + len(as_text(value)) for name, value in variables.items()) > MAX_STATE_CHARS:
        return largest, UserError("state.too_big", limit=MAX_STATE_CHARS)
    return None
