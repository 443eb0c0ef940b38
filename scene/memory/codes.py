"""Embeddings as short binary codes.

Each bit says on which side of a fixed random plane a vector lies, so the share of differing bits
is the angle between two vectors. A sentence costs 96 bytes whatever the model, where its floats
would cost 1.5 to 16 KB.
"""

from functools import lru_cache
from math import pi, sqrt

import numpy as np
from numpy.typing import NDArray

BITS = 768
WORDS = BITS // 64
TYPICAL_SAMPLE = 64

Vectors = NDArray[np.float32]


@lru_cache(maxsize=1)
def _planes(dimensions: int) -> Vectors:
    # NumPy promises that RandomState never changes its stream, which stored codes depend on.
    return np.random.RandomState(0).standard_normal((dimensions, BITS)).astype(np.float32)


def unit(vectors: Vectors) -> Vectors:
    length = np.linalg.norm(vectors, axis=-1, keepdims=True)
    return np.asarray(vectors / np.maximum(length, 1e-12), dtype=np.float32)


def encode(vectors: Vectors) -> list[bytes]:
    sides = vectors @ _planes(vectors.shape[1]) > 0
    return [row.tobytes() for row in np.packbits(sides, axis=1)]


class Codes:
    """A scene's codes, held in memory for a full scan."""

    def __init__(self) -> None:
        self.count = 0
        self.last_id = 0
        # The passages' ids, then a row for each word of the codes: a scan runs along memory.
        self._table = np.empty((1 + WORDS, 0), np.uint64)

    @property
    def size(self) -> int:
        return self._table.nbytes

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

    def nearest(self, vector: Vectors, limit: int) -> dict[int, float]:
        """Passages, best first, each with its best sentence's cosine less a typical sentence's."""
        if not self.count:
            return {}
        ids, words = self._table[0], self._table[1:, : self.count]
        heights = unit(vector) @ _planes(len(vector))
        distance = np.zeros(self.count, np.uint16)
        for row, word in zip(words, np.packbits(heights > 0).view(np.uint64), strict=True):
            distance += np.bitwise_count(row ^ word)
        near = np.argpartition(distance, min(limit, self.count) - 1)[:limit]
        sample = words[:, :: max(1, self.count // TYPICAL_SAMPLE)]
        # A few sentences say little of what is typical, so they are trusted less.
        typical = _cosines(sample, heights).mean() * self.count / (self.count + 16)
        ranked = zip(
            (_cosines(words[:, near], heights) - typical).tolist(), ids[near].tolist(), strict=True
        )
        nearness: dict[int, float] = {}
        for cosine, passage_id in sorted(ranked, reverse=True):
            nearness.setdefault(passage_id, cosine)
        return nearness


def _cosines(words: NDArray[np.uint64], heights: Vectors) -> Vectors:
    """Closer than a count of bits, since it uses how far the query lies from each plane."""
    bits = np.unpackbits(np.ascontiguousarray(words.T).view(np.uint8), axis=1)
    agreement = 2 * (bits.astype(np.float32) @ heights) - heights.sum()
    return np.asarray(agreement * sqrt(pi / 2) / BITS, np.float32)
