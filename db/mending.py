"""Mend a file whose damage lies only in what is diagnostic or can be rebuilt, by emptying that."""

import sqlite3
from contextlib import closing, suppress
from fnmatch import fnmatchcase
from pathlib import Path

from ..log import logger
from .faults import is_damage

# The tables that can be spared, by pattern, and all that must be emptied with each.
_SEARCH = ("terms*", "passage", "passage_code")
_PRESET_NAMES = ("indexed_preset", "style_name", "entry_key")
_SPARE = {
    "trace": ("trace",),
    "token_scale": ("token_scale",),
    "lesson": ("lesson",),
    "recap": ("recap",),
    **dict.fromkeys(_PRESET_NAMES, _PRESET_NAMES),
    "passage_code": ("passage_code",),
    "embedder": ("embedder", "passage_code"),
    "passage": _SEARCH,
    "terms*": _SEARCH,
}
_FTS_PARTS = ("data", "idx", "config", "docsize", "content")


def mend(path: Path) -> bool:
    """False, with the file untouched, if it is sound or if anything that a person made is hurt."""
    with closing(sqlite3.connect(path, isolation_level=None)) as db:
        try:
            return _mend(db)
        except sqlite3.DatabaseError as error:
            if is_damage(error):
                return False
            raise


def _mend(db: sqlite3.Connection) -> bool:
    db.execute("PRAGMA secure_delete = ON")
    tables = dict(db.execute("SELECT name, sql FROM sqlite_schema WHERE type = 'table'"))
    lost: set[str] = set()
    for name, sql in tables.items():
        if not _is_readable(db, name, sql):
            patterns = next((go for key, go in _SPARE.items() if fnmatchcase(name, key)), None)
            if not patterns:
                return False
            lost |= {table for table in tables for key in patterns if fnmatchcase(table, key)}
    if lost:
        _make_anew(db, lost)
        logger.warning("Damaged tables were emptied; no story is lost: {}", sorted(lost)[:10])
    elif _passes(db, "PRAGMA integrity_check"):
        return False
    with suppress(sqlite3.OperationalError):  # On a full disk the dead pages stay, and do no harm.
        db.execute("VACUUM")
        return True
    return bool(lost)


def _is_readable(db: sqlite3.Connection, name: str, sql: str) -> bool:
    if "fts5(" not in sql:
        return "fts5vocab(" in sql or _passes(db, f'PRAGMA integrity_check("{name}")')
    db.execute(f'CREATE VIRTUAL TABLE temp.words USING fts5vocab(main, "{name}", row)')
    readable = _passes(db, "SELECT iif(count(*) >= 0, 'ok', '') FROM temp.words")
    db.execute("DROP TABLE temp.words")
    return readable


def _passes(db: sqlite3.Connection, check: str) -> bool:
    try:
        return db.execute(check).fetchall() == [("ok",)]
    except sqlite3.DatabaseError as error:
        if is_damage(error) or error.sqlite_errorcode == sqlite3.SQLITE_ERROR:  # FTS5 gives both.
            return False
        raise


def _make_anew(db: sqlite3.Connection, tables: set[str]) -> None:
    """DROP would walk the damaged pages, so the tables are struck from the schema instead."""
    made_by_fts = {f"{table}_{part}" for table in tables for part in _FTS_PARTS}
    db.execute("BEGIN IMMEDIATE")
    schema = db.execute("SELECT tbl_name, sql FROM sqlite_schema ORDER BY type != 'table', rowid")
    ours = tables - made_by_fts
    statements = [sql for table, sql in schema if sql and table in ours]
    (version,) = db.execute("PRAGMA schema_version").fetchone()
    db.execute("PRAGMA writable_schema = ON")
    db.executemany("DELETE FROM sqlite_schema WHERE tbl_name = ?", [(name,) for name in tables])
    db.execute(f"PRAGMA schema_version = {version + 1}")
    db.execute("PRAGMA writable_schema = OFF")
    db.execute("SELECT 1 FROM sqlite_schema").fetchall()  # Reads the schema again.
    for statement in statements:
        db.execute(statement)
    if "terms" in tables:
        db.execute("INSERT INTO terms (terms, rank) VALUES ('usermerge', 2)")
    if "indexed_preset" in tables:  # Else the lists kept in memory would say that all is indexed.
        db.execute("UPDATE library_stamp SET stamp = random()")
    db.execute("COMMIT")
