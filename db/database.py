"""One SQLite file: a connection that writes, under a lock, and one that reads."""

import asyncio
import sqlite3
from collections.abc import AsyncIterator, Iterable, Iterator, Mapping, Sequence
from contextlib import asynccontextmanager, contextmanager
from pathlib import Path
from typing import Any, Self

import aiosqlite

from ..errors import UserError
from .migrate import migrate

FILE_NAME = "scene.db"
LOCK_WAIT_SECONDS = 3

Row = sqlite3.Row
Parameters = Sequence[Any] | Mapping[str, Any]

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
    """The file or its disk is at fault, not the request."""


@contextmanager
def explained() -> Iterator[None]:
    """Turn a fault that the owner can mend into a message that says how."""
    try:
        yield
    except sqlite3.Error as error:
        if key := _FAULTS.get(getattr(error, "sqlite_errorcode", 0) & 0xFF):
            raise StorageError(key, file=FILE_NAME) from error
        raise


class Reader:
    """What a query needs: the database, or a transaction, which also sees its own writes."""

    def __init__(self, connection: aiosqlite.Connection) -> None:
        self._connection = connection

    async def rows(self, sql: str, parameters: Parameters = ()) -> list[Row]:
        with explained():
            return list(await self._connection.execute_fetchall(sql, parameters))

    async def row(self, sql: str, parameters: Parameters = ()) -> Row | None:
        return next(iter(await self.rows(sql, parameters)), None)


class Transaction(Reader):
    async def execute(self, sql: str, parameters: Parameters = ()) -> None:
        await self.rows(sql, parameters)

    async def execute_many(self, sql: str, rows: Iterable[Parameters]) -> None:
        with explained():
            await self._connection.executemany(sql, rows)

    async def insert(self, sql: str, parameters: Parameters = ()) -> int:
        """Run an INSERT and return the new row's id."""
        with explained():
            row = await self._connection.execute_insert(sql, parameters)
        assert row is not None
        return int(row[0])


class Database(Reader):
    def __init__(
        self, path: Path, reader: aiosqlite.Connection, writer: aiosqlite.Connection
    ) -> None:
        super().__init__(reader)
        self.path = path
        self._writer = writer
        self._lock = asyncio.Lock()

    @classmethod
    async def open(cls, folder: Path) -> Self:
        path = folder / FILE_NAME
        folder.mkdir(parents=True, exist_ok=True)
        with explained():
            await asyncio.to_thread(migrate, path)
            return cls(path, await _connect(path), await _connect(path))

    async def close(self) -> None:
        await self._connection.close()
        await self._writer.close()

    @asynccontextmanager
    async def transaction(self) -> AsyncIterator[Transaction]:
        """All or nothing. Await only SQL inside: every other writer waits meanwhile."""
        async with self._lock:
            transaction = Transaction(self._writer)
            try:
                await transaction.execute("BEGIN IMMEDIATE")
                yield transaction
                await transaction.execute("COMMIT")
            except BaseException:
                await self._writer.rollback()
                raise

    async def shred(self) -> None:
        """Empty the write-ahead log, where the text of deleted rows would linger."""
        async with self._lock:
            await Transaction(self._writer).execute("PRAGMA wal_checkpoint(TRUNCATE)")

    async def is_sound(self) -> bool:
        return [row[0] for row in await self.rows("PRAGMA quick_check")] == ["ok"]


async def _connect(path: Path) -> aiosqlite.Connection:
    connection = await aiosqlite.connect(path, isolation_level=None, timeout=LOCK_WAIT_SECONDS)
    connection.row_factory = sqlite3.Row
    try:
        await connection.executescript(
            "PRAGMA foreign_keys = ON; PRAGMA synchronous = FULL; PRAGMA secure_delete = ON;"
        )
    except sqlite3.Error:
        await connection.close()
        raise
    return connection
