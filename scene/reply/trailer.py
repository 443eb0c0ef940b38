"""Parting the story from the trailer, however the model has mangled it."""

import re
from dataclasses import dataclass, field

from pydantic import JsonValue

from .loose_json import Reader, is_whole
from .markers import ANY_MARKER, ANY_SECTION, MARKER
from .thinking import without_thinking

_QUOTE = r"""\\?["'“”‘’]"""
_SECTION_KEY = rf"(?:{_QUOTE})?(?<![A-Za-z_]){ANY_SECTION}(?:{_QUOTE})?[ \t]*[:：]"
_START = re.compile(
    rf"(?P<marker>{ANY_MARKER})|\{{(?=\s*+(?:{_QUOTE}|//|[\w.]{{1,64}}[:：]))|{_SECTION_KEY}"
)
_UP_TO_JSON = re.compile(rf"""(?:[\s:："'\[]|```(?i:json\w?)?|`)*+(?=\{{|{ANY_SECTION})""")
_TRAILING_MARKS = re.compile(
    r"""(?:\s*+[}\]](?!\w)|[,;])*+(?:["'](?![^\s<])|\s*+"\w*+"?\Z)?(?:<<<[A-Z]*+(?=\s))?"""
)
# After a break in the JSON: the rest of its line, and the lines that still look like it.
_WRECKAGE = re.compile(
    r"""(?:(?:[^\n<}\]]{0,2000}+[}\]])++|[ \t,]*\\?["'][^\n<]*)?[ \t,]*"""
    r"""(?:\s*\n(?:[ \t]*(?:[{}\]]|\[[{"\s]|"[^"\n]*(?:"\s*:|"?\Z))|[ \t]+[\w-]+:)[^\n<]*)*+"""
)
_MARKER_NEXT = re.compile(rf"\s*{ANY_MARKER}(?!\s*[{{`])")
_STORY_NEXT = re.compile(rf"""[ \t\r]*\n\s*+(?!{ANY_MARKER}|[,/`]|[^\n]*":)""")
_FENCE_BEFORE = re.compile(r"```[\w]*\s*\Z")
_FENCE_AFTER = re.compile(r"\s*`+(?!\w)")
_CUT_OFF = re.compile(
    r"""(?:```\w*\s*)?(?:(<<+/?|^<)([A-Z]*)|\{\s*"(\w*)"?|(?<=\n)\{\s*)\Z""", re.MULTILINE
)
_JSON_SIGNS = re.compile(r'[{}]|":|```json')

_SECTIONS = {
    "newvariables": "variables",
    "adaptivecard": "cards",
    "adaptivecards": "cards",
    "mcptools": "tools",
    # What the model is told each turn. A copy of it is hidden, and changes nothing.
    "currentvariables": "echo",
    "currentadaptivecard": "echo",
}
_CARDS = ("global", "assist")


@dataclass(frozen=True)
class ToolCall:
    action: str
    parameters: dict[str, JsonValue]


@dataclass
class Trailer:
    """All that was surely whole. What is absent is to stay as it was."""

    variables: dict[str, JsonValue] = field(default_factory=dict)  # None deletes.
    cards: dict[str, dict[str, JsonValue]] = field(default_factory=dict)  # `global`, `assist`.
    tools: list[ToolCall] = field(default_factory=list)


@dataclass(frozen=True)
class Split:
    story: str
    trailer: Trailer


def split_reply(text: str, prefill: str = "") -> Split:
    """The story, as the model marked it up, and the trailer. Thinking is in neither."""
    text = without_thinking(text.encode(errors="ignore").decode(), prefill)
    trailer = Trailer()
    pieces: list[str] = []  # The text around markers and JSON.
    enclosed: set[int] = set()  # The pieces that lie between two markers.
    opened: int | None = None
    kept = position = 0
    after_json = False
    while found := _START.search(text, position):
        start = found.start()
        leads = _UP_TO_JSON.match(text, found.end()) if found["marker"] else None
        if found["marker"] and not leads:
            pieces.append(text[kept:start])
            if opened is not None:
                enclosed.update(range(opened, len(pieces)))
            closes = opened is not None or (after_json and not pieces[-1].strip("` \r\n"))
            opened = None if closes else len(pieces)
            kept = position = found.end()
            after_json = False
            continue
        reader = Reader(text, leads.end() if leads else start)
        members = reader.document()
        position = max(reader.position, found.end())
        if not _gather(members, trailer):
            if leads or _MARKER_NEXT.match(text, position):
                inner = members.get("variables")
                _take_variables(inner if isinstance(inner, dict) else members, trailer)
            elif not re.search(ANY_SECTION, text[start:position]):
                continue  # Some JSON that the story itself shows.
        pieces.append(text[kept:start])
        if leads:
            opened = len(pieces)
        rest = (_WRECKAGE if reader.broken else _TRAILING_MARKS).match(text, position)
        assert rest
        if leads and "`" in leads[0]:
            rest = _FENCE_AFTER.match(text, rest.end()) or rest
        kept = rest.end()
        position, after_json = kept, True
        if not reader.broken and _STORY_NEXT.match(text, kept):
            opened = None
    pieces.append(_without_cut_off_start(text[kept:]))
    if opened is not None and not after_json and _JSON_SIGNS.search(pieces[-1]):
        enclosed.add(len(pieces) - 1)

    story = _join([piece for index, piece in enumerate(pieces) if index not in enclosed])
    # A model may put the markers around its story too.
    return Split(story or _join([p for p in pieces if not _JSON_SIGNS.search(p)]), trailer)


