"""Parse text into plain strings and macros, in one pass and without recursion on bad input."""

import re
from collections import defaultdict, deque
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from itertools import groupby

from ..spaces import SPACE, trim
from .inert import NAME_QUOTE, unescape_macros
from .limits import check_depth
from .table import MACROS

VARIABLE = r"[a-zA-Z](?:[a-zA-Z0-9_-]*[a-zA-Z0-9_])?"

# All that may follow the opening braces, up to the arguments. Dots alone name no variable.
HEAD = re.compile(
    rf"""(?P<flags>(?:[!?~\#>{SPACE}]|/(?!/))*+)
    (?: (?P<name>//|[a-zA-Z][a-zA-Z0-9_-]*+)
      | (?P<sign>[.$])[{SPACE}]*+
        (?P<variable>{VARIABLE}|{NAME_QUOTE}[^{NAME_QUOTE}]*+{NAME_QUOTE})[{SPACE}]*+
        (?: (?P<count>\+\+|--)[{SPACE}]*+(?=}}}})
          | (?P<operator>\?\?=?|\|\|=?|[-+=!<>]?=|[<>])
          | (?=}}}}))
      | (?P<dots>[.$][.${SPACE}]*+[a-zA-Z]*+)(?=}}}}))""",
    re.VERBOSE,
)
_STRAY = re.compile(rf"[^:|}}{SPACE}]*+")  # Skipped after a name, as in `random@::`.
_SEPARATOR = re.compile(rf"[{SPACE}]*+(::?)?")
_OPENING = re.compile(r"\{\{(?!\{)")
_SIGN = re.compile(r"\{\{|\}\}|::")
OLD_NAME = re.compile(r"<(user|bot|char|group|charIfNotGroup)>", re.IGNORECASE | re.ASCII)
_OLD_TIME = re.compile(r"\{\{time_(UTC[+-][0-9]+)\}\}", re.IGNORECASE)


@dataclass(frozen=True, slots=True)
class MacroCall:
    """A parsed macro: `{{name::a::b}}`, or with a body, `{{name::a}}b{{/name}}`."""

    name: str  # In lower case.
    arguments: tuple["Nodes", ...]
    glue: tuple[str, ...]  # What was written before, between and after the arguments.
    source: str
    offset: int
    closes: bool = False
    keeps_space: bool = False
    body: "Nodes | None" = None
    closer: str = ""
    misplaced: bool = False  # It has a closing tag, but takes no body.


@dataclass(frozen=True, slots=True)
class VariableShorthand:
    """A parsed variable shorthand, such as `{{.name += value}}`."""

    key: str
    operator: str
    value: "Nodes"


Node = str | MacroCall | VariableShorthand
Nodes = tuple[Node, ...]


@dataclass(slots=True)
class _Open:
    """A macro whose closing braces have not come yet."""

    start: int
    head: re.Match[str]
    opening: str
    separator: str
    parts: list[list[Node]] = field(default_factory=lambda: [[]])  # Split at `::`.
    height: int = 1


def modernise(text: str) -> str:
    """Rewrite `<USER>` and the other old forms as macros."""
    text = _OLD_TIME.sub(r"{{time::\1}}", text)
    return OLD_NAME.sub(
        lambda old: "{{char}}" if old[1].lower() == "bot" else f"{{{{{old[1]}}}}}", text
    )


def parse(text: str) -> Nodes:
    nodes: list[Node] = []
    stack: list[_Open] = []
    position = 0
    while sign := (_SIGN if stack else _OPENING).search(text, position):
        current = stack[-1].parts[-1] if stack else nodes
        current.append(text[position : sign.start()])
        position = sign.end()
        if sign[0] == "}}":
            closed = stack.pop()
            check_depth(closed.height)
            if stack:
                stack[-1].height = max(stack[-1].height, closed.height + 1)
            node = _close(closed, text[closed.start : position])
            (stack[-1].parts[-1] if stack else nodes).append(node)
        elif sign[0] == "::" and stack[-1].separator == "::":
            stack[-1].parts.append([])
        elif sign[0] == "{{" and (head := HEAD.match(text, position)):
            stack.append(_open(text, sign.start(), head))
            position = sign.start() + len(stack[-1].opening)
        else:
            current.append(sign[0])
    for unclosed in stack:
        nodes.append(unclosed.opening)
        for index, part in enumerate(unclosed.parts):
            nodes += ["::", *part] if index else part
    return _with_bodies([*nodes, text[position:]])


