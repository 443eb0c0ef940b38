"""Reads that are over sooner than a thread could be handed them."""

import math
import sqlite3
import time
from collections.abc import Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from threading import Lock
from typing import Any

MAX_SECONDS = 0.005  # As long as any busy thread may keep the interpreter from the loop.
MAX_VALUE_BYTES = 256 * 1024  # Reading one value is a single step, which no clock can stop.
STEPS_A_CHECK = 200

Parameters = Sequence[Any] | Mapping[str, Any]


class QuickReader:
    """A connection for the event loop itself. It never waits for a lock, and gives up early.

    A turn makes some 15 small reads before it asks the model, and on a busy machine each trip to
    a thread and back waits for the scheduler twice.
    """

    def __init__(self, path: Path) -> None:
        self._deadline = 0.0
        self._in_use = Lock()
        self._connection = sqlite3.connect(
            path, isolation_level=None, timeout=0, check_same_thread=False
        )
        self._connection.row_factory = sqlite3.Row
        self._connection.execute("PRAGMA query_only = ON")
        self._connection.setlimit(sqlite3.SQLITE_LIMIT_LENGTH, MAX_VALUE_BYTES)
        self._connection.set_progress_handler(self._is_late, STEPS_A_CHECK)

    def rows(self, sql: str, parameters: Parameters) -> list[sqlite3.Row] | None:
        """None if the read is not quick, or fails: a thread then does it, and names any fault."""
        if not self._in_use.acquire(blocking=False):
            return None
        try:
            self._deadline = time.perf_counter() + MAX_SECONDS
            return self._connection.execute(sql, parameters).fetchall()
        except sqlite3.Error:
            return None
        finally:
            self._in_use.release()

    def load_schema(self) -> None:
        """For a thread. With many scenes, no read is quick until a changed schema is loaded."""
        with self._in_use, suppress(sqlite3.Error):
            self._deadline = math.inf
            self._connection.execute("SELECT 1 FROM scene LIMIT 1").fetchall()

    def close(self) -> None:
        with self._in_use:
            self._connection.close()

    def _is_late(self) -> bool:
        return time.perf_counter() > self._deadline
