"""Bring a database up to this version's format.

Each file in `migrations/` is one step. Released steps are in users' databases: add, never edit.
"""

import sqlite3
from contextlib import closing
from pathlib import Path

from ..errors import UserError

STEPS = {int(p.name[:3]): p for p in sorted(Path(__file__).with_name("migrations").glob("*.sql"))}
VERSION = max(STEPS)


def migrate(path: Path) -> None:
    with closing(sqlite3.connect(path, isolation_level=None)) as db:
        (found,) = db.execute("PRAGMA user_version").fetchone()
        if found > VERSION:
            raise UserError("storage.newer", file=path.name)
        if 0 < found < VERSION:
            with closing(sqlite3.connect(path.with_suffix(f".v{found}.bak"))) as backup:
                db.backup(backup)
        db.execute("PRAGMA journal_mode = WAL")
        for number, step in STEPS.items():
            if number > found:
                sql = step.read_text("utf-8")
                db.executescript(f"BEGIN; {sql}; PRAGMA user_version = {number}; COMMIT;")
