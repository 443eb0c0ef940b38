"""Faults of the file or its disk, as messages that say how to mend them."""

import errno
import sqlite3
from collections.abc import Iterator
from contextlib import contextmanager

from ..errors import UserError

FILE_NAME = "scene.db"

_FAULTS = {
    sqlite3.SQLITE_FULL: "storage.full",
    sqlite3.SQLITE_IOERR: "storage.unwritable",
    sqlite3.SQLITE_READONLY: "storage.unwritable",
    sqlite3.SQLITE_CANTOPEN: "storage.unwritable",
    sqlite3.SQLITE_BUSY: "storage.locked",
    sqlite3.SQLITE_LOCKED: "storage.locked",
    sqlite3.SQLITE_CORRUPT: "storage.damaged",
    sqlite3.SQLITE_NOTADB: "storage.damaged",
}


class StorageError(UserError):
    """Tells the owner that the database file or its disk is at fault, not the request."""


def fault_of(error: sqlite3.Error) -> str | None:
    return _FAULTS.get(getattr(error, "sqlite_errorcode", 0) & 0xFF)


def is_damage(error: BaseException | None) -> bool:
    return isinstance(error, sqlite3.Error) and fault_of(error) == "storage.damaged"


def unwritable(error: OSError) -> StorageError:
    key = "storage.full" if error.errno == errno.ENOSPC else "storage.unwritable"
    return StorageError(key, file=FILE_NAME)


@contextmanager
def explained() -> Iterator[None]:
    try:
        yield
    except sqlite3.Error as error:
        if key := fault_of(error):
            raise StorageError(key, file=FILE_NAME) from error
        raise
