"""One SQLite file: a connection that writes, under a lock, and two that read."""

import asyncio
import logging
import os
import sqlite3
import time
from collections.abc import AsyncIterator, Awaitable, Callable, Iterable
from contextlib import AsyncExitStack, asynccontextmanager, suppress
from pathlib import Path
from typing import Any, Literal, Self, TypeVar

import aiosqlite

from .faults import FILE_NAME, StorageError, explained, fault_of, is_damage, unwritable
from .mending import mend
from .migrate import migrate
from .quick import Parameters, QuickReader

__all__ = ["FILE_NAME", "Database", "DatabaseReader", "Row", "Transaction"]

LOCK_WAIT_SECONDS = 3
LOCK_TRY_SECONDS = 0.05  # SQLite's own wait cannot be cancelled, so a writer repeats a short one.
LOOP_SECONDS = 0.02  # Quick reads never wait, so after this long they let other work in.
SHRINK_PAGES = 256  # A megabyte: as much as a turn may have to wait for.

Row = sqlite3.Row
T = TypeVar("T")

# MaiBot keeps a DEBUG log file. aiosqlite would write each query to it twice, with the story's
# text, and that takes longer than all the rest of a turn.
logging.getLogger("aiosqlite").setLevel(logging.INFO)


class DatabaseReader:
    """Runs queries: on the database, or in a transaction, which also sees its own writes."""

    def __init__(self, connection: aiosqlite.Connection) -> None:
        self._connection = connection

    async def rows(self, sql: str, parameters: Parameters = ()) -> list[Row]:
        with explained():
            return list(await self._connection.execute_fetchall(sql, parameters))

    async def row(self, sql: str, parameters: Parameters = ()) -> Row | None:
        return next(iter(await self.rows(sql, parameters)), None)

    async def column(self, sql: str, parameters: Parameters = ()) -> list[Any]:
        """The first value of each row."""
        return [row[0] for row in await self.rows(sql, parameters)]


class Transaction(DatabaseReader):
    """The only way to write: all of its statements hold, or none."""

    def __init__(
        self, connection: aiosqlite.Connection, begin_mended: Callable[[], Awaitable[bool]]
    ) -> None:
        super().__init__(connection)
        self.must_shred = False  # Set it when deleting a text: see `Database.shred`.
        self._begin_mended = begin_mended
        self._done: list[tuple[Callable[[], Awaitable[object]], object]] = []

    async def rows(self, sql: str, parameters: Parameters = ()) -> list[Row]:
        return list(await self._run(lambda: self._connection.execute_fetchall(sql, parameters)))

    async def execute(self, sql: str, parameters: Parameters = ()) -> None:
        await self.rows(sql, parameters)

    async def execute_many(self, sql: str, rows: Iterable[Parameters]) -> None:
        listed = list(rows)

        async def step() -> None:
            await self._connection.executemany(sql, listed)

        await self._run(step)

    async def insert(self, sql: str, parameters: Parameters = ()) -> int:
        """Run an INSERT and return the new row's id."""
        row = await self._run(lambda: self._connection.execute_insert(sql, parameters))
        assert row is not None
        return int(row[0])

    def end(self) -> None:
        """Else the steps and their texts wait for the garbage collector, which stops the loop."""
        self._done.clear()

    async def _run(self, step: Callable[[], Awaitable[T]]) -> T:
        """SQLite commits nothing that met damage. So the file is mended, and all is done again.

        If each statement then answers as it did, the caller would have asked for just the same.
        """
        with explained():
            try:
                result = await step()
            except sqlite3.DatabaseError as error:
                if not (is_damage(error) and await self._begin_mended()):
                    raise
                for earlier, answer in self._done:
                    if await earlier() != answer:
                        raise StorageError("storage.mended") from error
                result = await step()
        self._done.append((step, result))
        return result


