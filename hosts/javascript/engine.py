"""Hands each call to a child process, which is the only thing that can stop any script.

QuickJS's own time limit counts all threads' time, and does not reach into every built-in function.
"""

import json
import subprocess
import sys
import threading
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

from pydantic import JsonValue

from ...log import logger
from ...tavern.javascript.ports import Ask, ScriptError, ScriptOverrun, ScriptSession
from .installing import NO_WINDOW, QuickJsPackage

CPU_SECONDS = 1.0
MEMORY_BYTES = 64 * 2**20
PATIENCE_SECONDS = 20  # By the clock, for a process that hangs and uses no processor.
MAX_PROCESSES = 3  # A further one starts only while the others are busy.
MAX_QUESTIONS = 1000


class QuickJsEngine:
    """A `JavaScriptEngine` that starts at its first call, and may be called from many threads."""

    def __init__(self, data_dir: Path, *, cpu_seconds: float = CPU_SECONDS) -> None:
        self.culprits: set[str] = set()
        self._package = QuickJsPackage(data_dir / "javascript")
        self._cpu_seconds = cpu_seconds
        self._places = threading.Semaphore(MAX_PROCESSES)
        self._lock = threading.Lock()
        self._idle: list[_Worker] = []
        self._busy: set[_Worker] = set()
        self._closed = False

    def call(
        self,
        sources: Sequence[str],
        function: str,
        argument: JsonValue,
        *,
        ask: Ask | None = None,
        session: ScriptSession | None = None,
    ) -> JsonValue:
        session = session or ScriptSession()
        with self._worker_for(session) as worker:
            try:
                return worker.call(sources, (function, argument), ask, session)
            except ScriptOverrun:
                if self._closed:
                    raise ScriptError("javascript.closed") from None
                self.culprits.add(worker.running)
                raise

    def close(self) -> None:
        with self._lock:
            self._closed = True
            idle, self._idle = self._idle, []
            for worker in self._busy:
                worker.process.kill()  # The thread that waits for it tidies up.
        for worker in idle:
            worker.end()

    @contextmanager
    def _worker_for(self, session: ScriptSession) -> Iterator["_Worker"]:
        folder = self._package.folder()
        with self._places:
            with self._lock:
                if self._closed:
                    raise ScriptError("javascript.closed")
                self._idle = [worker for worker in self._idle if worker.lives()]
                self._idle.sort(key=lambda worker: worker.session is session)
                worker = self._idle.pop() if self._idle else _Worker(folder, self._cpu_seconds)
                self._busy.add(worker)
            try:
                yield worker
            finally:
                with self._lock:
                    self._busy.remove(worker)
                    if self._closed:
                        worker.end()
                    elif worker.lives():
                        self._idle.append(worker)


def _not_started(detail: object) -> ScriptError:
    """The detail may hold a path of the owner's machine, which is not for a chat."""
    logger.warning("The JavaScript engine did not start: {}", detail)
    return ScriptError("javascript.not_started")


class _Worker:
    """One process that runs worker.py. Each message is a line of JSON."""

    def __init__(self, folder: Path, cpu_seconds: float) -> None:
        self.session: ScriptSession | None = None
        self.running = ""
        self._numbers: dict[str, int] = {}  # A source is sent once, and then named by its number.
        self._ready = False
        program = Path(__file__).with_name("worker.py")
        limits = (str(cpu_seconds), str(MEMORY_BYTES))
        try:
            self.process = subprocess.Popen(
                [sys.executable, "-I", "-S", str(program), str(folder), *limits],
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                stderr=subprocess.DEVNULL,
                creationflags=NO_WINDOW,
            )
        except OSError as error:
            raise _not_started(error) from error

    def call(
        self,
        sources: Sequence[str],
        call: tuple[str, JsonValue],
        ask: Ask | None,
        session: ScriptSession,
    ) -> JsonValue:
        self.running = ""
        patience = threading.Timer(PATIENCE_SECONDS, self.process.kill)
        patience.daemon = True
        patience.start()
        try:
            request: dict[str, Any] = {"calls": [call]}
            if self.session is not session:
                request = {"calls": [*session.calls, call], **self._name(sources)}
            self.session = session
            self._send(request)
            kind, value = self._answer(ask)
        except BaseException:
            self.end()
            raise
        finally:
            patience.cancel()
        if kind == "error":
            self.session = None
            raise ScriptError("javascript.error", detail=value)
        return value

    def lives(self) -> bool:
        if self.process.poll() is not None:
            self.end()
        return self.process.returncode is None

    def end(self) -> None:
        self.process.kill()
        with suppress(OSError), self.process:  # Closes the pipes, and waits.
            pass

    def _name(self, sources: Sequence[str]) -> dict[str, Any]:
        new = [source for source in dict.fromkeys(sources) if source not in self._numbers]
        self._numbers |= {source: n for n, source in enumerate(new, len(self._numbers))}
        return {"new": new, "sources": [self._numbers[source] for source in sources]}

    def _send(self, message: object) -> None:
        assert self.process.stdin
        with suppress(OSError):  # If it has ended, reading says how.
            self.process.stdin.write(json.dumps(message).encode() + b"\n")
            self.process.stdin.flush()

    def _answer(self, ask: Ask | None) -> tuple[str, JsonValue]:
        assert self.process.stdout
        questions = 0
        while questions <= MAX_QUESTIONS and (line := self.process.stdout.readline())[-1:] == b"\n":
            kind, value = json.loads(line)
            if kind == "ready":
                self._ready = True
            elif kind == "broken":
                raise _not_started(value)
            elif kind == "running":
                self.running = value
            elif kind == "ask":
                questions += 1
                self._send(ask(*value) if ask else None)
            else:
                return kind, value
        if not self._ready:
            raise _not_started(sys.executable)
        raise ScriptOverrun("javascript.overrun")
