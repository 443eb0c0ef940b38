"""Join keyword and vector search into one ranking of what the current story holds."""

import asyncio
from collections import defaultdict
from collections.abc import Awaitable, Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial

from ...assembler.tokens import estimate
from ...db import passages
from ...db.database import DatabaseReader
from ...db.passages import Passage
from .codes import Near
from .keywords import KeywordMatches, match
from .passages import split_sentences
from .terms import parse_query, what_is_asked

MAX_QUERY_CHARS = 2000
SHORT_CHARS = 200  # Quicker to parse than to hand to a thread.
NEAREST = 400  # Many may turn out to be in the context still, or off the path.
NEAR_ENOUGH = 0.17  # The nearness at which a passage counts with no word in common.
MEANING_WEIGHT = 3.0
HALVING_TOKENS = 70  # At this distance from a match, half of its weight is left.
TOPIC_WEIGHT = 0.25  # Of all that matches around a passage, repeats included.
WIDENED = 16  # The best of each search are read with the passages around them.
WHOLE_PLACES = 5  # After these, what was found by meaning alone is cut to its nearest sentence.
PLACES_FOR_ANSWERS = 2

Nearest = Callable[[int, str, int], Awaitable[dict[int, Near]]]  # See `VectorIndex.nearest`.


@dataclass(frozen=True)
class Breadth:
    """How much a search gives."""

    candidates: int  # From each of the two searches.
    reach: int  # The passages on each side of a match that share in its words.
    share_of_best: float  # A passage that scores less only pads the prompt.
    is_strict: bool  # A match on common words alone is not given.


# For a move that asks nothing, for one that asks, and for `/sc memory search`.
MENTION = Breadth(16, 0, 0.4, is_strict=True)
QUESTION = Breadth(48, 3, 0.25, is_strict=False)
LOOKUP = Breadth(16, 0, 0.4, is_strict=False)


async def search(
    db: DatabaseReader,
    vectors: Nearest | None,
    scene_id: int,
    text: str,
    before_depth: int,
    speakers: Sequence[str],
    breadth: Breadth,
) -> list[Passage]:
    """Best first."""
    hits = await _ranked(db, vectors, scene_id, text, before_depth, speakers, breadth)
    # In a chatty move the talk around a question matches more than the question does.
    if not 0 < len(asked := what_is_asked(text)) < len(text) / 2:
        return hits
    answers = await _ranked(db, None, scene_id, asked, before_depth, speakers, MENTION)
    return list(dict.fromkeys([*answers[:PLACES_FOR_ANSWERS], *hits]))


def ends_of(text: str) -> str:
    half = MAX_QUERY_CHARS // 2
    return f"{text[:half]}\n{text[-half:]}" if len(text) > MAX_QUERY_CHARS else text


async def _ranked(
    db: DatabaseReader,
    vectors: Nearest | None,
    scene_id: int,
    text: str,
    before_depth: int,
    speakers: Sequence[str],
    breadth: Breadth,
) -> list[Passage]:
    parse = partial(parse_query, text, speakers)
    query = parse() if len(text) < SHORT_CHARS else await asyncio.to_thread(parse)
    if not query.words:
        return []
    near: dict[int, Near] = {}
    if vectors:
        matches, near = await asyncio.gather(
            match(db, scene_id, query), vectors(scene_id, text, NEAREST)
        )
    else:
        matches = await match(db, scene_id, query)

    async def read(ids: list[int], limit: int) -> list[Passage]:
        return await passages.on_path(db, scene_id, ids, before_depth, limit) if ids else []

    lists = [await read(ids, breadth.candidates) for ids in (matches.best(), list(near))]
    found = {passage.id: passage for rows in lists for passage in rows}
    steps = range(-breadth.reach, breadth.reach + 1)
    around = {p.id + step for rows in lists for p in rows[:WIDENED] for step in steps} - {*found}
    found |= {passage.id: passage for passage in await read(list(around), len(around))}
    return _best(found, matches, near, breadth)


def _best(
    found: Mapping[int, Passage],
    matches: KeywordMatches,
    near: Mapping[int, Near],
    breadth: Breadth,
) -> list[Passage]:
    """An answer seldom repeats its question, so a passage shares in the matches around it.

    Each term counts once, from where it is strongest. Meaning is shared like one more term, and
    counts again for the passage's own. Repeats add a little: they tell a talk about the subject
    from a passing word.
    """
    furthest = min(near.values(), default=Near(0.0, 0))
    shares: defaultdict[int, dict[str, float]] = defaultdict(dict)
    topic: defaultdict[int, float] = defaultdict(float)
    meaning, by_words, texts = {}, set(), set()
    for id_, passage in found.items():
        terms, is_enough = matches.weigh(passage)
        nearness = near.get(id_, furthest).nearness
        meaning[id_] = MEANING_WEIGHT * max(nearness, 0.0)
        if is_enough:
            by_words.add(id_)
        elif nearness < NEAR_ENOUGH and (breadth.is_strict or not (terms or id_ in near)):
            continue
        # What follows each copy of a much repeated question would else fill the budget.
        reach = 0 if passage.text in texts else breadth.reach
        texts.add(passage.text)
        for other, share in _around(passage, found, reach):
            for term, weight in (*terms.items(), ("", meaning[id_])):
                shares[other][term] = max(shares[other].get(term, 0.0), weight * share)
                if other != id_:
                    topic[other] += TOPIC_WEIGHT * weight * share
    scores = {id_: sum(terms.values()) + meaning[id_] + topic[id_] for id_, terms in shares.items()}
    least = breadth.share_of_best * max(scores.values(), default=0.0)
    ranked = sorted(scores, key=lambda id_: (scores[id_], id_), reverse=True)
    return [
        _sentence(found[id_], near[id_].sentence)
        if place >= WHOLE_PLACES and id_ in near and id_ not in by_words
        else found[id_]
        for place, id_ in enumerate(ranked)
        if scores[id_] >= least
    ]


def _around(
    passage: Passage, found: Mapping[int, Passage], reach: int
) -> Iterator[tuple[int, float]]:
    """Its own id and its neighbours', each with the share of its weight that gets there."""
    for step in range(-reach, reach + 1):
        if (other := found.get(passage.id + step)) and _is_same_stretch(passage, other):
            distance = abs(step) * estimate(passage.text + other.text) / 2
            yield other.id, 0.5 ** (distance / HALVING_TOKENS)


def _sentence(passage: Passage, place: int) -> Passage:
    start, stop = split_sentences(passage.text)[: place + 1][-1]
    start = stop - len(passage.text[start:stop].lstrip())
    return replace(passage, start=passage.start + start, stop=passage.start + stop)


def _is_same_stretch(one: Passage, other: Passage) -> bool:
    """Ids run in the order of writing, so a note may stand beside a turn that it is not about."""
    if {one.kind, other.kind} <= {"input", "reply"}:
        return abs(one.depth - other.depth) <= abs(one.id - other.id)
    return (one.kind, one.owner_id) == (other.kind, other.owner_id)
