"""Bring a database up to this version's format.

Each file in `migrations/` is one step. Released steps are in users' databases: add, never edit.
"""

import sqlite3
from contextlib import closing
from pathlib import Path
from urllib.parse import quote

from .faults import StorageError

STEPS = {int(p.name[:3]): p for p in sorted(Path(__file__).with_name("migrations").glob("*.sql"))}
VERSION = max(STEPS)


def migrate(path: Path) -> None:
    # SQLite takes an empty file for a new database. The marker tells a first start that was cut
    # short from a file that has lost its stories.
    marker = path.with_suffix(".new")
    if not path.exists():
        marker.touch()
    elif not marker.exists():
        _check_untouched(path)
    with closing(sqlite3.connect(path, isolation_level=None)) as db:
        found = _version(db)
        if 0 < found < VERSION:
            with closing(sqlite3.connect(path.with_suffix(f".v{found}.bak"))) as backup:
                db.backup(backup)
        db.execute("PRAGMA journal_mode = WAL")
        if steps := [step.read_text("utf-8") for number, step in STEPS.items() if number > found]:
            sql = "\n;".join(["BEGIN IMMEDIATE", *steps, f"PRAGMA user_version = {VERSION}"])
            db.executescript(f"{sql}; COMMIT")
    marker.unlink(missing_ok=True)


def _check_untouched(path: Path) -> None:
    """Read-only, because even closing a connection that may write folds the log into the file."""
    if not path.stat().st_size:
        raise StorageError("storage.empty", file=path.name)
    # Not `as_uri`: SQLite would refuse the server's name in the path of a Windows share.
    with closing(sqlite3.connect(f"file:{quote(str(path))}?mode=ro", uri=True)) as db:
        found = _version(db)
    if found > VERSION:
        raise StorageError("storage.newer", file=path.name)
    if found < 1:
        raise StorageError("storage.damaged", file=path.name)


def _version(db: sqlite3.Connection) -> int:
    return int(db.execute("PRAGMA user_version").fetchone()[0])
