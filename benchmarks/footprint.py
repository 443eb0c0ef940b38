"""Memory in the real MaiBot with 200 scenes on one large preset, beside the probe."""

import subprocess

from .hosting import command, play, side_by_side
from .material import CORPUS, NO_CORPUS, Author, largest_preset
from .table import not_run, row

SCENES = 200
TURNS = 3
WHAT = f"memory with {SCENES} scenes on the largest preset"
TARGET_MB = 100


def measure():
    if not CORPUS:
        return [not_run(WHAT, NO_CORPUS)]
    author, players = Author(), [str(30000 + number) for number in range(SCENES)]
    with side_by_side(largest_preset(), players) as (ours, probe):
        for player in players:
            command(ours, "/sc preset use preset", player)
            command(ours, "/sc on", player)
        for player in players * TURNS:
            play(ours, player, author.move(), author.reply())
        command(probe, "/probe on", players[0])
        play(probe, players[0], author.move(), author.reply())
        mine, bare = _megabytes(ours), _megabytes(probe)
    figure = f"{mine:.0f} MB, {mine - bare:.0f} MB more"
    peer = f"the probe with one chat: {bare:.0f} MB"
    return [row(WHAT, figure, peer, f"{TARGET_MB} MB more", mine - bare < TARGET_MB)]


def _megabytes(rig):
    """Resident in all of the host's processes, which the rig starts as one group."""
    listing = subprocess.check_output(["ps", "-A", "-o", "pgid=,rss="], text=True)
    sizes = [map(int, process.split()) for process in listing.splitlines()]
    return sum(kib for group, kib in sizes if group == rig._host.pid) * 1024 / 1e6
