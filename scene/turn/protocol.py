"""What the model is told: the protocol and the tools once, the state each turn."""

from collections.abc import Sequence
from datetime import datetime

from ...assembler.blocks import Block
from ...messages import Language, Text
from ..ports import Tool
from ..reply import escape_markers
from ..story.state import (
    MAX_CARD_CHARS,
    MAX_STATE_CHARS,
    MAX_VALUE_CHARS,
    MAX_VARIABLES,
    StateMode,
    StoryState,
    as_json,
    as_text,
)

MAX_TOOLS = 40
MAX_TOOL_CHARS = 1_200  # Of one tool's description and schema in the prompt.

_SAYS_NOTHING = ("type", "title", "$schema")


def standing_blocks(mode: StateMode, tools: Sequence[Tool], language: Language) -> list[Block]:
    if mode == "inline":
        rules = protocol(tools, language)
    elif mode == "own" and tools:  # The owner has listed them, and no card has a way to call them.
        rules = protocol(tools, language, "protocol.only_tools")
    else:
        return []
    return [Block("state.protocol", "state", "system", rules, required=True)]


def passing_blocks(
    state: StoryState, mode: StateMode, now: datetime, language: Language
) -> list[Block]:
    if mode == "off":
        return []
    if mode == "own":
        return _set_by_players(state, language)
    # The history holds no trailers, so without a reminder a model soon stops writing them.
    note = Text(f"protocol.note_{mode}").render(language)
    if state.refused:
        limits = {"count": MAX_VARIABLES, "chars": MAX_VALUE_CHARS, "total": MAX_STATE_CHARS}
        names = [escape_markers(name) for name in state.refused]
        note += "\n" + Text("protocol.refused", names=names, menu=MAX_CARD_CHARS, **limits).render(
            language
        )
    content = f"{current(state, now)}\n{note}"
    return [Block("state.current", "state", "user", content, required=True)]


def protocol(tools: Sequence[Tool], language: Language, key: str = "protocol.rules") -> str:
    rules = Text(key).render(language)
    return "\n".join([rules, *map(_tool_line, tools[:MAX_TOOLS])])


def current(state: StoryState, now: datetime) -> str:
    variables = escape_markers(as_json(state.variables))
    cards = escape_markers(as_json({"global": state.menu, "assist": state.assist}))
    timestamp = now.isoformat(timespec="seconds")
    return (
        f'{{"current_variables":{variables},"current_adaptive_card":{cards},'
        f'"timestamp":"{timestamp}"}}'
    )


def _set_by_players(state: StoryState, language: Language) -> list[Block]:
    """The other variables are left over from our protocol, and nothing keeps them true."""
    rows = [f"{n}: {as_text(v)}" for n, v in state.variables.items() if n in state.by_players]
    note = Text("protocol.set_by_players", rows=escape_markers("\n".join(rows))).render(language)
    return [Block("state.current", "state", "user", note, required=True)] if rows else []


def _tool_line(tool: Tool) -> str:
    schema = {k: _untitled(v) for k, v in tool.parameters.items() if k not in _SAYS_NOTHING}
    description = " ".join(tool.description.split())[: MAX_TOOL_CHARS // 3]
    about = f"{description} {as_json(schema) if schema else ''}".strip()
    cut = "…" if len(about) > MAX_TOOL_CHARS else ""
    return f"{tool.name} {escape_markers(about[:MAX_TOOL_CHARS])}{cut}".strip()


def _untitled(schema: object) -> object:
    """Generated schemas repeat each name as a title. A parameter that is called so is an object."""
    if not isinstance(schema, dict):
        return schema
    return {k: _untitled(v) for k, v in schema.items() if k != "title" or isinstance(v, dict)}