class Database(DatabaseReader):
    """The SQLite file. Whoever holds this may write; hand others a `DatabaseReader`."""

    def __init__(self, folder: Path) -> None:
        self.path = folder / FILE_NAME
        self.is_connected = False
        self._lock = asyncio.Lock()
        self._holder: object = None  # The task that is in a transaction.
        self._must_shred = False
        self._log_state: Literal["folded", "idle", "written"] = "written"
        self._closer = AsyncExitStack()
        self._reading_since: float | None = None  # In this round of the event loop.

    async def __aenter__(self) -> Self:
        await self.connect()
        return self

    async def __aexit__(self, *_: object) -> None:
        await self.close()

    async def connect(self) -> None:
        """Migrate the file if it is old. Raises `StorageError`, and can then be tried again."""
        async with AsyncExitStack() as undo:
            try:
                with explained():
                    self.path.parent.mkdir(parents=True, exist_ok=True)
                    await asyncio.to_thread(migrate, self.path)
                    self._connection = await _connect(self.path, LOCK_WAIT_SECONDS, undo)
                    await self._connection.executescript("PRAGMA query_only = ON")
                    self._writer = await _connect(self.path, LOCK_TRY_SECONDS, undo)
                    self._opened, self._quick = self.path.stat(), QuickReader(self.path)
                    undo.callback(self._quick.close)
            except OSError as error:
                raise unwritable(error) from error
            self._closer, self.is_connected = undo.pop_all(), True

    async def rows(self, sql: str, parameters: Parameters = ()) -> list[Row]:
        await self._share_loop()
        if not self.is_connected:
            raise StorageError("storage.locked", file=FILE_NAME)
        if (rows := self._quick.rows(sql, parameters)) is not None:
            return rows
        await asyncio.to_thread(self._quick.load_schema)
        try:
            return await super().rows(sql, parameters)
        except StorageError as error:
            if not is_damage(error.__cause__) or self._holder is asyncio.current_task():
                raise
        await self.mend()
        return await super().rows(sql, parameters)

    async def mend(self) -> bool:
        """Empty the damaged tables, if all of them can be spared."""
        async with self._lock:
            return await self._mend()

    async def fold_log_if_idle(self) -> None:
        """If nothing was written since the last call, make the file whole without its log."""
        if self._log_state == "written":
            self._log_state = "idle"
        elif self._log_state == "idle":
            async with self._lock:
                await self._empty_log()

    async def shrink(self) -> None:
        """Give the free pages back to the disk, a few at a time, with other writers in between."""
        sql = "SELECT freelist_count FROM pragma_freelist_count, pragma_auto_vacuum"
        free = sum(await self.column(f"{sql} WHERE auto_vacuum"))
        if free < SHRINK_PAGES:  # Play soon fills those.
            return
        for _ in range(0, free, SHRINK_PAGES):
            async with self._lock:
                with explained():
                    await self._writer.executescript(f"PRAGMA incremental_vacuum({SHRINK_PAGES})")
        await self.shred()

    async def close(self) -> None:
        self.is_connected = False
        await self._closer.aclose()

    async def file_generation(self) -> object:
        """Differs after a restore, which always raises the schema's counter."""
        return self._opened.st_ino, (await self.rows("PRAGMA schema_version"))[0][0]

    @property
    def was_replaced(self) -> bool:
        """Whether the file was moved, deleted or emptied, so that no more writes would last."""
        try:
            now = self.path.stat()
        except OSError:
            return True
        return not (now.st_size and os.path.samestat(now, self._opened))

    @asynccontextmanager
    async def transaction(self) -> AsyncIterator[Transaction]:
        """All or nothing. Await only SQL inside: every other writer waits meanwhile."""
        deadline = time.monotonic() + LOCK_WAIT_SECONDS  # From now, so that waits do not add up.
        async with self._lock:
            transaction = Transaction(self._writer, self._begin_mended)
            self._holder = asyncio.current_task()
            try:
                await self._begin(deadline)
                yield transaction
                await transaction.execute("COMMIT")
            except BaseException:
                await self._writer.rollback()
                raise
            finally:
                transaction.end()
                self._holder, self._log_state = None, "written"
            self._must_shred |= transaction.must_shred
            if self._must_shred:
                with suppress(StorageError):  # What was asked for is stored.
                    await self._empty_log()

    async def shred(self) -> None:
        """Empty the write-ahead log, where the text of deleted rows would linger.

        A reader, such as a backup, can keep it from that. Each later transaction then tries again.
        """
        self._must_shred = True
        async with self._lock:
            await self._empty_log()

    async def is_sound(self) -> bool:
        """On a connection of its own: it reads the whole file, and no turn should wait for that."""
        async with AsyncExitStack() as stack:
            with explained():
                checker = DatabaseReader(await _connect(self.path, LOCK_WAIT_SECONDS, stack))
            try:
                return await checker.column("PRAGMA quick_check") == ["ok"]
            except StorageError as error:
                if is_damage(error.__cause__):
                    return False
                raise

    async def checked_size(self) -> int:
        """The file's bytes. Raises `StorageError` if it is damaged, locked or read-only."""
        # Checked again because a query may have mended it meanwhile, which leaves `mend` nothing.
        if not (await self.is_sound() or await self.mend() or await self.is_sound()):
            raise StorageError("storage.damaged", file=FILE_NAME)
        async with self.transaction():
            return self.path.stat().st_size

    async def _share_loop(self) -> None:
        if self._reading_since and time.monotonic() - self._reading_since > LOOP_SECONDS:
            await asyncio.sleep(0)
        if self._reading_since is None:
            self._reading_since = time.monotonic()
            asyncio.get_running_loop().call_soon(setattr, self, "_reading_since", None)

    async def _mend(self) -> bool:
        self._log_state = "written"
        with explained():
            return await asyncio.to_thread(mend, self.path)

    async def _begin_mended(self) -> bool:
        await self._writer.rollback()
        is_mended = await self._mend()
        await self._begin(time.monotonic() + LOCK_WAIT_SECONDS)
        return is_mended

    async def _begin(self, deadline: float) -> None:
        with explained():
            while True:
                try:
                    await self._writer.execute_fetchall("BEGIN IMMEDIATE")
                    return
                except sqlite3.OperationalError as error:
                    if fault_of(error) != "storage.locked" or time.monotonic() > deadline:
                        raise

    async def _empty_log(self) -> None:
        (result,) = await DatabaseReader(self._writer).rows("PRAGMA wal_checkpoint(TRUNCATE)")
        if not result["busy"]:
            self._must_shred, self._log_state = False, "folded"


async def _connect(path: Path, wait: float, closer: AsyncExitStack) -> aiosqlite.Connection:
    connection = await aiosqlite.connect(path, isolation_level=None, timeout=wait)
    closer.push_async_callback(connection.close)
    connection.row_factory = sqlite3.Row
    await connection.executescript(
        "PRAGMA foreign_keys = ON; PRAGMA synchronous = FULL; PRAGMA secure_delete = ON;"
    )
    return connection