def _without_cut_off_start(text: str) -> str:
    """Drop a trailer that the reply limit ended before it could be known for one."""
    found = _CUT_OFF.search(text, max(0, len(text) - 60))
    if not found:
        return text
    if found[1]:
        begun = MARKER.lstrip("<").startswith(found[2])
    else:
        begun = any(name.startswith((found[3] or "").replace("_", "")) for name in _SECTIONS)
    return text[: found.start()] if begun else text


def _join(pieces: list[str]) -> str:
    """The pieces as paragraphs, less the code fence that stood around a trailer."""
    paragraphs = []
    fenced = False
    for index, piece in enumerate(pieces):
        if fenced and (closing := _FENCE_AFTER.match(piece)):
            piece, fenced = piece[closing.end() :], False
        if index < len(pieces) - 1 and piece.count("```") % 2:
            piece, fenced = _FENCE_BEFORE.subn("", piece)[0], True
        if index < len(pieces) - 1 and re.search(r"(?<!\S)`\Z", piece):
            piece, fenced = piece[:-1], True
        if piece.strip("` \t\r\n"):
            paragraphs.append(piece.strip())
    return "\n\n".join(paragraphs).strip()


def _section(key: str) -> str | None:
    return _SECTIONS.get(re.sub(r"[\\_]", "", key.lower()))


def _gather(members: dict[str, JsonValue], trailer: Trailer) -> bool:
    """Take each section from wherever the model's braces have put it. False if there is none."""
    found = False
    for key, value in members.items():
        section = _section(key)
        if section and isinstance(value, str) and value.startswith(("{", "[")):
            value = Reader(f'{{"value":{value}}}').document().get("value")  # Encoded twice.
        if section == "variables":
            for part in value if isinstance(value, list) else [value]:
                if isinstance(part, dict):
                    _take_variables(part, trailer)
        elif section == "cards":
            _take_cards(value, trailer)
        elif section == "tools":
            trailer.tools = _tool_calls(value) or trailer.tools
        elif section is None and isinstance(value, dict):
            found |= _gather(value, trailer)
        found |= section is not None
    if found:
        _take_named_cards(members, trailer)
    return found


def _take_variables(members: dict[str, JsonValue], trailer: Trailer) -> None:
    _gather({key: value for key, value in members.items() if _section(key)}, trailer)
    for key, value in members.items():
        if key in _CARDS and isinstance(value, dict) and (not value or _is_card(value)):
            _take_named_cards({key: value}, trailer)
        elif not _section(key):
            trailer.variables.update(_flat(key, value))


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
        _gather(value, trailer)


def _take_named_cards(members: dict[str, JsonValue], trailer: Trailer) -> None:
    for name in _CARDS:
        card = members.get(name, False)
        if card is None:
            trailer.cards[name] = {}
        elif isinstance(card, dict):
            parts = {key: part for key, part in card.items() if key in ("body", "actions")}
            if is_whole(card) or (len(parts) == 2 and all(map(is_whole, parts.values()))):
                trailer.cards[name] = parts
            _take_named_cards(card, trailer)


def _tool_calls(value: JsonValue) -> list[ToolCall]:
    calls = []
    for entry in value if isinstance(value, list) else [value]:
        if isinstance(entry, dict) and is_whole(entry):
            action = entry.get("action") or entry.get("name")
            parameters = entry.get("parameters") or entry.get("arguments") or {}
            if isinstance(action, str) and isinstance(parameters, dict):
                calls.append(ToolCall(action, parameters))
    return calls
