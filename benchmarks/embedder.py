"""A real embedding model for the recall benchmarks. It needs `sentence-transformers`.

`BENCH_EMBEDDER` names another model. `BENCH_VECTORS` names a file that keeps vectors between runs.
"""

import os
import sqlite3
from functools import cache
from importlib.util import find_spec

import numpy as np

from maibot_scene.scene.ports import Embeddings

MODEL = os.environ.get(
    "BENCH_EMBEDDER", "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2"
)
IS_INSTALLED = bool(find_spec("sentence_transformers"))
NOT_INSTALLED = "sentence-transformers is not installed"


def embed(texts):
    if new := [text for text in dict.fromkeys(texts) if _known(text) is None]:
        vectors = _model().encode(new)
        with _store() as store:
            rows = [(MODEL, t, v.tobytes()) for t, v in zip(new, vectors, strict=True)]
            store.executemany("INSERT OR IGNORE INTO vector VALUES (?, ?, ?)", rows)
    return Embeddings(MODEL, [_known(text) for text in texts])


def _known(text):
    sql = "SELECT floats FROM vector WHERE model = ? AND text = ?"
    row = _store().execute(sql, (MODEL, text)).fetchone()
    return np.frombuffer(row[0], np.float32) if row else None


@cache
def _store():
    store = sqlite3.connect(os.environ.get("BENCH_VECTORS", ":memory:"), timeout=60)
    store.execute("CREATE TABLE IF NOT EXISTS vector (model, text, floats, UNIQUE (model, text))")
    return store


@cache
def _model():
    from sentence_transformers import SentenceTransformer

    return SentenceTransformer(MODEL)
