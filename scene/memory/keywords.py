"""Find passages by the words of a query.

FTS5's own ranking reads every match of every term, which grows with the story. Here each term
gives only its newest matches: all of them for a rare term, which is what finds a fact. A common
term is looked for afterwards, in the text of the few passages that are left.
"""

from collections import defaultdict
from dataclasses import dataclass, field
from math import log

from ...db import passages
from ...db.database import DatabaseReader
from ...db.passages import Passage
from ...unicode import folded
from .terms import SearchQuery

MAX_WORDS = 256  # Of a longer query, the first and the last count.
MAX_WITH_HINTS = 16  # Hints are looked up only while the terms are this few.
MATCHES = 1024  # The terms of a query share these…
MATCHES_A_TERM = 64  # …but each gets this many.
MATCHES_TOGETHER = 16
HINT_WEIGHT = 0.6
SMALLEST_STORY = 200  # Passages. In fewer, every word would look common.
RARE_ENOUGH = log(20)  # A match counts if its words are as rare as one passage in 20.


@dataclass(frozen=True)
class _Term:
    text: str
    weight: float  # The logarithm of its rarity.
    is_word: bool
    ids: frozenset[int]
    is_common: bool  # Then `ids` has only its newest passages.


@dataclass
class KeywordMatches:
    """A query's terms. `likely` only picks the passages that are worth reading."""

    unique: float  # The weight of a word that only one passage has.
    terms: list[_Term] = field(default_factory=list)
    likely: defaultdict[int, float] = field(default_factory=lambda: defaultdict(float))

    def best(self) -> list[int]:
        return sorted(self.likely, key=self.likely.__getitem__, reverse=True)

    def weigh(self, passage: Passage) -> tuple[dict[str, float], bool]:
        """Its terms' weights, where 1 is a word found nowhere else, and whether they are enough."""
        text = folded(passage.text)
        held = [
            term
            for term in self.terms
            if passage.id in term.ids
            # The stem of "story" is "stori".
            or (term.is_common and (term.text.removesuffix("i") or term.text) in text)
        ]
        is_enough = sum(term.weight for term in held if term.is_word) >= RARE_ENOUGH
        return {term.text: term.weight / self.unique for term in held}, is_enough


async def match(db: DatabaseReader, scene_id: int, query: SearchQuery) -> KeywordMatches:
    words = query.words
    if len(words) > MAX_WORDS:
        words = words[: MAX_WORDS // 2] + words[-MAX_WORDS // 2 :]
    texts = words + query.hints[: max(0, MAX_WITH_HINTS - len(words))]
    count = await passages.count(db, scene_id)
    newest = passages.id_range(scene_id)[0] + count
    limit = max(MATCHES // len(texts), MATCHES_A_TERM)
    found = await passages.postings(db, scene_id, [[text] for text in texts], limit)
    matches = KeywordMatches(unique=log(max(count, SMALLEST_STORY)))
    for place, (text, ids) in enumerate(zip(texts, found, strict=True)):
        if not ids:
            continue
        is_word, is_common = place < len(words), len(ids) == limit
        # Where the list was cut off, how far back it reaches tells how common the term is.
        among = newest - ids[-1] + 2 if is_common else count
        weight = log(max(among, SMALLEST_STORY) / len(ids)) * (1 if is_word else HINT_WEIGHT)
        matches.terms.append(_Term(text, weight, is_word, frozenset(ids), is_common))
        if is_word or not is_common:
            for passage_id in ids:
                matches.likely[passage_id] += weight
    await _add_combinations(db, scene_id, matches)
    return matches


async def _add_combinations(db: DatabaseReader, scene_id: int, matches: KeywordMatches) -> None:
    """Words that are each common, as a name and a place, may be rare together."""
    common = [term for term in matches.terms if term.is_common and term.is_word]
    common.sort(key=lambda term: term.weight, reverse=True)
    if groups := [common[:size] for size in (2, 3) if size <= len(common)]:
        searches = [[term.text for term in group] for group in groups]
        found = await passages.postings(db, scene_id, searches, MATCHES_TOGETHER)
        for group, ids in zip(groups, found, strict=True):
            together = sum(term.weight for term in group)
            for passage_id in ids:
                matches.likely[passage_id] = max(matches.likely[passage_id], together)
