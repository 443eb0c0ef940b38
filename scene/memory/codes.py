"""Embeddings as short binary codes.

Each bit says on which side of a fixed random plane a vector lies, so the share of differing bits
is the angle between two vectors. A sentence costs 96 bytes whatever the model, where its floats
would cost 1.5 to 16 KB.
"""

from functools import lru_cache
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

BITS = 768
WORDS = BITS // 64
SAMPLE = 512  # Sentences, from which a scene's habits are learnt.
HABITS = 96
PLAIN_VARIANCE = BITS / SAMPLE  # Along a direction that only one sentence of the sample takes.
CROWD = 10  # Neighbours, by which a sentence is judged to be a stock phrase.
CROWD_WEIGHT = 0.4
USUAL_CROWDING = 0.2  # A mean cosine with them that costs nothing yet.
SAME_SENTENCE = 0.95

Vectors = NDArray[np.float32]


class Near(NamedTuple):
    """The sentence of a passage that is nearest to a query."""

    nearness: float  # About its cosine.
    sentence: int  # Its place in the passage.


@lru_cache(maxsize=1)
def _planes(dimensions: int) -> Vectors:
    # NumPy promises that RandomState never changes its stream, which stored codes depend on.
    normals = np.random.RandomState(0).standard_normal((dimensions, BITS)).T
    return np.ascontiguousarray(normals, np.float32)


def _dots(vectors: Vectors, others: Vectors) -> Vectors:
    """`vectors @ others.T` on one thread. On a busy machine BLAS's threads take far longer."""
    return np.asarray(np.vecdot(vectors[..., None, :], np.ascontiguousarray(others)))


def unit(vectors: Vectors) -> Vectors:
    length = np.linalg.norm(vectors, axis=-1, keepdims=True)
    return np.asarray(vectors / np.maximum(length, 1e-12), dtype=np.float32)


def encode(vectors: Vectors) -> list[bytes]:
    sides = _dots(vectors, _planes(vectors.shape[1])) > 0
    return [row.tobytes() for row in np.packbits(sides, axis=1)]


class EmbeddingCodes:
    """A scene's codes, held in memory for a full scan."""

    def __init__(self) -> None:
        self.count = 0
        self.last_id = 0
        # The passages' ids, then a row for each word of the codes: a scan runs along memory.
        self._table = np.empty((1 + WORDS, 0), np.uint64)
        self._habits: Vectors = np.empty((0, BITS), np.float32)
        self._learnt_from = 0

    @property
    def size(self) -> int:
        return self._table.nbytes + self._habits.nbytes

    def extend(self, rows: list[tuple[int, bytes]]) -> None:
        """Each row is a passage, with the codes of its sentences end to end."""
        ids, codes = zip(*rows, strict=True)
        words = np.frombuffer(b"".join(codes), np.uint64).reshape(-1, WORDS)
        end = self.count + len(words)
        if end > self._table.shape[1]:
            spare = len(words) + end // 4
            self._table = np.pad(self._table[:, : self.count], ((0, 0), (0, spare)))
        self._table[0, self.count : end] = np.repeat(ids, [len(c) * 8 // BITS for c in codes])
        self._table[1:, self.count : end] = words.T
        self.count, self.last_id = end, ids[-1]

    def nearest(self, vector: Vectors, limit: int) -> dict[int, Near]:
        """Passages, best first."""
        if not self.count:
            return {}
        ids, words = self._table[0, : self.count], self._table[1:, : self.count]
        if self.count > self._learnt_from * 1.25:
            self._habits, self._learnt_from = _habits(words), self.count
        query = unit(self._damped(_dots(vector, _planes(len(vector)))))
        distance = np.zeros(self.count, np.uint16)
        code = np.packbits(self._damped(query) > 0).view(np.uint64)
        for row, word in zip(words, code, strict=True):
            distance += np.bitwise_count(row ^ word)
        furthest = np.searchsorted(np.bincount(distance).cumsum(), limit)  # Faster than sorting.
        near = np.flatnonzero(distance <= int(furthest))
        near = near[np.argsort(distance[near], kind="stable")[:limit]]
        # Closer than a count of bits, since it uses how far the query lies from each plane.
        sentences = unit(self._damped(_sides(words[:, near])))
        cosines = _dots(query, sentences) - CROWD_WEIGHT * _crowding(sentences)
        places = near - np.searchsorted(ids, ids[near])
        ranked = zip(cosines.tolist(), ids[near].tolist(), places.tolist(), strict=True)
        best: dict[int, Near] = {}
        for cosine, passage_id, place in sorted(ranked, reverse=True):
            best.setdefault(passage_id, Near(cosine, place))
        return best

    def _damped(self, vectors: Vectors) -> Vectors:
        return vectors - _dots(_dots(vectors, self._habits), self._habits.T)


def _habits(words: NDArray[np.uint64]) -> Vectors:
    """The directions that many of a scene's sentences take: its names, its stock phrases.

    Like common words they say little, so they are damped (whitening). Each is returned with the
    length that leaves it as strong as the strongest of the rest.
    """
    sample = _sides(words[:, :: -(-words.shape[1] // SAMPLE)])
    variances, mixes = np.linalg.eigh(sample @ sample.T / SAMPLE)
    plain = variances[:-HABITS].max(initial=PLAIN_VARIANCE)
    kept = np.sqrt(plain / np.maximum(variances[-HABITS:], plain))
    directions = unit(mixes[:, -HABITS:].T @ sample)
    return np.asarray(directions * np.sqrt(1 - kept)[:, None], np.float32)


def _crowding(sentences: Vectors) -> Vectors:
    """How far each is one of many like it, which would else fill all the places of a recall.

    Copies do not count: edits and retries make them, and so does a fact that is often repeated.
    """
    if len(sentences) <= CROWD:
        return np.zeros(len(sentences), np.float32)
    cosines = _dots(sentences, sentences)
    cosines[cosines > SAME_SENTENCE] = 0
    crowding = np.partition(cosines, -CROWD)[:, -CROWD:].mean(axis=1)
    return np.asarray(np.maximum(crowding - USUAL_CROWDING, 0), np.float32)


def _sides(words: NDArray[np.uint64]) -> Vectors:
    """A row of 1 and -1 for each code."""
    bits = np.unpackbits(np.ascontiguousarray(words.T).view(np.uint8), axis=1)
    return (bits.view(np.int8) * 2 - 1).astype(np.float32)
