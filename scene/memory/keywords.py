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
MATCHES_A_TERM = 64
HINT_WEIGHT = 0.6
SMALLEST_STORY = 200  # Passages. In fewer, every word would look common.
RARE_ENOUGH = log(20)  # A match counts if its words are as rare as one passage in 20.


@dataclass
class KeywordMatches:
    """The passages that a query's terms found, and their scores.

    A term weighs the logarithm of its rarity. `likely` only picks the passages that are worth
    reading; `weigh` gives the real score.
    """

    unique: float = 1.0  # The weight of a word that only one passage has.
    likely: defaultdict[int, float] = field(default_factory=lambda: defaultdict(float))
    _words: defaultdict[int, float] = field(default_factory=lambda: defaultdict(float))
    _hints: defaultdict[int, float] = field(default_factory=lambda: defaultdict(float))
    _common: list[tuple[str, float, bool]] = field(default_factory=list)

    def add(self, term: str, ids: list[int], weight: float, *, is_word: bool) -> None:
        is_common = len(ids) == MATCHES_A_TERM
        if is_common:
            self._common.append((term, weight, is_word))
        else:
            exact = self._words if is_word else self._hints
            for passage_id in ids:
                exact[passage_id] += weight
        if is_word or not is_common:
            for passage_id in ids:
                self.likely[passage_id] += weight

    def common_words(self) -> list[tuple[float, str]]:
        """The rarest first."""
        return sorted(((w, term) for term, w, is_word in self._common if is_word), reverse=True)

    def best(self) -> list[int]:
        return sorted(self.likely, key=self.likely.__getitem__, reverse=True)

    def weigh(self, passage: Passage) -> tuple[float, bool]:
        """Its score, where 1 is a word found nowhere else, and whether that is enough alone."""
        words = self._words.get(passage.id, 0.0)
        hints = self._hints.get(passage.id, 0.0)
        text = folded(passage.text) if self._common else ""
        for term, weight, is_word in self._common:
            if (term.removesuffix("i") or term) in text:  # The stem of "story" is "stori".
                words += weight * is_word
                hints += weight * (not is_word)
        return (words + hints) / self.unique, words >= RARE_ENOUGH


async def match(db: DatabaseReader, scene_id: int, query: SearchQuery) -> KeywordMatches:
    words = query.words
    if len(words) > MAX_WORDS:
        words = words[: MAX_WORDS // 2] + words[-MAX_WORDS // 2 :]
    terms = words + query.hints[: max(0, MAX_WITH_HINTS - len(words))]
    count = await passages.count(db, scene_id)
    newest = passages.id_range(scene_id)[0] + count
    found = await passages.postings(db, scene_id, [[term] for term in terms], MATCHES_A_TERM)
    matches = KeywordMatches(unique=log(max(count, SMALLEST_STORY)))
    for place, (term, ids) in enumerate(zip(terms, found, strict=True)):
        if ids:
            # Where the list was cut off, how far back it reaches tells how common the term is.
            among = newest - ids[-1] + 2 if len(ids) == MATCHES_A_TERM else count
            weight = log(max(among, SMALLEST_STORY) / len(ids))
            is_word = place < len(words)
            matches.add(term, ids, weight * (1 if is_word else HINT_WEIGHT), is_word=is_word)
    await _add_combinations(db, scene_id, matches)
    return matches


async def _add_combinations(db: DatabaseReader, scene_id: int, matches: KeywordMatches) -> None:
    """Words that are each common, as a name and a place, may be rare together."""
    common = matches.common_words()
    groups = [common[:size] for size in (2, 3) if size <= len(common)]
    if groups:
        searches = [[term for _, term in group] for group in groups]
        found = await passages.postings(db, scene_id, searches, MATCHES_A_TERM // 4)
        for group, ids in zip(groups, found, strict=True):
            for passage_id in ids:
                together = sum(weight for weight, _ in group)
                matches.likely[passage_id] = max(matches.likely[passage_id], together)
