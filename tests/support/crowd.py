"""Many chats at play at once in the real host."""

import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from pathlib import Path

from .echo import MOVE, REPLY, check_story

PATIENCE_SECONDS = 300
NO_RATE_LIMITS = {
    "limits": {f"{who}_turns_per_minute": 0 for who in ("player", "chat", "bot")},
    # Free models never reach the ceiling on money.
    "models": {"prices": [{"model": f"mock-{task}"} for task in ("replyer", "planner")]},
    "play": {"slow_seconds": PATIENCE_SECONDS},
}


def play_at_once(rig, chats, turns):
    """`rig` is an `EchoRig`. Every other chat is a group.

    Returns counts of each fault, the number of calls, and the plugin's MB after each round.
    """
    met, memory, start = Counter(), [], len(rig.sent)
    players = [str(50001 + n) for n in range(chats)]
    moves = {player: [f"move-{player}-{n}" for n in range(turns)] for player in players}
    groups = players[::2]
    mixed, played = [], []

    def on_request(messages):
        named = MOVE.findall(" ".join(message["content"] for message in messages))
        mixed.append(len({move.split("-")[1] for move in named}) > 1)
        rig.llm_requests.clear()

    def play(player):
        def say(text):
            group = player if player in groups else None
            return rig.say(text, player, group, bool(group), settle=0, timeout=PATIENCE_SECONDS)

        say("/sc on")
        for move in moves[player]:
            answers = say(move)
            while answers and "/sc 重试" in answers[0]:
                answers = say("/sc retry")
            played.append(move)
            if len(played) % chats == 0:
                memory.append(_megabytes(rig))

    rig.on_request = on_request
    with ThreadPoolExecutor(chats) as pool:
        list(pool.map(play, players))
    time.sleep(1)  # For a reply that would come twice.
    sent = rig.sent[start:]
    for player, own in moves.items():
        chat = f"{'group' if player in groups else 'private'}:{player}"
        got = [move for s in sent if s.chat == chat for move in MOVE.findall(s.text)]
        right = [move for move in got if move in own]
        met["lost"] += len(set(own) - set(got))
        met["doubled"] += len(right) - len(set(right))
        met["out of order"] += right != sorted(right, key=own.index)
        met["in the wrong chat"] += len(got) - len(right)
    met["in the wrong chat"] += sum(mixed)
    rig.kill9()
    seen = REPLY.findall(" ".join(s.text for s in sent))
    assert not check_story(rig.data_dir, seen, played)
    return met, len(mixed), memory


def _megabytes(rig):
    """Of the host's process that has our database open."""
    database = rig.data_dir / "scene.db"
    for process in _family(rig._host.pid):
        with suppress(OSError):
            if any(link.resolve() == database for link in (process / "fd").iterdir()):
                return (
                    int((process / "status").read_text().partition("VmRSS:")[2].split()[0]) / 1024
                )
    return None


def _family(pid):
    yield (process := Path("/proc", str(pid)))
    for children in process.glob("task/*/children"):
        with suppress(OSError):
            for child in children.read_text().split():
                yield from _family(child)