def walk(nodes: Nodes) -> Iterator[MacroCall | VariableShorthand]:
    for node in nodes:
        if isinstance(node, VariableShorthand):
            yield node
            yield from walk(node.value)
        elif isinstance(node, MacroCall):
            yield node
            for inner in (*node.arguments, node.body or ()):
                yield from walk(inner)


def _open(text: str, start: int, head: re.Match[str]) -> _Open:
    end, separator = head.end(), ""
    if head["name"]:
        if head["name"] != "//" and (stray := _STRAY.match(text, end)):
            end = stray.end()
        if found := _SEPARATOR.match(text, end):
            end, separator = found.end(), found[1] or ""
    return _Open(start, head, text[start:end], separator)


def _close(macro: _Open, source: str) -> Node:
    head = macro.head
    if head["dots"]:
        return ""
    if head["variable"]:
        operator = head["count"] or head["operator"] or ""
        value = _strip(_joined(macro.parts[0]))[1]  # Tags do not pair here.
        variable = trim(unescape_macros(head["variable"]).strip(NAME_QUOTE))
        return VariableShorthand(head["sign"] + variable, operator, value) if variable else ""
    arguments: list[Nodes] = []
    glue = [macro.opening]
    for index, part in enumerate(macro.parts):
        before, argument, after = _strip(_with_bodies(part))
        glue[-1] += ("::" if index else "") + before
        if argument or macro.separator:
            arguments.append(argument)
            glue.append(after)
    glue[-1] += "}}"
    name = head["name"].lower()
    ends_comment = name == "//" and trim(source[len(macro.opening) :]).startswith("/")
    return MacroCall(
        name=name,
        arguments=tuple(arguments),
        glue=tuple(glue),
        source=source,
        offset=macro.start,
        closes="/" in head["flags"] or ends_comment,
        keeps_space="#" in head["flags"],
    )


def _strip(part: Sequence[Node]) -> tuple[str, Nodes, str]:
    """An argument, and the white space before and after it."""
    nodes = list(part)
    before = after = ""
    if nodes and isinstance(first := nodes[0], str):
        nodes[0] = rest = first.lstrip(SPACE)
        before = first[: len(first) - len(rest)]
    if nodes and isinstance(last := nodes[-1], str):
        nodes[-1] = rest = last.rstrip(SPACE)
        after = last[len(rest) :]
    return before, tuple(node for node in nodes if node), after


def _joined(flat: Sequence[Node]) -> list[Node]:
    nodes: list[Node] = []
    for is_text, group in groupby(flat, lambda node: isinstance(node, str)):
        run = list(group)
        nodes += ["".join(map(str, run))] if is_text else run
    return nodes


def _with_bodies(flat: Sequence[Node]) -> Nodes:
    """Move what stands between two tags into the first."""
    nodes = _joined(flat)
    closers = _pair(nodes)

    def nest(start: int, end: int, depth: int) -> Iterator[Node]:
        check_depth(depth)
        while start < end:
            node, last = nodes[start], closers.get(start, end)
            if (
                last < end
                and isinstance(node, MacroCall)
                and isinstance(closer := nodes[last], MacroCall)
            ):
                body = tuple(nest(start + 1, last, depth + 1))
                node, start = replace(node, body=body, closer=closer.source), last
            if node:
                yield node
            start += 1

    return tuple(nest(0, len(nodes), 0))


def _pair(nodes: list[Node]) -> dict[int, int]:
    """Find each opening tag's closing tag, and mark those that should have none."""
    closers: dict[int, int] = {}
    waiting: defaultdict[str, list[int]] = defaultdict(list)
    complete: defaultdict[str, deque[tuple[int, MacroCall]]] = defaultdict(deque)
    for index, node in enumerate(nodes):
        if not isinstance(node, MacroCall):
            continue
        if not node.closes:
            macro = MACROS.get(node.name)
            if macro is None or macro.takes_body(len(node.arguments)):
                waiting[node.name].append(index)
            else:
                complete[node.name].append((index, node))
        elif waiting[node.name]:
            closers[waiting[node.name].pop()] = index
        elif complete[node.name]:
            place, opener = complete[node.name].popleft()
            nodes[place] = replace(opener, misplaced=True)
    return closers
