"""Write what was recalled as one block, within a budget."""

from collections.abc import Sequence
from dataclasses import dataclass

from ...assembler.blocks import Block
from ...assembler.tokens import estimate
from ...db.memory import MemoryNote
from ...db.passages import Passage
from ...messages import Language, Text
from .passages import split_passages

PRIORITY = 60  # Above the history: an old message gives way to what the player asked about.
MAX_HITS = 5
WIDENED_HITS = 2  # These come with the passages beside them, which say who "she" is.
LINE_TOKENS = 8


@dataclass(frozen=True)
class RecalledMemory:
    """What memory adds to one turn's prompt. It is empty if nothing was recalled."""

    blocks: Sequence[Block] = ()
    text: str = ""  # For `{{engramSummaries}}`.

    def once_in(self, blocks: Sequence[Block]) -> list[Block]:
        """The blocks, less the recall's own if the preset has printed its text already."""
        text = self.text.partition("{{")[0]  # A name may have taken the place of a macro.
        is_printed = text and any(b.source == "preset" and text in b.content for b in blocks)
        return [b for b in blocks if not (is_printed and b.source == "memory")]


def fitting(pins: Sequence[MemoryNote], tokens: int) -> list[MemoryNote]:
    kept = []
    for pin in pins:
        tokens -= _cost(pin.text)
        if tokens < 0:
            break
        kept.append(pin)
    return kept


def recalled(
    pins: Sequence[MemoryNote], hits: Sequence[Passage], tokens: int, language: Language
) -> RecalledMemory:
    room = tokens - sum(_cost(pin.text) for pin in pins)
    said = [pin.text for pin in pins]
    chosen: list[tuple[Passage, str]] = []
    for hit in hits:
        if len(chosen) == MAX_HITS:
            break
        if any(hit.text in text for text in said):
            continue
        forms = [_widened(hit), _bare(hit)] if len(chosen) < WIDENED_HITS else [_bare(hit)]
        if text := next((form for form in forms if _cost(form) <= room), ""):
            chosen.append((hit, text))
            said.append(text)
            room -= _cost(text)
    if not said:
        return RecalledMemory()

    def lines(pinned: Sequence[MemoryNote], found: Sequence[tuple[Passage, str]]) -> str:
        in_order = sorted(found, key=lambda pair: (pair[0].depth, pair[0].id))
        parts = [(Text("memory.from_pin"), pin.text) for pin in reversed(pinned)]
        parts += [(origin(hit), text) for hit, text in in_order]
        return "\n".join(f"[{at.render(language)}] {' '.join(text.split())}" for at, text in parts)

    def framed(text: str) -> str:
        return Text("memory.block", lines=text).render(language)

    bare = [(hit, _bare(hit)) for hit, _ in chosen]
    text = lines(pins, chosen)
    block = Block(
        "memory",
        "memory",
        "user",
        framed(text),
        priority=PRIORITY,
        summary=framed(lines(pins, bare[:3])),
        key_points=framed(lines([], bare[:1]) or lines(pins[:1], [])),
        label=Text("memory.label").render(language),
    )
    return RecalledMemory([block], text)


def origin(hit: Passage | MemoryNote) -> Text:
    return Text(f"memory.from_{hit.kind}", first=hit.first_depth, last=hit.depth)


def _widened(hit: Passage) -> str:
    spans = split_passages(hit.source)
    before = [start for start, _ in spans if start < hit.start]
    after = [stop for _, stop in spans if stop > hit.stop]
    return _quoted(hit, before[-1] if before else hit.start, after[0] if after else hit.stop)


def _bare(hit: Passage) -> str:
    return _quoted(hit, hit.start, hit.stop)


def _quoted(hit: Passage, start: int, stop: int) -> str:
    """A piece from the middle of a group's move keeps its speaker's label."""
    before = hit.source[:start].rpartition("\n")[2]
    is_labelled = hit.kind == "input" and before.startswith("【") and "】" in before
    return (before[: before.index("】") + 1] if is_labelled else "") + hit.source[start:stop]


def _cost(text: str) -> int:
    return estimate(text) + LINE_TOKENS
