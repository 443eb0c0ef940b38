"""The parts of a text that are for MVU and not for its readers."""

import re
from collections.abc import Iterator

from .commands import CALL_START, find_calls

PLACEHOLDER = "<StatusPlaceHolderImpl/>"

_STATUS = "status_current_variables?"
_UPDATES = "update_?variables?|json_?patch|initvar"
_STATUS_TAG = re.compile(rf"<(/?)({_STATUS})>", re.I)
_TAG = re.compile(rf"<(/?)({_UPDATES}|{_STATUS})(?:\s[^<>]{{0,100}})?>", re.I)
_ANY = re.compile(rf"<(?:/?(?:{_UPDATES}|{_STATUS})|upda|json)|_\.", re.I)
_BLOCK_BODY = re.compile(r"[ \t\r]*(?:[\n<\[{]|_\.|```|\Z)")
_PATCH_END = re.compile(r"</json_?patch>", re.I)
_CUT_OFF = re.compile(r"_.*|</?\w*")
_CALL_LINE = re.compile(rf"^[ \t]*{CALL_START}.*", re.M)

_GAP = "\0"  # Where something was, until what only wrapped it is gone too.
_GAPS = r"\s*\0[\s\0]*"
_ANALYSIS = re.compile(
    rf"<(analy[sz](?:is|e))>(?:(?!</?\1>)[^\0])*</\1>(?=\s*(?:```\w*\s*)?{_GAP})", re.I
)
_FENCE = re.compile(r"```[\w-]*(.*?)(?:```|\Z)", re.S)
_WRAPPER = re.compile(rf"<!--{_GAPS}-->|<(\w+)>(?:\s*<summary>[^<]*</summary>)?{_GAPS}</\1>", re.I)
_SPACE = re.compile(r"[\s\0]+")


def as_stored(reply: str) -> str:
    """A reply without the state that the model echoed, which would go stale in the history."""
    if not _STATUS_TAG.search(reply):
        return reply
    return _closed_up(_without_blocks(reply.replace(_GAP, ""), _STATUS_TAG))


def without_updates(text: str) -> str:
    """The text as players should read it."""
    if not _ANY.search(text):
        return text
    rest = _without_blocks(text.replace(_GAP, ""), _TAG)
    rest = _cut(rest, ((call.start, call.end) for call in find_calls(rest, [])))
    rest = _CALL_LINE.sub(_GAP, rest)
    head, bracket, tail = rest.rpartition("<")
    tail = tail.rstrip().lower()
    if (
        bracket
        and len(tail) > 3
        and any(t.startswith(tail) for t in ("updatevariable", "jsonpatch"))
    ):
        rest = head + _GAP  # The reply was cut off within the tag.
    return _closed_up(_ANALYSIS.sub(_GAP, rest)) if _GAP in rest else text


def _without_blocks(text: str, tags: re.Pattern[str]) -> str:
    spans: list[tuple[int, int]] = []
    opened: dict[str, re.Match[str]] = {}
    for tag in tags.finditer(text):
        spans.append(tag.span())
        name = tag[2].lower().replace("_", "").removesuffix("s")
        if not tag[1]:
            opened[name] = tag  # An earlier one that is still open was only mentioned.
        elif start := opened.pop(name, None):
            spans.append((start.start(), tag.end()))
            opened = {n: t for n, t in opened.items() if t.start() < start.start()}
    for name, tag in opened.items():
        if _BLOCK_BODY.match(text, tag.end()):
            spans.append((tag.start(), _end_of_unclosed(text, name, tag.end())))
    return _cut(text, iter(sorted(spans)))


def _end_of_unclosed(text: str, name: str, start: int) -> int:
    """Story may follow the last command of an update. Any other block runs to the next tag."""
    if name == "updatevariable":
        ends = [end.end() for end in _PATCH_END.finditer(text)]
        last = max(ends + [call.end for call in find_calls(text, [])], default=0)
        story_follows = last > start and not _CUT_OFF.fullmatch(text[last:].strip())
        return last if story_follows else len(text)
    following = _TAG.search(text, start)
    return following.start() if following else len(text)


def _cut(text: str, spans: Iterator[tuple[int, int]]) -> str:
    parts, position = [], 0
    for start, end in spans:
        if end > position:
            kept = PLACEHOLDER if PLACEHOLDER in text[max(start, position) : end] else ""
            parts += [text[position:start], _GAP, kept]
            position = end
    return "".join(parts) + text[position:]


def _closed_up(text: str) -> str:
    def fence(found: re.Match[str]) -> str:
        return _GAP if _GAP in found[1] and _SPACE.fullmatch(found[1]) else found[0]

    def space(found: re.Match[str]) -> str:
        if _GAP not in found[0]:
            return found[0]
        pieces = found[0].split(_GAP)
        return max(pieces[0], pieces[-1], key=lambda piece: piece.count("\n"))

    return _SPACE.sub(space, _WRAPPER.sub(_GAP, _FENCE.sub(fence, text))).strip()
