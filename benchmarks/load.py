"""Fifty chats at once in the real host, against a slow model that fails one call in ten."""

from support import ROOT
from support.crowd import NO_RATE_LIMITS, play_at_once
from support.echo import EchoRig

from .table import row

CHATS = 50
TURNS = 20
MAX_LATE_GROWTH = 0.05


def measure():
    with EchoRig(ROOT, NO_RATE_LIMITS) as rig:
        rig.delay, rig.failures = (1.0, 3.0), 0.1
        faults, calls, memory = play_at_once(rig, CHATS, TURNS)
    memory = [megabytes for megabytes in memory if megabytes]
    first, middle, last = memory[0], memory[len(memory) // 2], memory[-1]
    return [
        row(
            f"{CHATS} chats of {TURNS} turns at once; calls take 1-3 s and one in ten fails",
            ", ".join(f"{count} {fault}" for fault, count in faults.items()) + f" in {calls} calls",
            target="none",
            met=not faults.total(),
        ),
        row(
            "the plugin's process after the first, middle and last round of that",
            f"{first:.0f}, {middle:.0f}, {last:.0f} MB",
            target=f"under {MAX_LATE_GROWTH:.0%} more in the second half",
            met=last < middle * (1 + MAX_LATE_GROWTH),
        ),
    ]
