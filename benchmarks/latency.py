"""From a player's message to the model's request in the real MaiBot, beside the probe."""

import json
import time
from statistics import median

from .hosting import command, data_folder, play, side_by_side
from .material import CORPUS, NO_CORPUS, Author, largest_preset
from .table import not_run, ratio_row

WHAT = "message to model request"
TURNS = 30
PLAYERS = {"20001": "scene", "20002": "tavern"}
UNTIMED_TURNS = {"first turns": 3, "full context": 120}  # 120 overflow the default context.
REST_SECONDS = 0.1  # For what either host does after a reply.
TARGET = 1.5


def measure():
    if not CORPUS:
        yield not_run(WHAT, NO_CORPUS)
        return
    author = Author()
    with side_by_side(largest_preset(), list(PLAYERS)) as (ours, probe):
        for player, layout in PLAYERS.items():
            for words in ("preset use preset", f"preset layout {layout}", "on"):
                command(ours, f"/sc {words}", player)
            command(probe, "/probe on", player)
            for length, untimed in UNTIMED_TURNS.items():
                for _ in range(untimed):
                    play(ours, player, author.move(), author.reply())
                pairs = [_pair(ours, probe, player, author) for _ in range(TURNS)]
                mine, theirs = map(median, zip(*pairs, strict=True))
                what = f"{WHAT}, largest preset, `{layout}`, {length}"
                yield ratio_row(what, mine, "the probe", theirs, TARGET)


def _pair(ours, probe, player, author):
    """A turn of ours, then the probe's with the payload that ours has just sent."""
    words, reply = author.move(), author.reply()
    time.sleep(REST_SECONDS)
    request, mine = play(ours, player, words, reply)
    (data_folder(probe) / "payload.json").write_text(json.dumps(request["messages"]))
    command(probe, "/probe load", player)
    time.sleep(REST_SECONDS)
    copy, theirs = play(probe, player, words, reply)
    assert copy["messages"] == request["messages"]
    return mine, theirs
