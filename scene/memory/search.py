"""Join keyword and vector search into one ranking of what the current story holds."""

import asyncio

from ...db import passages
from ...db.database import Reader
from ...db.passages import Passage
from .keywords import match
from .terms import parse_query
from .vectors import VectorIndex

MAX_QUERY_CHARS = 2000
SHORT_CHARS = 200  # Quicker to parse than to hand to a thread.
CANDIDATES = 16  # From each search.
NEAREST = 400  # Many may turn out to be in the context still, or off the path.
NEAR_ENOUGH = 0.22  # The cosine at which a passage counts with no word in common.
MEANING_WEIGHT = 8.0
SHARE_OF_BEST = 0.4  # A passage that scores less only pads the prompt.


async def search(
    db: Reader,
    vectors: VectorIndex | None,
    scene_id: int,
    text: str,
    before_depth: int,
    *,
    strict: bool = True,
) -> list[Passage]:
    """Best first. Unless `strict`, even a match on common words alone is given."""
    if len(text) > MAX_QUERY_CHARS:
        text = f"{text[: MAX_QUERY_CHARS // 2]}\n{text[-MAX_QUERY_CHARS // 2 :]}"
    query = (
        parse_query(text) if len(text) < SHORT_CHARS else await asyncio.to_thread(parse_query, text)
    )
    if not query.words:
        return []
    near: dict[int, float] = {}
    if vectors:
        matches, near = await asyncio.gather(
            match(db, scene_id, query), vectors.nearest(scene_id, text, NEAREST)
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
