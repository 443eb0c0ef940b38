"""Join keyword and vector search into one ranking of what the current story holds."""

import asyncio
from collections.abc import Awaitable, Callable, Sequence
from functools import partial

from ...db import passages
from ...db.database import DatabaseReader
from ...db.passages import Passage
from .keywords import match
from .terms import parse_query, what_is_asked

MAX_QUERY_CHARS = 2000
SHORT_CHARS = 200  # Quicker to parse than to hand to a thread.
CANDIDATES = 16  # From each search.
NEAREST = 400  # Many may turn out to be in the context still, or off the path.
NEAR_ENOUGH = 0.17  # The nearness at which a passage counts with no word in common.
MEANING_WEIGHT = 8.0
SHARE_OF_BEST = 0.4  # A passage that scores less only pads the prompt.
PLACES_FOR_ANSWERS = 2

Nearest = Callable[[int, str, int], Awaitable[dict[int, float]]]  # See `VectorIndex.nearest`.


async def search(
    db: DatabaseReader,
    vectors: Nearest | None,
    scene_id: int,
    text: str,
    before_depth: int,
    speakers: Sequence[str],
    strict: bool,
) -> list[Passage]:
    """Best first. Unless `strict`, even a match on common words alone is given."""
    if len(text) > MAX_QUERY_CHARS:
        text = f"{text[: MAX_QUERY_CHARS // 2]}\n{text[-MAX_QUERY_CHARS // 2 :]}"
    hits = await _ranked(db, vectors, scene_id, text, before_depth, speakers, strict)
    # In a chatty move the talk around a question matches more than the question does.
    if not 0 < len(asked := what_is_asked(text)) < len(text) / 2:
        return hits
    answers = await _ranked(db, None, scene_id, asked, before_depth, speakers, strict)
    return list(dict.fromkeys([*answers[:PLACES_FOR_ANSWERS], *hits]))


async def _ranked(
    db: DatabaseReader,
    vectors: Nearest | None,
    scene_id: int,
    text: str,
    before_depth: int,
    speakers: Sequence[str],
    strict: bool,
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
    for ids in (matches.best(), list(near)):
        if ids:
            rows = await passages.on_path(db, scene_id, ids, before_depth, CANDIDATES)
            found |= {passage.id: passage for passage in rows}
    furthest = min(near.values(), default=0.0)
    scores = {}
    for passage in found.values():
        score, is_enough = matches.weigh(passage)
        nearness = near.get(passage.id, furthest)
        if is_enough or nearness >= NEAR_ENOUGH or (score and not strict):
            scores[passage.id] = score + MEANING_WEIGHT * max(nearness, 0.0)
    least = SHARE_OF_BEST * max(scores.values(), default=0.0)
    ranked = sorted(scores, key=lambda id_: (scores[id_], id_), reverse=True)
    return [found[id_] for id_ in ranked if scores[id_] >= least]
