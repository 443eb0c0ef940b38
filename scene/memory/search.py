"""Join keyword and vector search into one ranking of what the current story holds."""

import asyncio
from collections.abc import Awaitable, Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import partial

from ...db import passages
from ...db.database import DatabaseReader
from ...db.passages import Passage
from .keywords import match
from .terms import parse_query, what_is_asked

MAX_QUERY_CHARS = 2000
SHORT_CHARS = 200  # Quicker to parse than to hand to a thread.
NEAREST = 400  # Many may turn out to be in the context still, or off the path.
NEAR_ENOUGH = 0.17  # The nearness at which a passage counts with no word in common.
MEANING_WEIGHT = 8.0
FADING = 0.7  # What is left of a word's weight one passage further on.
MEANING_SPREAD = 1.0
PLACES_FOR_ANSWERS = 2

Nearest = Callable[[int, str, int], Awaitable[dict[int, float]]]  # See `VectorIndex.nearest`.


@dataclass(frozen=True)
class Breadth:
    """How much a search gives."""

    candidates: int  # From each of the two searches.
    reach: int  # The passages on each side of a match that share in its words.
    share_of_best: float  # A passage that scores less only pads the prompt.
    is_strict: bool  # A match on common words alone is not given.


MENTION = Breadth(16, 0, 0.4, is_strict=True)
QUESTION = Breadth(32, 3, 0.25, is_strict=False)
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
    near: dict[int, float] = {}
    if vectors:
        matches, near = await asyncio.gather(
            match(db, scene_id, query), vectors(scene_id, text, NEAREST)
        )
    else:
        matches = await match(db, scene_id, query)
    found: dict[int, Passage] = {}

    async def read(ids: list[int], limit: int) -> None:
        if ids:
            rows = await passages.on_path(db, scene_id, ids, before_depth, limit)
            found.update((passage.id, passage) for passage in rows)

    await read(matches.best(), breadth.candidates)
    await read(list(near), breadth.candidates)
    steps = range(-breadth.reach, breadth.reach + 1)
    around = {id_ + step for id_ in found for step in steps} - found.keys()
    await read(list(around), len(around))

    furthest = min(near.values(), default=0.0)
    weights = {}
    for id_, passage in found.items():
        terms, is_enough = matches.weigh(passage)
        nearness = near.get(id_, furthest)
        if is_enough or nearness >= NEAR_ENOUGH or (terms and not breadth.is_strict):
            weights[id_] = terms | {"": MEANING_SPREAD * MEANING_WEIGHT * max(nearness, 0.0)}
    scores = {}
    for id_, passage in found.items():
        beside = [found[id_ + step] for step in steps if id_ + step in weights]
        if beside:
            scores[id_] = _shared(passage, beside, weights) + (1 - MEANING_SPREAD) * MEANING_WEIGHT * max(near.get(id_, furthest), 0)
    least = breadth.share_of_best * max(scores.values(), default=0.0)
    ranked = sorted(scores, key=lambda id_: (scores[id_], id_), reverse=True)
    return [found[id_] for id_ in ranked if scores[id_] > least]


def _shared(
    passage: Passage, beside: Sequence[Passage], weights: Mapping[int, Mapping[str, float]]
) -> float:
    """Each term counts once, from where it is nearest: an answer seldom repeats the question."""
    best: dict[str, float] = {}
    for other in beside:
        if _is_same_stretch(passage, other):
            share = FADING ** abs(other.id - passage.id)
            for term, weight in weights[other.id].items():
                best[term] = max(best.get(term, 0.0), weight * share)
    return sum(best.values())


def _is_same_stretch(one: Passage, other: Passage) -> bool:
    """Ids run in the order of writing, so a note may stand beside a turn that it is not about."""
    if {one.kind, other.kind} <= {"input", "reply"}:
        return abs(one.depth - other.depth) <= abs(one.id - other.id)
    return (one.kind, one.owner_id) == (other.kind, other.owner_id)
