"""Find the commands in a text: calls such as `_.set('a.b', 1);`, and lists in `<JSONPatch>`."""

import re
from collections.abc import Iterator
from dataclasses import dataclass

from pydantic import JsonValue

from .documents import UnreadableDocument, read_document, unfenced
from .paths import path_of, steps_of
from .values import TreeLimitError, compact

MAX_COMMANDS = 200  # Of one reply.
MAX_BROKEN = 20  # Calls and lists that cannot be read, before the search gives up.
KINDS = {
    "set": "set",
    "add": "add",
    "insert": "insert",
    "assign": "insert",
    "remove": "delete",
    "unset": "delete",
    "delete": "delete",
    "move": "move",
}
CALL_START = rf"_\.({'|'.join(KINDS)})\("
_CALL = re.compile(CALL_START)
_CALL_LINE = re.compile(rf"\n[ \t]*{CALL_START}|</(?i:UpdateVariable)>")
# A quote ends only where an argument can, so that the apostrophe in 'it's late' is text.
_TOKEN = re.compile(r"""(['"`])(?:\\.|[^\\])*?\1(?=\s*(?:[,:)\]}]|//))|[][(){},'"`]""", re.S)
_ENDING = re.compile(r"[ \t]*([;；])?(?:[ \t]*//((?:(?!</|-->).)*))?")
_LINE_END = re.compile(r"[ \t\r]*(?:\n|</|-->|\Z)")
_PATCH = re.compile(
    r"<json_?patch>((?:(?!</?json_?patch>|</UpdateVariable>).)*)(</json_?patch>)?", re.I | re.S
)


@dataclass(frozen=True)
class TreeCommand:
    """A command as event scripts see it. Its arguments are source text, and the first is a path."""

    type: str
    args: tuple[str, ...]
    full_match: str = ""
    reason: str = ""


@dataclass(frozen=True)
class WrittenCall:
    """A call, and where it stands in the text, with its comment."""

    start: int
    end: int
    command: TreeCommand
    has_semicolon: bool


def find_commands(text: str) -> tuple[list[TreeCommand], list[str]]:
    """The commands in their order, and a note on each that cannot be read."""
    found: list[tuple[int, TreeCommand]] = []
    broken: list[str] = []
    lists: list[range] = []
    for block in _PATCH.finditer(text):
        if len(broken) >= MAX_BROKEN or len(found) > MAX_COMMANDS or len(lists) > MAX_COMMANDS:
            break
        body = unfenced(block[1]).strip()
        if not block[2] and not body.startswith("["):
            continue  # The tag is only mentioned.
        lists.append(range(*block.span()))
        try:
            # Repair would pass off the half of a value that was cut off as the whole.
            items = read_document(body, repair=bool(block[2])) or []
        except (UnreadableDocument, TreeLimitError) as error:
            broken.append(f"JSONPatch: {error}")
            continue
        for item in (items if isinstance(items, list) else [items])[: MAX_COMMANDS + 1]:
            if command := _from_patch(item):
                found.append((block.start(), command))
            else:
                broken.append(f"{compact(item)[:100]}: no known op, path or value")
    calls = [c for c in find_calls(text, broken) if not any(c.start in span for span in lists)]
    # Without its semicolon, a call that is also written out in full was only a draft.
    finished = {(call.command.type, call.command.args) for call in calls if call.has_semicolon}
    for call in calls:
        if call.has_semicolon or (call.command.type, call.command.args) not in finished:
            found.append((call.start, call.command))
    return [command for _, command in sorted(found, key=lambda pair: pair[0])], broken


def find_calls(text: str, broken: list[str]) -> Iterator[WrittenCall]:
    """Adds a note to `broken` for each call that does not close."""
    position = bound = failures = 0
    while failures < MAX_BROKEN and (start := _CALL.search(text, position)):
        position = start.end()
        if bound < position:  # A lost quote or bracket must not swallow the next line's call.
            bound = line.start() if (line := _CALL_LINE.search(text, position)) else len(text)
        if not (scanned := _arguments(text, position, bound)):
            broken.append(f"{text[start.start() : bound][:100]}: not closed")
            failures += 1
            continue
        args, position = scanned
        ending = _ENDING.match(text, position)
        assert ending
        before = text[max(0, start.start() - 40) : start.start()].rstrip(" \t")
        alone = before[-1:] in "\n>" and _LINE_END.match(text, ending.end())
        if args and (ending[1] or alone):
            position = ending.end()
            source, reason = text[start.start() : position], (ending[2] or "").strip()
            command = TreeCommand(KINDS[start[1]], args, source, reason)
            yield WrittenCall(start.start(), position, command, bool(ending[1]))


def _arguments(text: str, start: int, bound: int) -> tuple[tuple[str, ...], int] | None:
    """The arguments that begin at `start`, and the place after their closing bracket."""
    args, depth = [], 0
    for token in _TOKEN.finditer(text, start, bound):
        sign = token[0]
        if sign in ("'", '"', "`"):
            break
        if depth == 0 and sign in (",", ")"):
            args.append(text[start : token.start()].strip())
            start = token.end()
            if sign == ")":
                return tuple(filter(None, args)), start
        else:
            depth += (sign in ("(", "[", "{")) - (sign in (")", "]", "}"))
    return None


def _from_patch(item: JsonValue) -> TreeCommand | None:
    if not isinstance(item, dict) or not isinstance(path := item.get("path", item.get("to")), str):
        return None
    args: tuple[str, ...]
    match item:
        case {"op": "replace" | "delta" as op, "value": value}:
            kind, args = "set" if op == "replace" else "add", (_dotted(path), compact(value))
        case {"op": "insert" | "add", "value": value}:
            parent, _, key = path.removeprefix("/").rpartition("/")
            if not parent and (steps := steps_of(key)):  # Written with dots.
                parent, key = path_of(steps[:-1]), steps[-1]
            keys = [key if key.isdecimal() and key.isascii() else compact(key)] if key else []
            kind, args = "insert", (_dotted(parent), *keys, compact(value))
        case {"op": "remove"}:
            kind, args = "delete", (_dotted(path),)
        case {"op": "move", "from": str(source)}:
            kind, args = "move", (_dotted(source), _dotted(path))
        case _:
            return None
    return TreeCommand(kind, args, compact(item), "json_patch")


def _dotted(pointer: str) -> str:
    return pointer.removeprefix("/").replace("/", ".")
