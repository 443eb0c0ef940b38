"""Who of a cast speaks in a reply, and whom a move addresses."""

import re
from collections.abc import Mapping, Sequence
from typing import NamedTuple

from ..messages import Text
from .inputs import CastMember

_NARRATOR = [Text("cast.narrator").render(language) for language in ("zh", "en")]
_LINE_START = r"^(?P<tags>(?:<\w{1,30}>)*+)[ \t>*_#]{0,8}+"
# What is written for a script or for MVU, where a name and a colon is a row.
_BLOCK = re.compile(
    r"```.*?```|<(?!content|story|正文)(\w{1,30})\b[^<>]{0,200}>.{0,8000}?</\1>", re.S
)


class ReplyPart(NamedTuple):
    """A stretch of a reply under one name. Its three texts together are the stretch as written."""

    speaker: CastMember | None  # None is the narrator.
    before: str  # Tags that open on the label's line.
    label: str
    body: str


def label_of(member: CastMember) -> str:
    return f"【{member.name}】"


def parts_of(reply: str, cast: Sequence[CastMember]) -> list[ReplyPart]:
    """By its labels, else by `name:`. With neither it is the first card's, as a greeting is."""
    known: dict[str, CastMember | None] = dict.fromkeys(map(str.lower, _NARRATOR))
    known |= _by_name(cast)
    name = _any_of(known)
    marked = rf"{_LINE_START}[【\[]{name}[】\]](?![的和与、(]|'s )[*_]{{0,3}}[:：]?"
    labels = list(re.finditer(marked, reply, re.I | re.M))
    if not labels:
        plain = rf"{_LINE_START}{name}[*_ ]{{0,3}}[:：](?:\*\*)?"
        if labels := list(re.finditer(plain, reply, re.I | re.M)):
            blocks = [range(*block.span()) for block in _BLOCK.finditer(reply)]
            labels = [x for x in labels if not any(x.end() in block for block in blocks)]
    if not labels:
        return [ReplyPart(cast[0], "", "", reply)]
    ends = [*(label.start() for label in labels[1:]), len(reply)]
    parts = [ReplyPart(None, "", "", reply[: labels[0].start()])]
    for label, end in zip(labels, ends, strict=True):
        speaker, written = known.get(label["name"].lower()), reply[label.end("tags") : label.end()]
        parts.append(ReplyPart(speaker, label["tags"], written, reply[label.end() : end]))
    return parts


def continued(reply: str, more: str, cast: Sequence[CastMember]) -> str:
    """If `more` names nobody, whoever spoke last goes on."""
    last = parts_of(reply, cast)[-1]
    return more if parts_of(more, cast)[-1].label else f"{last.label}\n{more}".lstrip()


def without_bare_labels(shown: str, cast: Sequence[CastMember]) -> str:
    """A part that was only a status bar leaves its label behind."""
    parts = (part for part in parts_of(shown, cast) if part.body.strip())
    return "".join(part.before + part.label + part.body for part in parts).strip()


def addressed_in(move: str, cast: Sequence[CastMember]) -> list[CastMember]:
    """By `@name` anywhere, or by a name that opens a post and is followed by a pause."""
    known = _by_name(cast)
    calls = re.finditer(
        rf"(?:(?P<at>[@＠])|^(?:【[^【】\n]*】)?[ \t]*){_any_of(known)}"
        r"(?(at)(?<![a-z](?=[a-z]))|(?= ?[:：,，!！?？]|(?<![a-z]) |$))",
        move,
        re.I | re.M,
    )
    called = {call["name"].lower() for call in calls}
    return [member for member in cast if called & {name.lower() for name in member.names}]


def _by_name(cast: Sequence[CastMember]) -> dict[str, CastMember]:
    others = {name.lower(): member for member in cast for name in member.names}
    return others | {member.name.lower(): member for member in cast}


def _any_of(names: Mapping[str, object]) -> str:
    return f"(?P<name>{'|'.join(map(re.escape, sorted(names, key=len, reverse=True)))})"
