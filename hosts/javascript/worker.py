"""The child process, `worker.py FOLDER CPU_SECONDS MEMORY_BYTES`. It imports nothing of ours.

It ends when its input does, and so with its parent, and whenever a script passes a limit.
"""

import json
import os
import re
import sys
import threading
import time
from pathlib import Path

MAX_ANSWER_CHARACTERS = 4 * 2**20
STACK_BYTES = 2**19  # Well within a main thread's stack on Windows.
# The shared realm's built-ins are frozen. Code that adds to them gets a slower realm of its own.
_EXTENDS_BUILT_INS = re.compile(
    r"(?:(?:Array|String|Number|Object|Date)\.prototype|JSON)(?:\.\w{1,40} ?=[^=]|, ?['\\])"
)


def say(kind: str, value: str) -> None:
    """`value` is JSON already."""
    sys.stdout.buffer.write(f'["{kind}",{value}]\n'.encode(errors="replace"))
    sys.stdout.buffer.flush()


def ask(question: str) -> str:
    say("ask", question)
    return sys.stdin.buffer.readline().decode()


class Watchdog(threading.Thread):
    """Ends the process when a request has used its share of the processor."""

    def __init__(self, seconds: float) -> None:
        super().__init__(daemon=True)
        self.seconds = seconds
        self.began = 0.0
        self.working = threading.Event()

    def run(self) -> None:
        while self.working.wait():
            if time.process_time() - self.began > self.seconds:
                os._exit(1)
            time.sleep(0.05)


class Realm:
    """A QuickJS context with realm.js in it."""

    def __init__(self, memory_bytes: int, *, shared: bool) -> None:
        import quickjs

        self.context = quickjs.Context()
        self.context.set_memory_limit(memory_bytes)
        self.context.set_max_stack_size(STACK_BYTES)
        self.context.add_callable("ask", ask)
        self.context.add_callable("running", lambda key: say("running", key))
        self.do = self.context.eval(Path(__file__).with_name("realm.js").read_text("utf-8"))
        self.known = 0
        if shared:
            self.do("freeze")

    def learn(self, sources: list[str]) -> None:
        for source in sources[self.known :]:
            self.do("learn", source)
        self.known = len(sources)

    def run(self, request: str) -> tuple[str, str]:
        self.do("begin", request)
        while True:
            while self.context.execute_pending_job():
                pass
            if not self.do("wake"):
                kind, _, value = self.do("outcome").partition(" ")
                return kind, value


def serve(cpu_seconds: float, memory_bytes: int) -> None:
    try:
        realm = shared = Realm(memory_bytes, shared=True)
    except (ImportError, OSError) as error:
        say("broken", json.dumps(str(error)))
        return
    say("ready", "null")
    watchdog = Watchdog(cpu_seconds)
    watchdog.start()
    sources: list[str] = []
    for line in map(bytes.decode, sys.stdin.buffer):
        watchdog.began = time.process_time()
        watchdog.working.set()
        request = json.loads(line)
        if "sources" in request:
            sources += request.pop("new")
            line = json.dumps(request)
            if not shared.do("reset"):
                shared = Realm(memory_bytes, shared=True)
            elif shared.context.memory()["malloc_size"] > memory_bytes // 4:
                shared.context.gc()
            realm = Realm(memory_bytes, shared=False) if _EXTENDS_BUILT_INS.search(line) else shared
            realm.learn(sources)
        kind, value = realm.run(line)
        if kind == "overrun" or len(value) > MAX_ANSWER_CHARACTERS:
            return
        watchdog.working.clear()
        say(kind, value)


if __name__ == "__main__":
    sys.path.append(sys.argv[1])
    serve(float(sys.argv[2]), int(sys.argv[3]))
