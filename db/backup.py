"""Copy the database out and back, through SQLite, so that a running bot need not stop."""

import shutil
import sqlite3
import tempfile
from collections.abc import Mapping
from contextlib import closing, suppress
from dataclasses import dataclass
from datetime import datetime
from itertools import count
from pathlib import Path

from ..errors import UserError
from ..settings import Settings, read_settings
from . import owner_files
from .database import LOCK_WAIT_SECONDS
from .faults import StorageError, explained, fault_of, is_damage
from .mending import mend
from .migrate import VERSION, migrate

FOLDER = "backups"
DRAFT_PREFIX = ".draft-"


@dataclass(frozen=True)
class Restored:
    """What a restore found."""

    was_damaged: bool  # The database that it replaced.
    has_settings: bool


def new_file(folder: Path, word: str, now: datetime) -> Path:
    paths = (folder / f"{word}-{now:%Y%m%d-%H%M}-{number}.db" for number in count(1))
    return next(path for path in paths if not (path.exists() or path.with_suffix("").exists()))


def back_up(database: Path, target: Path, settings: Settings | None = None) -> bool:
    """Write the database with one more table, of the owner's files. True if it needed mending.

    The file appears only when it is whole and sound.
    """
    if not database.is_file():
        raise UserError("backup.no_database", folder=database.parent)
    if target.exists():
        raise UserError("backup.exists", file=target)
    target.parent.mkdir(parents=True, exist_ok=True)
    with explained(), _scratch_in(target.parent) as scratch:
        draft = Path(scratch, "draft")
        is_sound = _copy_if_sound(database, draft)
        if not (is_sound or _mended(draft)):
            raise StorageError("storage.damaged", file=database.name)
        _pack(draft, owner_files.gather(database.parent, settings))
        draft.replace(target)
    return not is_sound


def restore(backup: Path, database: Path, keep_as: Path, config: Path | None = None) -> Restored:
    """Replace the database, all but its usage counts, the owner's files, and settings in `config`.

    What is replaced becomes the backup `keep_as`. With no sound database to hold them, files that
    are replaced go to a folder of that name.
    """
    if not backup.is_file():
        raise UserError("backup.missing", file=backup)
    keep_as.parent.mkdir(parents=True, exist_ok=True)
    settings = read_settings(config)[0] if config and config.exists() else None
    present = owner_files.gather(database.parent, settings)
    with explained(), _scratch_in(keep_as.parent) as scratch:
        incoming, outgoing = Path(scratch, "incoming"), Path(scratch, "outgoing")
        if not (_copy_if_sound(backup, incoming) or _mended(incoming)):
            raise UserError("backup.damaged", file=backup)
        _check_format(incoming, backup)
        files = _unpack(incoming)
        migrate(incoming)
        exists = database.exists()
        damaged = exists and not (_copy_if_sound(database, outgoing) or _mended(outgoing))
        _carry_usage(outgoing, incoming)
        if exists and not damaged:
            _carry_counters(outgoing, incoming)
            _pack(outgoing, present)
            outgoing.replace(keep_as)
        else:
            changed = {name: old for name, old in present.items() if files.get(name, old) != old}
            owner_files.put(keep_as.with_suffix(""), changed)
        if damaged:
            _move_aside(database, keep_as)
        _copy(incoming, database)
    saved = files.pop(owner_files.SETTINGS, None)
    owner_files.put(database.parent, {n: new for n, new in files.items() if present.get(n) != new})
    if config and saved:
        owner_files.put_settings(config, saved)
    return Restored(damaged, bool(config and saved))


def _scratch_in(folder: Path) -> tempfile.TemporaryDirectory[str]:
    return tempfile.TemporaryDirectory(prefix=DRAFT_PREFIX, dir=folder)


def _pack(path: Path, files: Mapping[str, bytes]) -> None:
    with _open(path) as db:
        db.execute("CREATE TABLE IF NOT EXISTS backup_file (name TEXT PRIMARY KEY, data BLOB)")
        db.execute("DELETE FROM backup_file")  # A backup may have been copied into place by hand.
        db.executemany("INSERT INTO backup_file VALUES (?, ?)", files.items())
        db.commit()


def _unpack(path: Path) -> dict[str, bytes]:
    """Take the files out. A plain copy of a database has none."""
    with _open(path) as db:
        db.execute("CREATE TABLE IF NOT EXISTS backup_file (name, data)")
        rows = db.execute("SELECT name, data FROM backup_file").fetchall()
        db.execute("DROP TABLE backup_file")
    return {n: data for n, data in rows if n == owner_files.SETTINGS or owner_files.is_owners(n)}


def _copy(source: Path, target: Path) -> None:
    def give_up_if_locked(status: int, _left: int, _total: int) -> None:
        if status in (sqlite3.SQLITE_BUSY, sqlite3.SQLITE_LOCKED):  # Python would retry for ever.
            raise StorageError("storage.locked", file=target.name)

    with _open(source) as reader, _open(target) as writer:
        reader.backup(writer, progress=give_up_if_locked)


def _copy_if_sound(source: Path, target: Path) -> bool:
    try:
        _copy_even_if_read_only(source, target)
    except sqlite3.DatabaseError as error:
        if is_damage(error):
            return False
        raise
    return _is_sound(target)


def _copy_even_if_read_only(source: Path, target: Path) -> None:
    """SQLite must make a file beside a database that nobody has open. That one is at rest."""
    try:
        _copy(source, target)
    except sqlite3.OperationalError as error:
        if fault_of(error) != "storage.unwritable":
            raise
        for suffix in ("", "-wal"):
            if Path(f"{source}{suffix}").exists():
                shutil.copyfile(f"{source}{suffix}", f"{target}{suffix}")


def _is_sound(copy: Path) -> bool:
    try:
        with _open(copy) as db:
            db.execute("PRAGMA journal_mode = DELETE")
            return db.execute("PRAGMA integrity_check").fetchall() == [("ok",)]
    except sqlite3.DatabaseError as error:
        if is_damage(error):
            return False
        raise


def _mended(copy: Path) -> bool:
    return mend(copy) and _is_sound(copy)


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
    rows = []
    with suppress(sqlite3.DatabaseError), _open(old) as before:  # It may be damaged, or empty.
        before.row_factory = sqlite3.Row
        rows = [dict(row) for row in before.execute("SELECT * FROM usage")]
    if not rows:
        return
    with _open(new) as after:
        listed = after.execute("SELECT name, pk FROM pragma_table_info('usage')")
        shared = {name: is_key for name, is_key in listed if name in rows[0]}
        higher = [f"{n} = max({n}, excluded.{n})" for n, is_key in shared.items() if not is_key]
        after.executemany(
            f"""INSERT OR IGNORE INTO usage ({", ".join(shared)}) VALUES (:{", :".join(shared)})
                ON CONFLICT DO UPDATE SET {", ".join(higher)}""",
            rows,
        )
        after.commit()


def _move_aside(database: Path, target: Path) -> None:
    for suffix in ("", "-wal", "-shm"):
        if (part := Path(f"{database}{suffix}")).exists():
            part.replace(f"{target}{suffix}")


def _open(path: Path) -> closing[sqlite3.Connection]:
    return closing(sqlite3.connect(path, timeout=LOCK_WAIT_SECONDS))
