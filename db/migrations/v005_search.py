"""Move the terms out of format 4's search table for each scene, `terms_<id>`, and drop those."""

import secrets
import sqlite3
from base64 import b32encode
from collections import defaultdict
from hashlib import blake2s

_OLD_TABLES = "SELECT name FROM sqlite_schema WHERE name GLOB 'terms_[0-9]*' AND rootpage = 0"


def convert(db: sqlite3.Connection) -> None:
    for scene_id in sorted(int(name[6:]) for (name,) in db.execute(_OLD_TABLES)):
        secret = secrets.token_bytes(16)
        db.execute("INSERT INTO terms_key VALUES (?, ?, ?, '')", (scene_id, scene_id, secret))
        db.execute(
            f"CREATE VIRTUAL TABLE temp.old USING fts5vocab(main, terms_{scene_id}, instance)"
        )
        passages = defaultdict(list)
        for term, ids in db.execute("SELECT term, group_concat(doc) FROM old GROUP BY term"):
            digest = blake2s(term.encode(), key=secret, digest_size=5).digest()
            hashed = f"{scene_id}x{b32encode(digest)[:6].decode()}"
            for passage_id in ids.split(","):
                passages[int(passage_id)].append(hashed)
        db.executemany(
            "INSERT INTO terms (rowid, hashes) VALUES (?, ?)",
            ((passage_id, " ".join(passages[passage_id])) for passage_id in sorted(passages)),
        )
        db.execute("DROP TABLE old")
        db.execute(f"DROP TABLE terms_{scene_id}")
