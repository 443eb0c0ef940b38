"""`kill -9` at random moments. A loss stops the run with an assertion that names it."""

from support import ROOT
from support.crowd import NO_RATE_LIMITS
from support.echo import EchoRig
from support.kills import kill_consoles, kill_host

from .table import row

CONSOLE_KILLS = 200
HOST_KILLS = 5


def measure():
    console = kill_consoles(CONSOLE_KILLS, seed=1)
    with EchoRig(ROOT, NO_RATE_LIMITS) as rig:
        host = kill_host(rig, HOST_KILLS, seed=1)
    return [
        row(
            f"{met['kills']} kills of {what}",
            f"none of {met['replies']} replies lost; {met['waiting']} moves left waiting",
            target="nothing lost, sound after each",
            met=met["replies"] > 0 and met["waiting"] > 0,
        )
        for what, met in (("the console", console), ("the real host", host))
    ]
