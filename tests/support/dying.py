"""`python -m support.dying DATABASE N`: migrate, and be killed at the Nth step of the work.

A step is a statement, a stretch within one, or a few pages of a copy. With an N of 0 the migration
ends, and the kind of each step is printed.
"""

import os
import signal
import sqlite3
import sys
from functools import partial
from pathlib import Path

from maibot_scene.db.migrate import migrate

steps = []


def step(kind):
    steps.append(kind)
    if len(steps) == int(sys.argv[2]):
        os.kill(os.getpid(), getattr(signal, "SIGKILL", signal.SIGTERM))  # Windows has no SIGKILL.


class Connection(sqlite3.Connection):
    def __init__(self, *args, **options):
        super().__init__(*args, **options)
        self.execute("PRAGMA cache_size = 2")  # So that unfinished work reaches the disk.
        self.set_progress_handler(lambda: step("within"), 2000)

    def execute(self, sql, *parameters):
        cursor = super().execute(sql, *parameters)
        step((sql.split() or ["nothing"])[0])
        return cursor

    def backup(self, target):
        super().backup(target, pages=20, progress=lambda *_: step("copy"))


if __name__ == "__main__":
    sqlite3.connect = partial(sqlite3.connect, factory=Connection)
    migrate(Path(sys.argv[1]))
    print(*steps)
