"""What a story knows at one turn, how a trailer or `set` changes that, and its size limits."""

import json
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import reduce
from typing import Literal

from pydantic import JsonValue, TypeAdapter

from ...errors import UserError
from ...log import logger
from ..reply import Trailer

StateMode = Literal["inline", "planner", "off"]
Menu = dict[str, JsonValue]  # The `body` and `actions` of an Adaptive Card; empty if there is none.

MAX_VARIABLES = 200
MAX_NAME_CHARS = 64
MAX_VALUE_CHARS = 1_000
MAX_STATE_CHARS = 12_000  # Names and values together.
MAX_CARD_CHARS = 4_000  # As compact JSON.

_JSON: TypeAdapter[JsonValue] = TypeAdapter(JsonValue)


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


def state_after(state: StoryState, trailers: Sequence[Trailer]) -> StoryState:
    """After a new reply, which ends the menu of the one before."""
    return reduce(applied, trailers, replace(state, assist={}))


def applied(state: StoryState, trailer: Trailer) -> StoryState:
    """Each change that keeps within the limits is made; what any other names stays as it was."""
    variables = dict(state.variables)
    refusals = []
    replaced = tuple(
        f"{name}_"
        for name, value in trailer.variables.items()
        if value is None or name not in state.variables
    )
    for member in state.members:  # What was flattened out of an object goes with that object.
        if member.startswith(replaced) and member not in trailer.variables:
            variables.pop(member, None)
    # Deletions first, as they make room.
    for name, value in sorted(trailer.variables.items(), key=lambda item: item[1] is not None):
        try:
            _store(variables, name.strip(), value)
        except UserError as refusal:
            refusals.append(refusal)
    if refusals:
        logger.warning(
            "{} of the model's variables were not stored: {}", len(refusals), refusals[0]
        )
    return StoryState(
        variables=variables,
        members=tuple(n for n in variables if n in state.members or n in trailer.members),
        menu=_card(trailer.cards, "global", state.menu),
        assist=_card(trailer.cards, "assist", state.assist),
    )


def with_variable(state: StoryState, name: str, typed: str) -> StoryState:
    """As a player corrects it: `7` is a number, `true` a switch, and no value deletes."""
    value: JsonValue = typed or None
    with suppress(ValueError):
        parsed = _JSON.validate_json(typed)
        exact = json.dumps(parsed, allow_nan=False) == typed  # Not so of version 1.10.
        if isinstance(parsed, list | str) or (exact and not isinstance(parsed, dict)):
            value = parsed
    variables = dict(state.variables)
    _store(variables, name, value)
    return replace(state, variables=variables)


def _store(variables: dict[str, JsonValue], name: str, value: JsonValue) -> None:
    if value is None:
        variables.pop(name, None)
        return
    if not 0 < len(name) <= MAX_NAME_CHARS:
        raise UserError("state.long_name", limit=MAX_NAME_CHARS)
    if len(as_text(value)) > MAX_VALUE_CHARS:
        raise UserError("state.long_value", limit=MAX_VALUE_CHARS)
    if name not in variables and len(variables) >= MAX_VARIABLES:
        raise UserError("state.too_many", limit=MAX_VARIABLES)
    after = {**variables, name: value}
    if sum(len(key) + len(as_text(item)) for key, item in after.items()) > MAX_STATE_CHARS:
        raise UserError("state.too_big", limit=MAX_STATE_CHARS)
    variables[name] = value


def _card(cards: Mapping[str, Menu], name: str, current: Menu) -> Menu:
    card = cards.get(name, current)
    if len(as_json(card)) > MAX_CARD_CHARS:
        logger.warning("The model's {} card is over {} characters", name, MAX_CARD_CHARS)
        return current
    return {part: items for part, items in card.items() if items}
