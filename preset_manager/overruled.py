"""Find the entries that a chat's own point of view or length takes the place of."""

import re
from collections.abc import Collection
from dataclasses import replace
from functools import lru_cache
from typing import Literal

from ..tavern.preset import BUILT_IN, PresetEntry
from .compiled import CompiledPreset
from .selection import EntrySelection, Layout, sequence
from .structure.traits import EntryTraits, traits_of

Topic = Literal["pov", "length"]

MAX_LONE_RULE = 600  # Characters. A longer entry that is in no group says more than its name does.

_NAMES: dict[Topic, re.Pattern[str]] = {
    "pov": re.compile(
        r"人[称稱]|[视視]角|(?<![a-z])(pov|person)(?![a-z])|point.of.view|perspective"
    ),
    "length": re.compile(r"字[数數]|篇幅|[长長]度|[长短](回复|输出)|length|word.?count"),
}
_SEVERAL_THINGS = re.compile(r"\w ?[、+&及和与與] ?\w|\band\b")
# The length or point of view of something other than the story, or a rule on who knows what.
_NOT_THE_STORY = re.compile(
    r"思[维維考]|摘要|[总總][结結]|[剧劇][场場]|[选選][项項]|[状狀][态態]|[对對][白话話]|句|段落[长長]"
    r"|^\W*[防抗反]|(?<![a-z])(cot|think|reason|summar|dialog|sentence|anti)"
)


def overruled(
    compiled: CompiledPreset, selection: EntrySelection, layout: Layout, topics: Collection[Topic]
) -> list[PresetEntry]:
    """Those that are on, and are a rule on one of the topics."""
    rules = {key for topic in topics for key in _rules_on(compiled, topic)} - {selection.style}
    on = sequence(compiled, selection, layout) if rules else ()
    return [entry for entry in on if entry.identifier in rules]


def without_overruled(
    compiled: CompiledPreset, selection: EntrySelection, layout: Layout, topics: Collection[Topic]
) -> EntrySelection:
    off = {entry.identifier: False for entry in overruled(compiled, selection, layout, topics)}
    return replace(selection, switches=tuple((dict(selection.switches) | off).items()))


@lru_cache(maxsize=128)
def _rules_on(compiled: CompiledPreset, topic: Topic) -> frozenset[str]:
    spared = BUILT_IN | {style.identifier for style in compiled.styles}
    return frozenset(
        key
        for key, entry in compiled.preset.entries.items()
        if key not in spared and _is_rule(compiled, traits_of(entry), topic)
    )


def _is_rule(compiled: CompiledPreset, traits: EntryTraits, topic: Topic) -> bool:
    """An entry that is about other things too stays: the chat's own rule says that it outranks."""
    if traits.is_heading or _NOT_THE_STORY.search(traits.title):
        return False
    names, group = _NAMES[topic], compiled.groups.get(traits.entry.identifier)
    is_named = bool(names.search(traits.title))
    if group and group.kind == topic:  # It may only stand under such a heading.
        return is_named or not traits.sets or any(names.search(v.lower()) for v in traits.sets)
    return is_named and traits.size <= MAX_LONE_RULE and not _SEVERAL_THINGS.search(traits.title)
