"""Write what was recalled as one block, within a budget."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from ...assembler.blocks import Block
from ...assembler.tokens import estimate
from ...db.memory import MemoryNote
from ...db.passages import Passage
from ...messages import Language, Text

PRIORITY = 60  # Above the history: an old message gives way to what the player asked about.
WHOLE_TOKENS = 140  # A message as short as two passages is not cut.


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


def fitting(pins: Sequence[MemoryNote], tokens: int, language: Language) -> list[MemoryNote]:
    """Pins take up to half of a block of `tokens`."""
    kept = []
    tokens = min(tokens // 2, room_beside([], tokens, language))
    for pin in pins:
        tokens -= _cost(pin, language)
        if tokens < 0:
            break
        kept.append(pin)
    return kept


def room_beside(pins: Sequence[MemoryNote], tokens: int, language: Language) -> int:
    frame = Text("memory.block", lines="").render(language)
    return tokens - estimate(frame) - sum(_cost(pin, language) for pin in pins)


def recalled(
    pins: Sequence[MemoryNote], hits: Sequence[Passage], room: int, language: Language
) -> RecalledMemory:
    """The pins, and the best hits that fit into `room` tokens."""
    said = [pin.text for pin in pins]
    chosen: list[Passage] = []
    for hit in hits:
        if any(hit.text in text for text in said):
            continue
        is_cut = estimate(hit.source) > WHOLE_TOKENS or any(c.source == hit.source for c in chosen)
        for form in [hit] if is_cut else [replace(hit, start=0, stop=len(hit.source)), hit]:
            if (cost := _cost(form, language)) <= room:
                chosen.append(form)
                said.append(form.text)
                room -= cost
                break
    if not said:
        return RecalledMemory()

    def lines(pinned: Sequence[MemoryNote], found: Sequence[Passage]) -> str:
        parts: list[Passage | MemoryNote] = [*reversed(pinned), *_joined(found)]
        return "\n".join(_line(part, language) for part in parts)

    def framed(text: str) -> str:
        return Text("memory.block", lines=text).render(language)

    text = lines(pins, chosen)
    block = Block(
        "memory",
        "memory",
        "user",
        framed(text),
        priority=PRIORITY,
        summary=framed(lines(pins, chosen[:3])),
        key_points=framed(lines([], chosen[:1]) or lines(pins[:1], [])),
        label=Text("memory.label").render(language),
    )
    return RecalledMemory([block], text)


def origin(hit: Passage | MemoryNote) -> Text:
    return Text(f"memory.from_{hit.kind}", first=hit.first_depth, last=hit.depth)


def _joined(hits: Sequence[Passage]) -> list[Passage]:
    """In the story's order. Passages that follow one another in a message become one."""
    runs: list[Passage] = []
    for hit in sorted(hits, key=lambda hit: (hit.depth, hit.id)):
        last = runs[-1] if runs else None
        is_same_text = last and (last.kind, last.owner_id) == (hit.kind, hit.owner_id)
        if last and is_same_text and not hit.source[last.stop : hit.start].strip():
            runs[-1] = replace(last, stop=hit.stop)
        else:
            runs.append(hit)
    return runs


def _quoted(hit: Passage) -> str:
    """A piece from the middle of a group's move keeps its speaker's label."""
    before = hit.source[: hit.start].rpartition("\n")[2]
    is_labelled = hit.kind == "input" and before.startswith("【") and "】" in before
    return (before[: before.index("】") + 1] if is_labelled else "") + hit.text


def _line(part: Passage | MemoryNote, language: Language) -> str:
    text = _quoted(part) if isinstance(part, Passage) else part.text
    return f"[{origin(part).render(language)}] {' '.join(text.split())}"


def _cost(part: Passage | MemoryNote, language: Language) -> int:
    return estimate(_line(part, language) + "\n")
