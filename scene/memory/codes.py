"""Embeddings as 1,024-bit codes.

Each bit says on which side of a fixed random plane a vector lies, so the share of differing bits
is the angle between two vectors. A passage costs 128 bytes whatever the model, where its floats
would cost 4 to 16 KB.
"""

from functools import lru_cache

import numpy as np
from numpy.typing import NDArray

BITS = 1024
WORDS = BITS // 64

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
        # The ids, then a row for each word of the codes, so that a scan runs along memory.
        self._table = np.empty((1 + WORDS, 0), np.uint64)

    @property
    def size(self) -> int:
        return self._table.nbytes

    def extend(self, rows: list[tuple[int, bytes]]) -> None:
        ids, codes = zip(*rows, strict=True)
        end = self.count + len(rows)
        if end > self._table.shape[1]:
            self._table = np.pad(self._table[:, : self.count], ((0, 0), (0, len(rows) + end // 4)))
        self._table[0, self.count : end] = ids
        words = np.frombuffer(b"".join(codes), np.uint64).reshape(-1, WORDS)
        self._table[1:, self.count : end] = words.T
        self.count, self.last_id = end, ids[-1]

    def nearest(self, code: bytes, limit: int) -> dict[int, float]:
        """The nearest ids, best first, each with its cosine less that of a typical passage."""
        if not self.count:
            return {}
        ids, *rows = self._table[:, : self.count]
        distance = np.zeros(len(ids), np.uint16)
        for row, word in zip(rows, np.frombuffer(code, np.uint64), strict=True):
            distance += np.bitwise_count(row ^ word)
        best = np.argsort(distance, kind="stable")[:limit]
        # A scene with few passages says little of what is typical; unrelated ones lie at 90°.
        typical = np.cos(np.pi * distance.mean() / BITS) * len(ids) / (len(ids) + 16)
        nearness = np.cos(np.pi * distance[best].astype(float) / BITS) - typical
        return dict(zip(ids[best].tolist(), nearness.tolist(), strict=True))
