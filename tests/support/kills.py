"""Kill the console or the real host at random moments, and check the story after each.

Run as `python -m support.kills KILLS SEED`: consoles are forked, which saves a start's imports and
needs a process without threads.
"""

import json
import os
import select
import signal
import subprocess
import sys
import time
import traceback
from collections import Counter
from contextlib import suppress
from http.server import BaseHTTPRequestHandler, HTTPServer
from itertools import count
from pathlib import Path
from random import Random
from tempfile import TemporaryDirectory

from . import ROOT
from .echo import MOVE, REPLY, check_story, echo, moves_in

KILLS_A_FOLDER = 10  # So that some fall on the first start.
COMMANDS = ("/sc save", "/sc set 金币 7", "/sc memory add 灯塔八点亮灯", "/sc retry", "/sc status")
PATIENCE_SECONDS = 120


def kill_consoles(kills, seed):
    """Returns counts of what the kills met."""
    command = [sys.executable, "-m", "support.kills", str(kills), str(seed)]
    return json.loads(subprocess.check_output(command, cwd=ROOT / "tests"))


def kill_host(rig, kills, seed):
    """`rig` is an `EchoRig`. Each kill meets several chats at play."""
    random, numbers, met = Random(seed), count(), Counter()
    players, accepted = [str(40001 + n) for n in range(4)], []
    rig.on_request = lambda messages: accepted.extend(moves_in(messages))
    for player in players:
        rig.say("/sc on", player, settle=0, timeout=PATIENCE_SECONDS)
    for _ in range(kills):
        replies = len(rig.sent) + random.randint(2, 8)
        deadline = time.monotonic() + PATIENCE_SECONDS
        while len(rig.sent) < replies:
            assert time.monotonic() < deadline
            player = random.choice(players)
            rig.send(f"move-{player}-{next(numbers)}", player)
            time.sleep(random.uniform(0.05, 0.2))
        rig.kill9()
        seen = REPLY.findall(" ".join(sent.text for sent in rig.sent))
        waiting = check_story(rig.data_dir, seen, list(accepted))
        rig.restart()
        for player in players:
            if own := [move for move in waiting if f"-{player}-" in move]:
                (answer,) = rig.say("/sc retry", player, settle=0, timeout=PATIENCE_SECONDS)
                assert MOVE.findall(answer) == own
        met.update(kills=1, waiting=len(waiting))
    return {**met, "replies": len(set(seen))}


class _Console:
    def __init__(self, folder):
        from maibot_scene.cli.main import main

        (stdin, self._typing), (self._reading, stdout) = os.pipe(), os.pipe()
        self.output = b""
        self._pid = os.fork()
        if not self._pid:
            sys.stdin, sys.stdout = os.fdopen(stdin), os.fdopen(stdout, "w")
            os.close(self._typing)
            try:
                main(["chat", "--data", str(folder)])
            except BaseException:
                traceback.print_exc()
            os._exit(1)
        os.close(stdin)
        os.close(stdout)

    def type(self, *lines):
        os.write(self._typing, "".join(f"{line}\n" for line in lines).encode())

    def read_until(self, words):
        start = len(self.output)
        while words.encode() not in self.output[start:]:
            assert select.select([self._reading], [], [], PATIENCE_SECONDS)[0], self.output.decode()
            assert self._read(), self.output.decode()

    def kill(self):
        os.kill(self._pid, signal.SIGKILL)
        assert os.waitpid(self._pid, 0)[1] == signal.SIGKILL, "it had stopped by itself"
        while self._read():
            pass
        os.close(self._reading)
        os.close(self._typing)

    def _read(self):
        self.output += (more := os.read(self._reading, 2**16))
        return more


def _serve(journal):
    """The endpoint, in a process of its own. It notes each move that it is asked about."""

    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            with suppress(ConnectionError, ValueError):
                messages = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
                with journal.open("a") as file:
                    print(*moves_in(messages["messages"]), file=file)
                message = {"role": "assistant", "content": echo(messages["messages"])}
                self.send_response(200)
                self.send_header("Content-Type", "application/json")
                self.end_headers()
                self.wfile.write(json.dumps({"choices": [{"message": message}]}).encode())

        def log_message(self, *_):
            pass

    server = HTTPServer(("127.0.0.1", 0), Handler)
    if not (pid := os.fork()):
        server.serve_forever()
    url = f"http://127.0.0.1:{server.server_port}/v1"
    os.environ.update(OPENAI_BASE_URL=url, OPENAI_MODEL="echo", OPENAI_API_KEY="x", no_proxy="*")
    return pid


def _kill_in(folder, journal, kills, random, met):
    seen, waiting, numbers = [], [], count()
    for kill in range(kills):
        console = _Console(folder)
        if waiting:
            console.type("/sc retry")
            console.read_until(waiting[-1])
        moves = [f"move-{folder.name}-{next(numbers)}" for _ in range(100)]
        console.type("/sc on")
        for move in moves:
            console.type(move, *random.sample(COMMANDS, random.randint(0, 1)))
        if kill and random.random() < 0.9:
            console.read_until(random.choice(moves[:4]))
        time.sleep(random.uniform(0, 0.2))
        console.kill()
        seen += REPLY.findall(console.output.decode(errors="ignore"))
        accepted = [move for move in journal.read_text().split() if f"-{folder.name}-" in move]
        waiting = check_story(folder, seen, accepted)
        met.update(kills=1, waiting=len(waiting))
    met.update(replies=len(set(seen)))


def _main(kills, seed):
    import openai.resources.chat  # noqa: F401

    random, met = Random(seed), Counter()
    with TemporaryDirectory() as scratch:
        (journal := Path(scratch, "journal")).touch()
        server = _serve(journal)
        try:
            for done in range(0, kills, KILLS_A_FOLDER):
                left = min(KILLS_A_FOLDER, kills - done)
                _kill_in(Path(scratch, f"f{done}"), journal, left, random, met)
        finally:
            os.kill(server, signal.SIGKILL)
    print(json.dumps(met))


if __name__ == "__main__":
    _main(*map(int, sys.argv[1:]))
