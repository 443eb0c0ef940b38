"""Find the other sets of entries of which only one should be on: point of view, length and more."""

import re
from collections.abc import Callable, Collection, Iterator, Sequence
from dataclasses import dataclass
from itertools import groupby
from typing import Literal

from .sections import PresetSection
from .traits import PICK_ONE, EntryTraits

Kind = Literal["style", "pov", "length", "other"]

_POV = re.compile(r"人[称稱]|[视視]角|\bpov\b|point.of.view|person\b|perspective")
_LENGTH = re.compile(r"字[数數]|篇幅|[长短](回复|输出)|length")
_OPPOSITES = re.compile(r"抢话|[转复]述|\btense\b")
_COUNT = re.compile(r"([2-9二三四五六七八九])[选選择擇][一1]")
_COMBINES = re.compile(r"可(与.*(一起|同时)|叠加|多[开选])|add-?on")
_STACKS = re.compile(
    r"(?<![不勿别])[可能]以?(自由|任意|随意)?([叠疊]加|混[搭合用]|[组組]合|多[开開]|[开选選]多|同[时時][开開]"
    r"|[与和].{0,20}(一起|同时|叠加))|[多复複][选選](?![一1])"
    r"|\b(stackable|combinable|can (be )?(stack|combine|mix)(ed|d)?"
    r"|mix (and|&) match|one or more)\b"
)
_FORBIDS = re.compile(
    r"(不|勿|别|禁止).{0,3}([叠疊]加|混[搭合用]|[多复複][选選开開]|同[时時])|\b(not|non)\b"
)
_SUPPORTS = re.compile(r"[增加][强強]|强化|补充|计算|检查|^\W*[防抗反]")


@dataclass(frozen=True)
class ExclusiveGroup:
    """Entries of which only one should be on."""

    kind: Kind
    members: tuple[str, ...]  # Identifiers.


def find_groups(sections: Sequence[PresetSection], styles: Collection[str]) -> list[ExclusiveGroup]:
    groups: list[ExclusiveGroup] = []
    taken = set(styles)
    for section in sections:
        if not section.listed:
            continue
        for run in _runs(section):
            members = tuple(member.entry.identifier for member in run)
            enabled = sum(member.entry.enabled for member in run)
            # An author who switches two on did not mean them as a choice.
            if len(run) > 1 and enabled <= 1 and taken.isdisjoint(members):
                groups.append(ExclusiveGroup(_kind(run, section.heading), members))
                taken.update(members)
    return groups


def find_combining(sections: Sequence[PresetSection], styles: Collection[str]) -> Iterator[str]:
    """The styles that may be on together, as their names or the headings around them say."""
    for section in sections:
        frames = [frame for frame in (section.heading, section.closer) if frame]
        said = " ".join(f"{frame.name} {frame.entry.content[:100].lower()}" for frame in frames)
        for member in section.members:
            speaks = _STACKS.search(member.name) or PICK_ONE.search(member.name)
            words = member.name if speaks or _FORBIDS.search(member.name) else said
            allows = _STACKS.search(words) and not _FORBIDS.search(words)
            if allows and member.entry.identifier in styles:
                yield member.entry.identifier


def _runs(section: PresetSection) -> Iterator[list[EntryTraits]]:
    """Neighbours that may be a choice, by the surest signal first."""
    members = [member for member in section.members if not _COMBINES.search(member.name)]
    heading = section.heading
    yield from _alike(members, lambda m: m.sets)
    for run in _alike(members, lambda m: (n := _COUNT.search(m.name)) and n[1]):
        size = _count(run[0].name)
        yield from (run[start : start + size] for start in range(0, len(run), size))
    yield from _alike(members, lambda m: PICK_ONE.search(m.name) and (m.emblem, m.label))
    if heading and PICK_ONE.search(heading.name + heading.entry.content[:100].lower()):
        yield members
    if heading in section.titles and heading and _topic(heading) in ("pov", "length"):
        yield [member for member in members if _topic(member) in (None, _topic(heading))]
    yield from _alike(members, _topic)
    yield from _alike(members, lambda m: (topic := _topic(m)) and (topic, m.label, m.emblem))
    for run in _alike(members, lambda m: m.tag and (m.tag, m.emblem)):
        if any(member.entry.enabled for member in run):
            yield run


def _alike(
    members: Sequence[EntryTraits], key: Callable[[EntryTraits], object]
) -> Iterator[list[EntryTraits]]:
    return (list(run) for shared, run in groupby(members, key) if shared)


def _count(name: str) -> int:
    numeral = _COUNT.findall(name)[0]
    return int(numeral) if numeral.isdigit() else "二三四五六七八九".index(numeral) + 2


def _topic(member: EntryTraits) -> str | None:
    if opposite := _OPPOSITES.search(member.title):
        return opposite[0][-1]
    if _SUPPORTS.search(member.title):
        return member.entry.identifier  # It backs up another entry, and so is nobody's rival.
    if _POV.search(member.title):
        return "pov"
    return "length" if _LENGTH.search(member.title) else None


def _kind(run: Sequence[EntryTraits], heading: EntryTraits | None) -> Kind:
    kinds: tuple[tuple[Kind, re.Pattern[str]], ...] = (("pov", _POV), ("length", _LENGTH))
    for kind, word in kinds:
        if 2 * sum(bool(word.search(member.title)) for member in run) > len(run):
            return kind
    if heading is None or any(_OPPOSITES.search(member.title) for member in run):
        return "other"
    return next((kind for kind, word in kinds if word.search(heading.name)), "other")
