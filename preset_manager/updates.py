"""Tell that two presets are versions of one, match their entries, and carry choices across."""

import re
from collections import Counter, defaultdict
from collections.abc import Callable, Collection, Iterable, Mapping
from dataclasses import replace

from ..tavern.preset import BUILT_IN, Preset, PresetEntry
from ..unicode import folded
from .compiled import CompiledPreset
from .selection import EntrySelection, switched

LEAST_SHARED = 2
ALIKE = 0.6  # The share of their wording that two texts have in common, to be one entry.
COMPARED_CHARS = 2000
MAX_PAIRS = 10_000  # With more, only equal texts are matched.

_NUMBER = re.compile(r"[0-9]+(?:\.[0-9]+)*")


def kinship(before: Collection[object], after: Collection[object]) -> float:
    """The share of two presets' own identifiers that both have; 0 unless it is most of one's."""
    shared = len(set(before) & set(after))
    if shared < LEAST_SHARED or 2 * shared <= min(len(before), len(after)):
        return 0
    return shared / len({*before, *after})


def stem(name: str) -> str:
    """What stands before the version number in a name."""
    return _NUMBER.split(folded(name), maxsplit=1)[0].strip(" _-")


def is_numbered_before(name: str, other: str) -> bool:
    """Whether the names show the order. Authors disagree on 3.15 and 3.2, so those do not."""
    if stem(name) == stem(other):
        for ours, theirs in zip(*(_NUMBER.findall(folded(n)) for n in (name, other)), strict=False):
            if ours != theirs:
                a, b = ours.split("."), theirs.split(".")
                as_decimals = (int(a[0]), a[1:]) < (int(b[0]), b[1:])
                return as_decimals and [*map(int, a)] < [*map(int, b)]
    return False


def successors(old: Preset, new: Preset) -> dict[str, str]:
    """Old identifier to new: by identifier, then name, then content. The same in both ways."""
    found = {key: key for key in old.entries if key in new.entries}
    for match in (_twins, _namesakes, _same_texts, _alike_texts):
        taken = {*found, *found.values(), *BUILT_IN}
        gone, added = ([e for k, e in p.entries.items() if k not in taken] for p in (old, new))
        found |= {a.identifier: b.identifier for a, b in match(gone, added)}
    return found


def carried_over(
    selection: EntrySelection, old: CompiledPreset, new: CompiledPreset, renamed: Mapping[str, str]
) -> EntrySelection:
    """Choices about vanished entries stay, idle, so carrying back gives the same prompt again."""
    # Exchanged, since an idle choice may hold the identifier that an entry now takes.
    keys = {**renamed, **{after: before for before, after in renamed.items()}}
    carried = replace(
        selection,
        style=selection.style and keys.get(selection.style, selection.style),
        switches=tuple((keys.get(key, key), on) for key, on in selection.switches),
        edits=tuple((keys.get(key, key), text) for key, text in selection.edits),
    )
    # A group in which one was switched on may have gained a member that is on.
    rivals = {other for key, on in carried.switches if on for other in new.siblings(key)}
    rivals &= _on(new, carried) - {renamed.get(key) for key in _on(old, selection)}
    off = sorted(rivals - dict(carried.switches).keys())
    return replace(carried, switches=(*carried.switches, *((key, False) for key in off)))


def _on(compiled: CompiledPreset, selection: EntrySelection) -> set[str]:
    return {entry.identifier for entry in switched(compiled, selection) if entry.enabled}


_Entries = list[PresetEntry]
_Pairs = Iterable[tuple[PresetEntry, PresetEntry]]


def _grouped(
    gone: _Entries, added: _Entries, key: Callable[[PresetEntry], object]
) -> list[tuple[_Entries, _Entries]]:
    groups = defaultdict[object, tuple[_Entries, _Entries]](lambda: ([], []))
    for side, entries in enumerate((gone, added)):
        for entry in entries:
            groups[key(entry)][side].append(entry)
    return [sides for shared, sides in groups.items() if shared]


def _twins(gone: _Entries, added: _Entries) -> _Pairs:
    """Where a name is used twice, the text decides, and after that the order."""
    groups = _grouped(gone, added, lambda entry: (entry.name, entry.content))
    return [pair for sides in groups for pair in zip(*sides, strict=False)]


def _namesakes(gone: _Entries, added: _Entries) -> _Pairs:
    groups = _grouped(gone, added, lambda entry: entry.name.strip())
    return [(a[0], b[0]) for a, b in groups if len(a) == len(b) == 1]


def _same_texts(gone: _Entries, added: _Entries) -> _Pairs:
    groups = _grouped(gone, added, lambda entry: entry.content.strip())
    return [(a[0], b[0]) for a, b in groups if len(a) == len(b) == 1]


def _alike_texts(gone: _Entries, added: _Entries) -> _Pairs:
    """Only where neither is like a third: an author's styles are often cut from one pattern."""
    if not 0 < len(gone) * len(added) <= MAX_PAIRS:
        return []
    before, after = ([(e, _wording(e.content)) for e in side] for side in (gone, added))
    pairs = [(a, b) for a, x in before for b, y in after if len(x & y) > ALIKE * len(x | y)]
    uses = Counter(entry.identifier for pair in pairs for entry in pair)
    return [(a, b) for a, b in pairs if uses[a.identifier] == uses[b.identifier] == 1]


def _wording(text: str) -> set[str]:
    text = "".join(text[:COMPARED_CHARS].split())
    return {text[at : at + 4] for at in range(len(text) - 3)}
