"""Bring a database up to this version's format, in one transaction."""

import sqlite3
from contextlib import closing, suppress
from importlib import import_module
from pathlib import Path
from urllib.parse import quote

from .faults import StorageError, is_damage
from .mending import mend

STEPS = Path(__file__).with_name("migrations")
VERSION = max(int(path.name[:3]) for path in STEPS.glob("*.sql"))
OLDEST_SQLITE = (3, 35)
INCREMENTAL = 2  # The `auto_vacuum` under which `Database.shrink` works.


def migrate(path: Path) -> None:
    if sqlite3.sqlite_version_info < OLDEST_SQLITE:
        raise StorageError("storage.old_sqlite", found=sqlite3.sqlite_version)
    try:
        _migrate(path)
    except sqlite3.DatabaseError as error:
        if not (is_damage(error) and mend(path)):
            raise
        _migrate(path)


def _migrate(path: Path) -> None:
    # SQLite takes an empty file for a new database. The marker tells a first start that was cut
    # short from a file that has lost its stories.
    marker = path.with_suffix(".new")
    if not path.exists():
        marker.touch()
    elif not marker.exists():
        _check_untouched(path)
    with closing(sqlite3.connect(path, isolation_level=None)) as db:
        if not path.stat().st_size:
            db.execute(f"PRAGMA auto_vacuum = {INCREMENTAL}")
        db.execute("PRAGMA journal_mode = WAL")
        if _version(db) < VERSION:
            db.execute("PRAGMA secure_delete = ON")  # Or freed pages would outlast a `forget`.
            db.execute("BEGIN IMMEDIATE")
            found = _version(db)  # Another process may have been quicker.
            if 0 < found < VERSION:
                _keep_copy(path, path.with_suffix(f".v{found}.bak"))
            for number in range(found + 1, VERSION + 1):
                _step_to(db, number)
            db.execute("COMMIT")
        if db.execute("PRAGMA auto_vacuum").fetchone() != (INCREMENTAL,):
            _make_shrinkable(db)
    marker.unlink(missing_ok=True)


def _make_shrinkable(db: sqlite3.Connection) -> None:
    """It rewrites the file. With no room for that, or any fault, the next start tries again."""
    with suppress(sqlite3.DatabaseError):
        db.execute(f"PRAGMA auto_vacuum = {INCREMENTAL}")
        db.execute("VACUUM")


def _keep_copy(path: Path, target: Path) -> None:
    """The copy gets its name only when it is whole. The caller's write lock guards the draft."""
    draft = target.with_suffix(".part")
    draft.unlink(missing_ok=True)
    try:
        with closing(sqlite3.connect(path)) as db, closing(sqlite3.connect(draft)) as copy:
            db.backup(copy)
        draft.replace(target)
    finally:
        draft.unlink(missing_ok=True)


def _step_to(db: sqlite3.Connection, number: int) -> None:
    for script in sorted(STEPS.glob(f"{number:03}_*.sql")):
        statement = ""
        for line in script.read_text("utf-8").splitlines(keepends=True):
            if sqlite3.complete_statement(statement := statement + line):
                db.execute(statement)  # `executescript` would commit what came before.
                statement = ""
        db.execute(statement)  # A last one that is not closed would else be skipped in silence.
    for module in sorted(STEPS.glob(f"v{number:03}_*.py")):
        import_module(f".migrations.{module.stem}", __package__).convert(db)
    db.execute(f"PRAGMA user_version = {number}")


def _check_untouched(path: Path) -> None:
    """Read-only, because even closing a connection that may write folds the log into the file."""
    if not path.stat().st_size:
        raise StorageError("storage.empty", file=path.name)
    # A kill while a restored file was being switched to the log leaves a journal to roll back.
    mode = "rw" if Path(f"{path}-journal").exists() else "ro"
    # Not `as_uri`: SQLite would refuse the server's name in the path of a Windows share.
    with closing(sqlite3.connect(f"file:{quote(str(path))}?mode={mode}", uri=True)) as db:
        found = _version(db)
    if found > VERSION:
        raise StorageError("storage.newer", file=path.name)
    if found < 1:
        raise StorageError("storage.damaged", file=path.name)


def _version(db: sqlite3.Connection) -> int:
    return int(db.execute("PRAGMA user_version").fetchone()[0])
