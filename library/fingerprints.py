"""Tell a file's own new version from another file, by its creator and a sample of its text."""

import re
from collections.abc import Iterable, Mapping, Sequence
from typing import Any, NamedTuple
from zlib import crc32

from pydantic import BaseModel

from ..db.library import ItemKind
from ..preset_manager.export import exported_tuning
from ..tavern.cards import card_fields, parse_card
from ..tavern.lenient import as_mapping, as_text
from ..tavern.lore.reading import parse_lorebook
from ..tavern.preset import BUILT_IN, parse_preset
from ..tavern.scripts import read_scripts
from ..unicode import folded

ENOUGH = 0.4  # The share of its text that a new version keeps,
ENOUGH_FROM_ITS_CREATOR = 1 / 3  # or if both files name the same creator.
ENOUGH_OF_FIRST_PART = 0.25  # One greeting and one book do not make a character.
ENOUGH_OF_IT_FROM_ANOTHER_FILE = 0.65  # Two cards' descriptions may share a block of rules.
GREETINGS = 2  # Among a card's parts. If its creator kept those, they may rewrite the description.
GROWTH_DOUBT = 0.2  # An exponent: a file that has grown thirtyfold must keep twice as much.

# Stored fingerprints were made with these. After a change, a migration must clear them.
SAMPLE = 64
SHORT = 400  # Characters. No part weighs more, so a large shared lorebook does not make the card.
ENTRY_CHARS = 3000  # Of each entry of a preset, where one may hold an extension's whole settings.
_CLAUSE = re.compile(r"[^\s,.;!?。、][^\n,.;!?。、]{5,60}")
_SNIPPET = re.compile(r"(?=([^\x00-\u2e7f]{2}|.{5}|^.{1,4}$))")  # Two CJK characters say as much.
_IN_EVERY_FILE = re.compile(r"\{\{\w+\}\}|</?output>")


class Part(NamedTuple):
    """One kind of text in a file, such as a card's greetings, as sorted hashes."""

    size: int
    clauses: list[int]
    snippets: list[int]  # Only of a short text, where a small edit may change every clause.


class Fingerprint(BaseModel):
    """What a file is compared by. It holds none of the text, so it can outlive the file."""

    creator: str
    parts: list[Part]  # The first is what the file is about: a card's description.
    identifiers: list[int] = []  # Of a preset's own entries.

    def as_stored(self) -> str:
        """The lowest hashes are a fair sample. The new file is at hand whole, so that is enough."""
        parts = [Part(p.size, p.clauses[:SAMPLE], p.snippets[:SAMPLE]) for p in self.parts]
        return self.model_copy(update={"parts": parts}).model_dump_json()


def fingerprint(kind: ItemKind, raw: Any) -> Fingerprint:
    """Slow for a large file: keep it off the event loop."""
    creator = creator_of(as_mapping(raw))
    match kind:
        case "card":
            card = parse_card(raw)
            texts = [
                [card.description, card.personality],
                [card.scenario, card.mes_example],
                list(card.greetings),
                [entry.content for entry in card.book.entries] if card.book else [],
            ]
            return of_texts(creator_of(card_fields(raw)), texts, card.name)
        case "preset":
            entries = parse_preset(raw, "").entries
            # A built-in entry that is off mostly has SillyTavern's own text.
            written = (e for key, e in entries.items() if e.enabled or key not in BUILT_IN)
            found = of_texts(creator, [[entry.content[:ENTRY_CHARS] for entry in written]])
            if not exported_tuning(raw):  # Somebody's tuned copy is no version of the original.
                found.identifiers = _hashes(entries.keys() - BUILT_IN)
            return found
        case "lorebook":
            return of_texts(creator, [[entry.content for entry in parse_lorebook(raw, "").entries]])
        case "regex":
            lines = [text for s in read_scripts(raw) for text in (s.name, s.find, s.replace)]
            return of_texts(creator, [lines])


def creator_of(fields: Mapping[str, Any]) -> str:
    return " ".join(as_text(fields.get("creator") or fields.get("author")).split())[:SHORT]


def of_texts(creator: str, texts: Sequence[Sequence[str]], name: str = "") -> Fingerprint:
    """`name` is left out of the texts, since a namesake has it too."""
    parts = []
    for group in texts:
        text = _IN_EVERY_FILE.sub("", folded("\n".join(group)).replace(folded(name), ""))
        snippets = _SNIPPET.findall(text) if len(text) <= SHORT else ()
        parts.append(Part(len(text), _hashes(_CLAUSE.findall(text)), _hashes(snippets)))
    return Fingerprint(creator=creator, parts=parts)


def likeness(old: Fingerprint, new: Fingerprint, *, is_same_file: bool = True) -> float:
    """The share of the old file's text that the new one keeps; 0 unless it is its new version."""
    both_signed = old.creator and new.creator
    if both_signed and folded(old.creator) != folded(new.creator):
        return 0
    clauses = {clause for part in new.parts for clause in part.clauses}  # Text may move.
    shares = [
        max(_share(before.clauses, clauses), _share(before.snippets, set(after.snippets)))
        for before, after in zip(old.parts, new.parts, strict=True)
    ]
    weights = [min(part.size, SHORT) for part in old.parts]
    old_size, new_size = (sum(part.size for part in each.parts) for each in (old, new))
    if not old_size:
        return float(not new_size)
    kept = sum(share * weight for share, weight in zip(shares, weights, strict=True)) / sum(weights)
    kept /= max(new_size / max(old_size, SHORT), 1) ** GROWTH_DOUBT
    is_card = len(shares) > GREETINGS
    least = ENOUGH_OF_IT_FROM_ANOTHER_FILE if is_card and not is_same_file else ENOUGH_OF_FIRST_PART
    opens_alike = is_card and both_signed and shares[GREETINGS] >= ENOUGH_OF_IT_FROM_ANOTHER_FILE
    if weights[0] and shares[0] < least and not opens_alike:
        return 0
    return kept if kept >= (ENOUGH_FROM_ITS_CREATOR if both_signed else ENOUGH) else 0


def _share(sample: Sequence[int], found: set[int]) -> float:
    return len(found.intersection(sample)) / max(len(sample), 1)


def _hashes(pieces: Iterable[str]) -> list[int]:
    return sorted({crc32(piece.encode()) for piece in pieces})
