"""What a trailer says, wherever the model's braces have put it."""

import re
from dataclasses import dataclass, field

from pydantic import JsonValue

from .loose_json import LooseJsonReader, is_whole

SECTIONS = {
    "newvariables": "variables",
    "adaptivecard": "cards",
    "adaptivecards": "cards",
    "mcptools": "tools",
    # What the model is told each turn. A copy of it is hidden, and changes nothing.
    "currentvariables": "echo",
    "currentadaptivecard": "echo",
    "toolresults": "echo",
}
_CARDS = ("global", "assist")
_ACTION_KEYS = ("action", "name", "tool")
_PARAMETER_KEYS = ("parameters", "params", "arguments", "args")


@dataclass(frozen=True)
class ToolCall:
    """A tool that the model asks for in its trailer."""

    action: str
    parameters: dict[str, JsonValue]


@dataclass
class Trailer:
    """The changes of state and tool calls after a story. What is absent stays as it was."""

    variables: dict[str, JsonValue] = field(default_factory=dict)  # None deletes.
    cards: dict[str, dict[str, JsonValue]] = field(default_factory=dict)  # `global`, `assist`.
    tools: list[ToolCall] = field(default_factory=list)
    whispers: list[tuple[str, str]] = field(default_factory=list)  # To whom, and what.
    members: set[str] = field(default_factory=set, compare=False)  # Variables out of an object.


def _section(key: str) -> str | None:
    return SECTIONS.get(re.sub(r"[\\_]", "", key.lower()))


def gather(members: dict[str, JsonValue], trailer: Trailer) -> bool:
    """Take each section from wherever the model's braces have put it. False if there is none."""
    found = False
    for key, value in members.items():
        section = _section(key)
        if section:
            value = _decoded(value)
        if section == "variables":
            for part in value if isinstance(value, list) else [value]:
                if isinstance(value, list) and (pair := _name_and_value(part)):
                    take_variables(pair, trailer)
                elif isinstance(part, dict):
                    take_variables(part, trailer)
        elif section == "cards":
            _take_cards(value, trailer)
        elif section == "tools":
            trailer.tools = _tool_calls(value) or trailer.tools
        elif section is None and isinstance(value, dict):
            found |= gather(value, trailer)
        found |= section is not None
    if found:
        _take_named_cards(members, trailer)
    return found


def _decoded(value: JsonValue) -> JsonValue:
    """JSON that was encoded twice."""
    if isinstance(value, str) and value.startswith(("{", "[")):
        return LooseJsonReader(f'{{"value":{value}}}').document().get("value", value)
    return value


def _name_and_value(part: JsonValue) -> dict[str, JsonValue]:
    match part:
        case {"name": str(name), "value": value} | {"key": str(name), "value": value}:
            return {name: value}
    return {}


def take_variables(members: dict[str, JsonValue], trailer: Trailer) -> None:
    gather({key: value for key, value in members.items() if _section(key)}, trailer)
    for key, value in members.items():
        if key in _CARDS and isinstance(value, dict) and (not value or _is_card(value)):
            _take_named_cards({key: value}, trailer)
        elif not _section(key):
            trailer.variables.update(flat := _flat(key, value))
            trailer.members.update(flat.keys() - {key})


def _flat(name: str, value: JsonValue) -> dict[str, JsonValue]:
    """`{"mia": {"hp": 3}}` is `mia_hp`, so that a later update of one member keeps the others."""
    if isinstance(value, dict):
        return {
            k: v for key, item in value.items() for k, v in _flat(f"{name}_{key}", item).items()
        }
    return {name: value} if is_whole(value) else {}


def _is_card(members: dict[str, JsonValue]) -> bool:
    return "body" in members or "actions" in members


def _take_cards(value: JsonValue, trailer: Trailer) -> None:
    if value is None or (value == {} and is_whole(value)):
        trailer.cards.update({name: {} for name in _CARDS})
    elif isinstance(value, dict):
        _take_named_cards({"assist": value} if _is_card(value) else value, trailer)
        gather(value, trailer)


def _take_named_cards(members: dict[str, JsonValue], trailer: Trailer) -> None:
    for name in _CARDS:
        card = members.get(name, False)
        if card is None:
            trailer.cards[name] = {}
        elif isinstance(card, list) and is_whole(card):
            trailer.cards[name] = {"actions": card}
        elif isinstance(card, dict):
            parts = {key: part for key, part in card.items() if key in ("body", "actions")}
            if is_whole(card) or (len(parts) == 2 and all(map(is_whole, parts.values()))):
                trailer.cards[name] = parts
            _take_named_cards(card, trailer)


def _tool_calls(value: JsonValue) -> list[ToolCall]:
    entries = value if isinstance(value, list) else [value]
    whole = (entry for entry in entries if isinstance(entry, dict) and is_whole(entry))
    return list(filter(None, map(_tool_call, whole)))


def _tool_call(entry: dict[str, JsonValue]) -> ToolCall | None:
    """With no member that holds its parameters, they stand beside its name."""
    named = next((key for key in _ACTION_KEYS if key in entry), "")
    beside: JsonValue = {key: value for key, value in entry.items() if key != named}
    given = next((entry[key] for key in _PARAMETER_KEYS if key in entry), beside)
    action, parameters = entry.get(named), _decoded(given) or {}
    if isinstance(action, str) and isinstance(parameters, dict) and is_whole(parameters):
        return ToolCall(action, parameters)
    return None
