"""Copy the database out and back, through SQLite, so that a running bot need not stop."""

import sqlite3
import tempfile
from contextlib import closing, suppress
from pathlib import Path

from ..errors import UserError
from .database import LOCK_WAIT_SECONDS
from .faults import StorageError, explained
from .migrate import VERSION, migrate


def back_up(database: Path, target: Path) -> None:
    """Write one self-contained file, which appears only when it is whole and sound."""
    if not database.is_file():
        raise UserError("backup.no_database", folder=database.parent)
    if target.exists():
        raise UserError("backup.exists", file=target)
    target.parent.mkdir(parents=True, exist_ok=True)
    with explained(), tempfile.TemporaryDirectory(dir=target.parent) as scratch:
        draft = Path(scratch, target.name)
        if not _copy_if_sound(database, draft):
            raise StorageError("storage.damaged", file=database.name)
        draft.replace(target)


def restore(backup: Path, database: Path, keep_as: Path) -> bool:
    """Replace the database, all but its usage counts. True if the old one, kept, was damaged."""
    if not backup.is_file():
        raise UserError("backup.missing", file=backup)
    keep_as.parent.mkdir(parents=True, exist_ok=True)
    with explained(), tempfile.TemporaryDirectory(dir=keep_as.parent) as scratch:
        incoming, outgoing = Path(scratch, "incoming"), Path(scratch, "outgoing")
        if not _copy_if_sound(backup, incoming):
            raise UserError("backup.damaged", file=backup)
        _check_format(incoming, backup)
        migrate(incoming)
        damaged = database.exists() and not _copy_if_sound(database, outgoing)
        _carry_usage(outgoing, incoming)
        if damaged:
            _move_aside(database, keep_as)
        elif database.exists():
            _carry_counters(outgoing, incoming)
            outgoing.replace(keep_as)
        _copy(incoming, database)
        return damaged


def _copy(source: Path, target: Path) -> None:
    def give_up_if_locked(status: int, _left: int, _total: int) -> None:
        if status in (sqlite3.SQLITE_BUSY, sqlite3.SQLITE_LOCKED):  # Python would retry for ever.
            raise StorageError("storage.locked", file=target.name)

    with _open(source) as reader, _open(target) as writer:
        reader.backup(writer, progress=give_up_if_locked)


def _copy_if_sound(source: Path, target: Path) -> bool:
    try:
        _copy(source, target)
        with _open(target) as copy:
            copy.execute("PRAGMA journal_mode = DELETE")
            return copy.execute("PRAGMA integrity_check").fetchall() == [("ok",)]
    except sqlite3.DatabaseError as error:
        if error.sqlite_errorcode & 0xFF in (sqlite3.SQLITE_CORRUPT, sqlite3.SQLITE_NOTADB):
            return False
        raise


def _check_format(path: Path, shown: Path) -> None:
    with _open(path) as db:
        (version,) = db.execute("PRAGMA user_version").fetchone()
        tables = {name for (name,) in db.execute("SELECT name FROM sqlite_schema")}
    if version < 1 or not {"scene", "turn", "item"} <= tables:
        raise UserError("backup.foreign", file=shown)
    if version > VERSION:
        raise UserError("backup.newer", file=shown)


def _carry_counters(old: Path, new: Path) -> None:
    """A running bot still holds ids from the old database; none may come to mean another row."""
    with _open(old) as before, _open(new) as after:
        if before.execute("SELECT 1 FROM sqlite_schema WHERE name = 'sqlite_sequence'").fetchone():
            counters = "SELECT name, seq FROM sqlite_sequence"
            highest = dict(sorted([*before.execute(counters), *after.execute(counters)]))
            after.execute("DELETE FROM sqlite_sequence")
            after.executemany("INSERT INTO sqlite_sequence VALUES (?, ?)", highest.items())
            after.commit()


def _carry_usage(old: Path, new: Path) -> None:
    """What was spent stays spent. Both files may hold the same calls, so the higher count wins."""
    counts = ("calls", "failures", "prompt_tokens", "completion_tokens")
    columns = ", ".join(("day", "chat_id", "player_id", "agent", "model", *counts))
    higher = ", ".join(f"{count} = max({count}, excluded.{count})" for count in counts)
    rows = []
    with suppress(sqlite3.DatabaseError), _open(old) as before:  # It may be damaged, or empty.
        rows = before.execute(f"SELECT {columns} FROM usage").fetchall()
    with _open(new) as after:
        after.executemany(
            f"""INSERT OR IGNORE INTO usage ({columns}) VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?)
                ON CONFLICT DO UPDATE SET {higher}""",
            rows,
        )
        after.commit()


def _move_aside(database: Path, target: Path) -> None:
    for suffix in ("", "-wal", "-shm"):
        if (part := Path(f"{database}{suffix}")).exists():
            part.replace(f"{target}{suffix}")


def _open(path: Path) -> closing[sqlite3.Connection]:
    return closing(sqlite3.connect(path, timeout=LOCK_WAIT_SECONDS))
