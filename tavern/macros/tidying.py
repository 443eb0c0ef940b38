"""Remove template code and mend unpaired braces before a text is parsed."""

import re
from dataclasses import dataclass

from ..spaces import SPACE
from .inert import GUARD, escape_sign
from .syntax import HEAD
from .table import MACROS

_TEMPLATE_CODE = re.compile(r"<%.*?(?:%>|\Z)", re.DOTALL)
_ESCAPED = re.compile(r"\\([{}])")
_NO_COLON = re.compile(r"(\{\{(?:random|pick|roll))(?:：++|(?=[0-9]))", re.IGNORECASE)
_BRACE = re.compile(rf"\{{\{{(?!\{{)|[{{}}](?!(?<={GUARD}.){GUARD})|\n")
_UP_TO_BRACE = re.compile(rf"[^:|{{}}{SPACE}]*+(?=\{{)")

Edit = tuple[int, int, str]  # Start, width and replacement.


def without_template_code(text: str) -> str:
    """Drop EJS tags, which only an extension of SillyTavern can run."""
    return _TEMPLATE_CODE.sub("", text)


@dataclass(slots=True)
class _Opening:
    start: int
    width: int
    is_macro: bool
    is_known: bool
    name_end: int | None  # For a macro that takes no argument.
    lone_brace: int | None = None
    line_end: int | None = None


def pair_braces(text: str) -> str:
    """Pair the braces as their author meant them.

    Braces that belong to no macro are escaped, so that they close none. A known macro that lacks a
    brace gets it; one that is never closed ends with its name or, if it takes arguments, its line.
    """
    text = _ESCAPED.sub(lambda escaped: escape_sign(escaped[1]), text)
    text = _NO_COLON.sub(r"\1:", text)
    edits: list[Edit] = []
    stack: list[_Opening] = []
    position = 0
    while sign := _BRACE.search(text, position):
        at, position = sign.span()
        top = stack[-1] if stack else None
        doubled = text.startswith("}}", at)
        if sign[0][0] == "{":
            stack.append(_opening(text, at, position, edits))
        elif top is None:
            continue
        elif sign[0] == "\n":
            top.line_end = top.line_end or at
        elif top.width == 2 and not doubled and top.name_end == at:
            stack.pop()
            edits.append((at, 1, "}}"))
        elif top.width == 2 and not doubled:
            top.lone_brace = top.lone_brace or at
        elif doubled and top.is_known and (top.width == 2 or len(stack) == 1):
            edits.append((stack.pop().start, top.width, "{{"))
            position += 1
        else:
            stack.pop()
            position = at + top.width
            could_mislead = not top.is_macro if top.width == 2 else bool(stack)
            if could_mislead:
                edits += [_escaping(text, top.start, top.width), _escaping(text, at, top.width)]
    return _apply(text, edits + _endings(text, stack))


def _opening(text: str, start: int, end: int, edits: list[Edit]) -> _Opening:
    head = HEAD.match(text, end)
    name = (head["name"] or "").lower() if head else ""
    if head and name not in ("", "//") and (stray := _UP_TO_BRACE.match(text, head.end())):
        # The parser would skip the inner macro's braces as stray signs after the name.
        if name in MACROS and end - start == 2:
            edits.append((stray.end(), 0, " "))
        else:
            head = None
    is_known = head is not None and (name in MACROS or not name)
    name_end = head.end() if head and name in MACROS and MACROS[name].most == 0 else None
    return _Opening(start, end - start, head is not None, is_known, name_end)


def _endings(text: str, unclosed: list[_Opening]) -> list[Edit]:
    edits = []
    line_end = len(text)
    for opening in reversed(unclosed):
        line_end = opening.line_end or line_end
        if not opening.is_known or opening.width == 1:
            edits.append(_escaping(text, opening.start, opening.width))
        elif opening.name_end:
            edits.append((opening.name_end, 0, "}}"))
        elif opening.lone_brace:
            edits.append((opening.lone_brace, 1, "}}"))
        else:
            edits.append((line_end, 0, "}}"))
    return edits


def _escaping(text: str, start: int, width: int) -> Edit:
    return start, width, escape_sign(text[start]) * width


def _apply(text: str, edits: list[Edit]) -> str:
    parts = []
    position = 0
    for start, width, replacement in sorted(edits, key=lambda edit: (*edit[:2], edit[2] == " ")):
        parts += [text[position:start], replacement]
        position = start + width
    return "".join(parts) + text[position:]
